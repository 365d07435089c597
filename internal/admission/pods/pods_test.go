package pods_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/internal/admission/pods"
)

func answer(pod string, steps ...pods.Step) admission.Response {
	return pods.Handler(steps...).Handle(context.Background(), admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Namespace: "shop", Object: runtime.RawExtension{Raw: []byte(pod)},
	}})
}

func editing(edit func(*corev1.Pod)) pods.Step {
	return func(_ context.Context, creation *pods.Creation) error {
		edit(creation.Pod)
		return nil
	}
}

func apply(pod string, response admission.Response) ([]byte, error) {
	text, err := json.Marshal(response.Patches)
	if err != nil || len(response.Patches) == 0 {
		return []byte(pod), err
	}
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	return patch.Apply([]byte(pod))
}

func TestThePatchNamesOnlyWhatChanged(t *testing.T) {
	const pod = `{"metadata":{"name":"web"},"spec":{"future":1,"containers":[{"name":"app","image":"app:1","future":2}]}}`
	if response := answer(pod, editing(func(*corev1.Pod) {})); !response.Allowed || len(response.Patches) > 0 {
		t.Errorf("an untouched pod got %v", response)
	}
	response := answer(pod, editing(func(pod *corev1.Pod) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "a/b", pod.Namespace)
		pod.Spec.Containers = slices.Insert(pod.Spec.Containers, 0, corev1.Container{Name: "side"})
	}))
	got, _ := json.Marshal(response.Patches)
	const want = `[{"op":"add","path":"/metadata/annotations","value":{"a/b":"shop"}},{"op":"add","path":"/spec/containers/0","value":{"name":"side","resources":{}}}]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestARefusalCarriesItsCauseAndTheWarningsSoFar(t *testing.T) {
	response := answer(`{}`, func(_ context.Context, creation *pods.Creation) error {
		creation.Warn("mind this")
		creation.Warn("mind this")
		return errors.New("the cause")
	})
	if response.Allowed || response.Result.Message != "the cause" || !slices.Equal(response.Warnings, []string{"mind this"}) {
		t.Errorf("got %v", response)
	}
}

func TestUnknownFieldsStayWithTheirContainersThroughAnyEdit(t *testing.T) {
	names := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d", "e"}), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		before, after, key := names.Draw(t, "before"), names.Draw(t, "after"), rapid.StringMatching(`[a/~01]{1,4}`).Draw(t, "key")
		var containers []string
		for _, name := range before {
			containers = append(containers, fmt.Sprintf(`{"name":%q,"future":%[1]q,"args":["x","x","y"]}`, name))
		}
		submitted := `{"metadata":{"labels":{"old":""}},"spec":{"containers":[` + strings.Join(containers, ",") + `]}}`
		var want []byte
		patched, err := apply(submitted, answer(submitted, editing(func(pod *corev1.Pod) {
			pod.Labels, pod.Spec.Containers = map[string]string{key: "new"}, nil
			for _, name := range after {
				args := rapid.SliceOfN(rapid.SampledFrom([]string{"x", "y"}), 0, 4).Draw(t, "args")
				pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: name, Args: args})
			}
			sent := pod.DeepCopy()
			sent.Namespace = ""
			want, _ = json.Marshal(sent)
		})))
		var typed corev1.Pod
		var whole struct {
			Spec struct {
				Containers []struct{ Name, Future string }
			}
		}
		if err := errors.Join(err, json.Unmarshal(patched, &typed), json.Unmarshal(patched, &whole)); err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(typed); string(got) != string(want) {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
		for _, c := range whole.Spec.Containers {
			if slices.Contains(before, c.Name) != (c.Future == c.Name) || c.Future != "" && c.Future != c.Name {
				t.Fatalf("container %s has the unknown field of %q", c.Name, c.Future)
			}
		}
	})
}

func FuzzAnyPodGetsAPatchThatApplies(f *testing.F) {
	f.Add(`{"metadata":{"annotations":null},"spec":{"containers":[null,{"name":"a"},{"name":"a"}]}}`)
	f.Add(`{"spec":{"containers":{}}}`)
	f.Fuzz(func(t *testing.T, pod string) {
		// The API server sends what it encoded itself.
		var typed corev1.Pod
		if json.Unmarshal([]byte(pod), &typed) != nil {
			answer(pod)
			return
		}
		sent, _ := json.Marshal(typed)
		patched, err := apply(string(sent), answer(string(sent), editing(func(pod *corev1.Pod) {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "mark", "set")
			slices.Reverse(pod.Spec.Containers)
		})))
		if err := errors.Join(err, json.Unmarshal(patched, &typed)); err != nil || typed.Annotations["mark"] != "set" {
			t.Errorf("got %s, %v", patched, err)
		}
	})
}

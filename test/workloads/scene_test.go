package workloads

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/sandbox/sandboxtest"
)

const (
	oldImage = "lab.test/app:1"
	newImage = "lab.test/app:2"

	// These start a manifest or a patch in another version than the kind's usual one.
	inAlpha = "apiVersion: apps.kruise.io/v1alpha1, "
	inBeta  = "apiVersion: apps.kruise.io/v1beta1, "

	baseManifest = `
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: "lab.test/app:1"}]`
)

// scene is a test with a namespace of its own, around one set.
type scene struct {
	*testing.T
	namespace, name string
	kind            kind
}

// parallel shares the default manager. Go holds such tests back until all that
// run alone have ended.
func parallel(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	return alone(t, setup{})
}

// alone is for a test that needs another manager, or stops it.
func alone(t *testing.T, wanted setup) *scene {
	t.Helper()
	s := &scene{T: t, namespace: sandboxtest.Namespace(t, cluster.Config()), name: "web", kind: cloneSet}
	s.must(refit.use(t.Context(), wanted))
	return s
}

func (s *scene) restartManager() {
	s.Helper()
	s.must(refit.stop())
	s.must(refit.use(s.Context(), refit.setup))
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) eventually(check func() error) {
	s.Helper()
	sandboxtest.Eventually(s, check)
}

func equal[T any](s *scene, what string, want, got T) {
	s.Helper()
	if err := differs(what, want, got); err != nil {
		s.Error(err)
	}
}

func differs[T any](what string, want, got T) error {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}

func (s *scene) contains(text string, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			s.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

// json reads the inside of a YAML flow mapping, which may be indented with tabs.
func (s *scene) json(fields string) []byte {
	s.Helper()
	encoded, err := yaml.YAMLToJSON([]byte("{" + strings.ReplaceAll(fields, "\t", " ") + "}"))
	s.must(err)
	return encoded
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

// manifest merges fields into the base manifest.
func (s *scene) manifest(fields string) *unstructured.Unstructured {
	s.Helper()
	base, err := yaml.YAMLToJSON([]byte("apiVersion: " + s.kind.version + "\nkind: " + s.kind.name + baseManifest))
	s.must(err)
	merged, err := jsonpatch.MergePatch(base, s.json(fields))
	s.must(err)
	set := &unstructured.Unstructured{}
	s.must(set.UnmarshalJSON(merged))
	set.SetNamespace(s.namespace)
	set.SetName(s.name)
	return set
}

func (s *scene) create(fields string) {
	s.Helper()
	s.must(api.Create(s.Context(), s.manifest(fields)))
}

// start creates the set and returns its pods once all are available.
func (s *scene) start(fields string) pods {
	s.Helper()
	s.create(fields)
	return s.settled()
}

// add creates another object in the scene's namespace.
func (s *scene) add(fields string) *unstructured.Unstructured {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.must(object.UnmarshalJSON(s.json(fields)))
	object.SetNamespace(s.namespace)
	s.must(api.Create(s.Context(), object))
	return object
}

func (s *scene) tryPatch(fields string) error {
	return api.Patch(s.Context(), s.manifest(fields), client.RawPatch(types.MergePatchType, s.json(fields)))
}

func (s *scene) patch(fields string) {
	s.Helper()
	s.must(s.tryPatch(fields))
}

func (s *scene) scale(replicas int) {
	s.Helper()
	s.patch(fmt.Sprintf(inBeta+`spec: {replicas: %d}`, replicas))
}

// setContainer sets one field of the template's first container to a YAML value.
func (s *scene) setContainer(field, value string) {
	s.Helper()
	operation := s.json(`op: add, path: /spec/template/spec/containers/0/` + field + `, value: ` + value)
	s.must(api.Patch(s.Context(), s.manifest(inBeta),
		client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, "[%s]", operation))))
}

func (s *scene) setImage(image string) {
	s.Helper()
	s.setContainer("image", `"`+image+`"`)
}

// brokenImage names an image that no node can pull.
func (s *scene) brokenImage() string {
	image := "lab.test/broken:" + s.namespace
	cluster.Kubelets().FailImage(image)
	return image
}

func (s *scene) get(name string, into client.Object) {
	s.Helper()
	s.must(api.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, into))
}

func (s *scene) list(into client.ObjectList) {
	s.Helper()
	s.must(api.List(s.Context(), into, client.InNamespace(s.namespace)))
}

func (s *scene) events() []corev1.Event {
	s.Helper()
	var events corev1.EventList
	s.list(&events)
	return events.Items
}

// event waits for an event with the reason whose message has the phrase.
func (s *scene) event(kind, reason, phrase string) (found corev1.Event) {
	s.Helper()
	s.eventually(func() error {
		var others []string
		for _, found = range s.events() {
			if found.Type == kind && found.Reason == reason && strings.Contains(found.Message, phrase) {
				return nil
			}
			others = append(others, found.Reason+": "+found.Message)
		}
		return fmt.Errorf("no %s event %s with %q among %q", kind, reason, phrase, others)
	})
	return found
}

func (s *scene) tryKubectl(input []byte, args ...string) (string, error) {
	command := cluster.Kubectl(s.Context(), append([]string{"--namespace", s.namespace}, args...)...)
	command.Stdin = bytes.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", args, err, output)
	}
	return string(output), err
}

func (s *scene) kubectl(args ...string) string {
	s.Helper()
	output, err := s.tryKubectl(nil, args...)
	s.must(err)
	return output
}

func (s *scene) tryApply(fields string, flags ...string) (string, error) {
	s.Helper()
	manifest, err := s.manifest(fields).MarshalJSON()
	s.must(err)
	return s.tryKubectl(manifest, append([]string{"apply", "--filename", "-"}, flags...)...)
}

// apply runs kubectl apply on the base manifest with fields merged in.
func (s *scene) apply(fields string, flags ...string) string {
	s.Helper()
	output, err := s.tryApply(fields, flags...)
	s.must(err)
	return output
}

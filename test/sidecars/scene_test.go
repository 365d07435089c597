package sidecars

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/test/suite"
)

const (
	kindSet      = "apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet"
	kindAlphaSet = "apiVersion: apps.kruise.io/v1alpha1, kind: SidecarSet"
	kindPod      = "apiVersion: v1, kind: Pod"

	// selected is the selector of a scene's sets. In all manifests NAME stands for the scene's name.
	selected = "selector: {matchLabels: {scene: NAME}}"
	app      = `{name: app, image: "lab.test/app:1"}`
)

func side(tag string) string { return `containers: [{name: side, image: "lab.test/side:` + tag + `"}]` }

// scene is one test's namespace, and the set that has the same name.
type scene struct {
	suite.Test
	name string
}

func alone(t testing.TB) *scene {
	return &scene{suite.Test{TB: t}, sandboxtest.Namespace(t, cluster.Config())}
}

func parallel(t *testing.T) *scene {
	t.Parallel()
	return alone(t)
}

func (s *scene) json(fields string) []byte {
	s.Helper()
	text, err := yaml.YAMLToJSON([]byte("{" + strings.ReplaceAll(fields, "NAME", s.name) + "}"))
	s.Must(err)
	return text
}

// object has the scene's name and namespace, unless its fields say otherwise.
func (s *scene) object(kind, fields string) *unstructured.Unstructured {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.Must(object.UnmarshalJSON(s.json(kind + ", " + fields)))
	if object.GetName() == "" && object.GetGenerateName() == "" {
		object.SetName(s.name)
	}
	if object.GetNamespace() == "" && !slices.Contains([]string{"SidecarSet", "Node", "Namespace"}, object.GetKind()) {
		object.SetNamespace(s.name)
	}
	return object
}

func (s *scene) create(kind, fields string) *unstructured.Unstructured {
	s.Helper()
	object := s.object(kind, fields)
	s.Must(api.Create(s.Context(), object))
	return object
}

func (s *scene) createSet(spec string) {
	s.Helper()
	s.create(kindSet, "spec: {"+selected+", "+spec+"}")
}

func (s *scene) tryPatch(object client.Object, fields string) error {
	return api.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, s.json(fields)))
}

func (s *scene) patchSet(spec string) {
	s.Helper()
	s.Must(s.tryPatch(s.object(kindSet, ""), "spec: {"+spec+"}"))
}

func (s *scene) get(name string, object client.Object) {
	s.Helper()
	s.Must(api.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: name}, object))
}

func (s *scene) set() *v1beta1.SidecarSet {
	s.Helper()
	set := &v1beta1.SidecarSet{}
	s.get(s.name, set)
	return set
}

func (s *scene) pod(name string) *corev1.Pod {
	s.Helper()
	pod := &corev1.Pod{}
	s.get(name, pod)
	return pod
}

// createPod makes one that the scene's sets select.
func (s *scene) createPod(name string) *corev1.Pod {
	s.Helper()
	s.create(kindPod, `metadata: {name: `+name+`, labels: {scene: NAME}}, spec: {containers: [`+app+`]}`)
	return s.pod(name)
}

// start makes a set and pods p0 and up, and waits until they are ready.
func (s *scene) start(pods int32, spec string) {
	s.Helper()
	s.createSet(spec)
	for i := range pods {
		s.createPod(fmt.Sprint("p", i))
	}
	s.counts(pods, pods, pods)
}

func (s *scene) pods() []corev1.Pod {
	s.Helper()
	var list corev1.PodList
	s.Must(api.List(s.Context(), &list, client.InNamespace(s.name)))
	return list.Items
}

// images lists, sorted, those that one container runs in all pods.
func (s *scene) images(container string) string {
	var images []string
	for _, pod := range s.pods() {
		images = append(images, strings.TrimPrefix(record.Status(&pod, container).Image, "lab.test/"))
	}
	slices.Sort(images)
	return strings.Join(images, " ")
}

func (s *scene) containerIDs(container string) map[string]string {
	ids := map[string]string{}
	for _, pod := range s.pods() {
		ids[pod.Name] = record.Status(&pod, container).ContainerID
	}
	return ids
}

func (s *scene) await(check func(*pub.SidecarSetStatus) error) {
	s.Helper()
	s.Eventually(func() error {
		set := s.set()
		if err := suite.Differs("the observed generation", set.Generation, set.Status.ObservedGeneration); err != nil {
			return err
		}
		return check(&set.Status)
	})
}

func (s *scene) counts(matched, updated, ready int32) {
	s.Helper()
	s.await(func(status *pub.SidecarSetStatus) error {
		return suite.Differs(fmt.Sprint("matched, updated and ready, with ", status.Conditions), []int32{matched, updated, ready}, []int32{status.MatchedPods, status.UpdatedPods, status.ReadyPods})
	})
}

func (s *scene) waitsFor(reason string, phrases ...string) {
	s.Helper()
	s.await(func(status *pub.SidecarSetStatus) error {
		waiting := workload.Conditions(status.Conditions).Find(pub.WorkloadWaiting)
		if err := suite.Differs("the reason of "+waiting.Message, reason, waiting.Reason); err != nil {
			return err
		}
		return suite.Lacks(waiting.Message, phrases...)
	})
}

// revisions gives the number of each by its name.
func (s *scene) revisions() map[string]int64 {
	s.Helper()
	var list appsv1.ControllerRevisionList
	s.Must(api.List(s.Context(), &list, client.InNamespace(systemNamespace), client.MatchingLabels{pub.SidecarSetNameLabel: s.name}))
	numbers := map[string]int64{}
	for _, revision := range list.Items {
		numbers[revision.Name] = revision.Revision
	}
	return numbers
}

// event waits for one about an object, and returns how often it happened.
func (s *scene) event(about client.Object, kind, reason string, phrases ...string) (count int32) {
	s.Helper()
	return suite.AwaitEvent(s, api, client.MatchingFields{"involvedObject.uid": string(about.GetUID()), "type": kind, "reason": reason}, phrases...).Count
}

// report plays the kubelet of a paused namespace.
func (s *scene) report(pod, status string) {
	s.Helper()
	s.Must(api.Status().Patch(s.Context(), s.pod(pod), client.RawPatch(types.MergePatchType, s.json("status: {"+status+"}"))))
}

func (s *scene) kubectl(input string, args ...string) {
	s.Helper()
	command := cluster.Kubectl(s.Context(), append([]string{"--namespace", s.name}, args...)...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		s.Fatalf("kubectl %s: %v\n%s", args, err, output)
	}
}

// warnings collects those of one client.
type warnings []string

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

func (s *scene) warned(write func(client.Client) error, phrases ...string) {
	s.Helper()
	var heard warnings
	listening, err := newClient(&heard)
	s.Must(err)
	s.Must(write(listening))
	s.Must(suite.Lacks(strings.Join(heard, "\n"), phrases...))
}

func namesOf(containers []corev1.Container) string {
	var names []string
	for _, container := range containers {
		names = append(names, container.Name)
	}
	return strings.Join(names, " ")
}

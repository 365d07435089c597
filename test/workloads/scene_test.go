package workloads

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/suite"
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
	suite.Test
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
	s := &scene{Test: suite.Test{TB: t}, namespace: sandboxtest.Namespace(t, cluster.Config()), name: "web", kind: cloneSet}
	s.Must(refit.use(t.Context(), wanted))
	return s
}

func (s *scene) restartManager() {
	s.Helper()
	s.Must(refit.stop())
	s.Must(refit.use(s.Context(), refit.setup))
}

// json reads the inside of a YAML flow mapping, which may be indented with tabs.
func (s *scene) json(fields string) []byte {
	s.Helper()
	encoded, err := yaml.YAMLToJSON([]byte("{" + strings.ReplaceAll(fields, "\t", " ") + "}"))
	s.Must(err)
	return encoded
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

// manifest merges fields into the base manifest.
func (s *scene) manifest(fields string) *unstructured.Unstructured {
	s.Helper()
	base, err := yaml.YAMLToJSON([]byte("apiVersion: " + s.kind.version + "\nkind: " + s.kind.name + baseManifest))
	s.Must(err)
	merged, err := jsonpatch.MergePatch(base, s.json(fields))
	s.Must(err)
	set := &unstructured.Unstructured{}
	s.Must(set.UnmarshalJSON(merged))
	set.SetNamespace(s.namespace)
	set.SetName(s.name)
	return set
}

func (s *scene) create(fields string) {
	s.Helper()
	s.Must(api.Create(s.Context(), s.manifest(fields)))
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
	s.Must(object.UnmarshalJSON(s.json(fields)))
	object.SetNamespace(s.namespace)
	s.Must(api.Create(s.Context(), object))
	return object
}

func (s *scene) tryPatch(fields string) error {
	return api.Patch(s.Context(), s.manifest(fields), client.RawPatch(types.MergePatchType, s.json(fields)))
}

func (s *scene) patch(fields string) {
	s.Helper()
	s.Must(s.tryPatch(fields))
}

func (s *scene) scale(replicas int) {
	s.Helper()
	s.patch(fmt.Sprintf(inBeta+`spec: {replicas: %d}`, replicas))
}

// setContainer sets one field of the template's first container to a YAML value.
func (s *scene) setContainer(field, value string) {
	s.Helper()
	operation := s.json(`op: add, path: /spec/template/spec/containers/0/` + field + `, value: ` + value)
	s.Must(api.Patch(s.Context(), s.manifest(inBeta),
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
	s.Must(api.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, into))
}

func (s *scene) list(into client.ObjectList) {
	s.Helper()
	s.Must(api.List(s.Context(), into, client.InNamespace(s.namespace)))
}

func (s *scene) events() []corev1.Event {
	s.Helper()
	var events corev1.EventList
	s.list(&events)
	return events.Items
}

// event waits for an event with the reason whose message has the phrase.
func (s *scene) event(kind, reason, phrase string) corev1.Event {
	s.Helper()
	return suite.AwaitEvent(s, api, client.MatchingFields{"metadata.namespace": s.namespace, "type": kind, "reason": reason}, phrase)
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
	s.Must(err)
	return output
}

func (s *scene) tryApply(fields string, flags ...string) (string, error) {
	s.Helper()
	manifest, err := s.manifest(fields).MarshalJSON()
	s.Must(err)
	return s.tryKubectl(manifest, append([]string{"apply", "--filename", "-"}, flags...)...)
}

// apply runs kubectl apply on the base manifest with fields merged in.
func (s *scene) apply(fields string, flags ...string) string {
	s.Helper()
	output, err := s.tryApply(fields, flags...)
	s.Must(err)
	return output
}

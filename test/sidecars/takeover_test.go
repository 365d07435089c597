package sidecars

import (
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"refit.dev/refit/test/suite"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// store creates an object as it was, status included.
func (s *scene) store(object *unstructured.Unstructured) {
	s.Helper()
	status := object.Object["status"]
	object.SetUID("")
	object.SetResourceVersion("")
	if s.Must(api.Create(s.Context(), object)); status != nil {
		object.Object["status"] = status
		s.Must(api.Status().Update(s.Context(), object))
	}
}

func TestPodsInjectedByOpenKruiseAreTakenOverUntouchedAndThenUpgraded(t *testing.T) {
	s := &scene{suite.Test{TB: t}, "log-shipper"}
	text, err := os.ReadFile("testdata/inherited.json")
	s.Must(err)
	var stored unstructured.UnstructuredList
	s.Must(stored.UnmarshalJSON(text))
	s.create("apiVersion: v1, kind: Namespace", ``)
	s.Eventually(func() error {
		return api.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: "default"}, &corev1.ServiceAccount{})
	})

	cluster.Kubelets().Pause(s.name)
	s.withoutRefit(func() {
		for _, object := range stored.Items {
			switch owners := object.GetOwnerReferences(); object.GetKind() {
			case "ControllerRevision":
				owners[0].UID = s.set().UID
				object.SetOwnerReferences(owners)
			case "Pod": // Their CloneSet and their budget have tests of their own.
				object.SetNamespace(s.name)
				object.SetOwnerReferences(nil)
				unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "kruise.io/related-pub")
				unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "pub.kruise.io/related-pub")
				s.Must(unstructured.SetNestedField(object.Object, "node-1", "spec", "nodeName"))
			}
			s.store(&object)
		}
	})
	before, apps := s.set(), s.containerIDs("app")
	s.kubectl(string(s.json(kindAlphaSet+`, metadata: {name: NAME}, spec: {selector: {matchLabels: {logs: shipped}}, containers: [{name: shipper, image: "lab.test/shipper:1"}]}`)),
		"apply", "--server-side", "--force-conflicts", "--filename", "-")
	suite.Same(s, "the generation under its own manifest", 1, s.set().Generation)
	s.patchSet(`revisionHistoryLimit: 9`)
	s.counts(3, 3, 3)
	after := s.set()
	after.Status.ObservedGeneration = 1
	suite.Same(s, "the status", before.Status, after.Status)
	suite.Same(s, "the hashes", before.Annotations, after.Annotations)
	suite.Same(s, "revisions", map[string]int64{"log-shipper-7c5f74869": 1}, s.revisions())
	suite.Same(s, "writes", nil, requests.Writes("/log-shipper/pods", "controllerrevisions"))

	cluster.Kubelets().Resume(s.name)
	s.patchSet(`containers: [{name: shipper, image: "lab.test/shipper:2"}]`)
	s.counts(3, 3, 3)
	suite.Same(s, "images", "shipper:2 shipper:2 shipper:2", s.images("shipper"))
	suite.Same(s, "the apps' containers", apps, s.containerIDs("app"))
	s.Must(api.Delete(s.Context(), after))
}

package workloads

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/api/apps/pub"
)

// inherited reads, by kind and name, a CloneSet in mid-rollout with its
// revisions and pods, as OpenKruise stored them.
func (s *scene) inherited() map[string]*unstructured.Unstructured {
	s.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "inherited.json"))
	s.must(err)
	var list unstructured.UnstructuredList
	s.must(list.UnmarshalJSON(data))
	objects := map[string]*unstructured.Unstructured{}
	for i := range list.Items {
		object := &list.Items[i]
		objects[object.GetKind()+"/"+object.GetName()] = object
	}
	return objects
}

// store writes an object and its status with the identity that this cluster gives it.
func (s *scene) store(object *unstructured.Unstructured) {
	s.Helper()
	status := object.Object["status"]
	object.SetNamespace(s.namespace)
	object.SetUID("")
	object.SetResourceVersion("")
	s.must(api.Create(s.Context(), object))
	if status != nil {
		object.Object["status"] = status
		s.must(api.Status().Update(s.Context(), object))
	}
}

// takeOver stores the objects while no manager runs, then starts one.
func (s *scene) takeOver(objects map[string]*unstructured.Unstructured) pods {
	s.Helper()
	s.must(refit.stop())
	cluster.Kubelets().Pause(s.namespace)
	set := objects["CloneSet/web"]
	set.SetLabels(map[string]string{skipAdmission: ""})
	s.must(unstructured.SetNestedField(set.Object, int64(1), "status", "observedGeneration"))
	s.store(set)
	for _, object := range objects {
		owners := object.GetOwnerReferences()
		if len(owners) == 0 {
			continue
		}
		owners[0].UID = set.GetUID()
		object.SetOwnerReferences(owners)
		if node, found, _ := unstructured.NestedString(object.Object, "spec", "nodeName"); found {
			s.must(unstructured.SetNestedField(object.Object, strings.Replace(node, "node", "node-", 1), "spec", "nodeName"))
		}
		s.store(object)
	}
	before := s.pods()
	cluster.Kubelets().Resume(s.namespace)
	s.must(refit.use(s.Context(), setup{}))
	s.patch(inBeta + `metadata: {labels: null}`)
	return before
}

func (s *scene) expectUntouched(before pods) {
	s.Helper()
	status := s.waiting("HeldByPartition").Status
	s.cleared(pub.CloneSetFailedUpdate)
	equal(s, "revisions", []string{inheritedRevision, "web-5b7b4fc944"}, []string{status.CurrentRevision, status.UpdateRevision})
	equal(s, "containers", before.containers(), s.pods().where(isAvailable).containers())
	if writes := append(refit.writesTo(s.namespace, "pods"), refit.writesTo(s.namespace, "controllerrevisions")...); len(writes) > 0 {
		s.Errorf("the manager wrote %v", writes)
	}
}

func TestASetIsTakenOverWithoutAWriteAndRollsOn(t *testing.T) {
	s := alone(t, setup{})
	before := s.takeOver(s.inherited())
	s.expectUntouched(before)

	manifest, err := os.ReadFile(inheritedManifest)
	s.must(err)
	manifest = bytes.Replace(manifest, []byte(oldImage), []byte(newImage), 1)
	for _, flags := range [][]string{{"--server-side", "--force-conflicts"}, {"--server-side=false"}} {
		_, err := s.tryKubectl(manifest, append([]string{"apply", "--filename", "-"}, flags...)...)
		s.must(err)
		equal(s, "generation after applying with "+flags[0], 1, s.set().Generation)
	}
	s.patch(`spec: {revisionHistoryLimit: 9}`)
	s.expectUntouched(before)

	s.patch(`spec: {updateStrategy: {partition: 0}}`)
	after := s.split(0, 3)
	equal(s, "pods", before.identities(), after.identities())
	for i, pod := range after {
		equal(s, "the injected sidecar", statusOf(before[i], "shipper").ContainerID, statusOf(pod, "shipper").ContainerID)
	}
	equal(s, "revisions", map[string]int64{inheritedRevision: 1, "web-5b7b4fc944": 2}, s.revisions())
}

func TestATemplateFieldThatTheInheritedRevisionLacksStartsNoRollout(t *testing.T) {
	s := alone(t, setup{})
	objects := s.inherited()
	s.must(unstructured.SetNestedField(objects["CloneSet/web"].Object, "host", "spec", "template", "spec", "hostnameOverride"))
	before := s.takeOver(objects)
	s.expectUntouched(before)
	s.patch(`spec: {revisionHistoryLimit: 9}`)
	s.expectUntouched(before)
	s.restartManager()
	s.patch(`spec: {revisionHistoryLimit: 8}`)
	s.expectUntouched(before)

	s.roll("lab.test/app:3")
	equal(s, "revisions after the template changed", 3, len(s.revisions()))
}

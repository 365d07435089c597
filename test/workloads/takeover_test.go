package workloads

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"refit.dev/refit/test/suite"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// inherited reads, by kind and name, a set of the scene's kind with its
// revisions and pods, as OpenKruise stored them.
func (s *scene) inherited() map[string]*unstructured.Unstructured {
	s.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", strings.ToLower(s.kind.name)+"-inherited.json"))
	s.Must(err)
	var list unstructured.UnstructuredList
	s.Must(list.UnmarshalJSON(data))
	objects := map[string]*unstructured.Unstructured{}
	for i := range list.Items {
		object := &list.Items[i]
		objects[object.GetKind()+"/"+object.GetName()] = object
	}
	return objects
}

// takeOver stores the objects while no manager runs, then starts one.
func (s *scene) takeOver(objects map[string]*unstructured.Unstructured) pods {
	s.Helper()
	if s.kind == cloneSet { // Its pods name this budget.
		s.add(`apiVersion: policy.kruise.io/v1beta1, kind: PodUnavailableBudget, metadata: {name: web},
			spec: {maxUnavailable: 1, targetRef: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: web}}`)
	}
	s.Must(refit.stop())
	cluster.Kubelets().Pause(s.namespace)
	set := objects[s.kind.name+"/"+s.name]
	set.SetLabels(map[string]string{skipAdmission: ""})
	s.Must(unstructured.SetNestedField(set.Object, int64(1), "status", "observedGeneration"))
	s.store(set)
	for _, object := range objects {
		owners := object.GetOwnerReferences()
		if len(owners) == 0 {
			continue
		}
		owners[0].UID = set.GetUID()
		object.SetOwnerReferences(owners)
		if node, found, _ := unstructured.NestedString(object.Object, "spec", "nodeName"); found {
			s.Must(unstructured.SetNestedField(object.Object, strings.Replace(node, "node", "node-", 1), "spec", "nodeName"))
		}
		s.store(object)
	}
	before := s.pods()
	cluster.Kubelets().Resume(s.namespace)
	s.Must(refit.use(s.Context(), setup{}))
	s.patch(inBeta + `metadata: {labels: null}`)
	return before
}

func (s *scene) wroteNoPodOrRevision() {
	s.Helper()
	if writes := append(refit.writesTo(s.namespace, "pods"), refit.writesTo(s.namespace, "controllerrevisions")...); len(writes) > 0 {
		s.Errorf("the manager wrote %v", writes)
	}
}

// takesOver checks a settled set: it stays as it is under the manifest that made
// it, and then takes a new image in place.
func (s *scene) takesOver(manifest, revision string) {
	s.Helper()
	firstContainers := func(all pods) []string {
		return all.each(func(pod *corev1.Pod) string { return pod.Status.ContainerStatuses[0].ContainerID })
	}
	objects := s.inherited()
	for _, object := range objects {
		// A runtime may report an image by its ID, which the simulated kubelet would take for another image.
		if statuses, _, _ := unstructured.NestedSlice(object.Object, "status", "containerStatuses"); len(statuses) > 0 {
			statuses[0].(map[string]any)["image"] = oldImage
			s.Must(unstructured.SetNestedSlice(object.Object, statuses, "status", "containerStatuses"))
		}
	}
	before := s.takeOver(objects)
	for _, flags := range [][]string{{"--server-side", "--force-conflicts"}, {"--server-side=false"}} {
		s.apply(manifest, flags...)
		suite.Same(s, "generation after applying with "+flags[0], 1, s.summary().Generation)
	}
	s.patch(`spec: {revisionHistoryLimit: 9}`)
	suite.Same(s, "containers", firstContainers(before), firstContainers(s.settled()))
	suite.Same(s, "revisions", map[string]int64{revision: 1}, s.revisions())
	s.wroteNoPodOrRevision()

	film := s.film()
	s.setImage(newImage)
	after := s.settled()
	suite.Same(s, "pods", before.identities(), after.identities())
	suite.Same(s, "images", []string{newImage, newImage}, after.each(func(pod *corev1.Pod) string { return pod.Status.ContainerStatuses[0].Image }))
	film.keptBudget(1, 2)
}

func TestAStatefulSetIsTakenOverWithoutAWriteAndRollsOn(t *testing.T) {
	s := alone(t, setup{}).of(statefulSet)
	s.name = "db"
	s.takesOver(`spec: {replicas: 2, reserveOrdinals: [1], serviceName: db, podManagementPolicy: Parallel,
		selector: {matchLabels: {app: db}}, updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible}},
		template: {metadata: {labels: {app: db}}, spec: {`+inPlaceGate+`, containers: [{name: db, image: "lab.test/app:1"}]}}}`, "db-5476876bf4")
}

func TestADaemonSetIsTakenOverWithoutAWriteAndRollsOn(t *testing.T) {
	s := alone(t, setup{}).of(daemonSet)
	s.name = "monitor"
	s.taint("node-3", corev1.TaintEffectNoSchedule) // The set comes from a cluster of two nodes.
	s.takesOver(inAlpha+`spec: {selector: {matchLabels: {app: monitor}}, updateStrategy: {rollingUpdate: {rollingUpdateType: InPlaceIfPossible}},
		template: {metadata: {labels: {app: monitor}}, spec: {containers: [{name: monitor, image: "lab.test/app:1"}]}}}`, "monitor-6bbc6d448f")
}

// A migration deletes the built-in set without its pods, and applies its export under the other group.
func TestPodsAndRevisionsOfABuiltInSetAreAdoptedAsTheyRun(t *testing.T) {
	t.Parallel()
	for kind, spec := range map[kind]string{statefulSet: `replicas: 3, serviceName: web, ` + withClaim, daemonSet: ``} {
		t.Run(kind.name, func(t *testing.T) {
			s := parallel(t).of(kind)
			builtIn := s.manifest(`apiVersion: apps/v1, spec: {` + spec + `}`)
			s.Must(api.Create(s.Context(), builtIn))
			before := s.podsWhere(3, isAvailable)
			revisions, claims := s.revisions(), s.claims()
			exported := s.manifest(``)
			exported.SetAnnotations(builtIn.GetAnnotations())
			for _, field := range []string{"replicas", "serviceName", "template", "volumeClaimTemplates"} {
				if value, found, _ := unstructured.NestedFieldCopy(builtIn.Object, "spec", field); found {
					s.Must(unstructured.SetNestedField(exported.Object, value, "spec", field))
				}
			}
			s.Must(api.Delete(s.Context(), builtIn, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
			s.vanished(builtIn)

			s.Must(api.Create(s.Context(), exported))
			suite.Same(s, "containers", before.containers(), s.settled().containers())
			suite.Same(s, "revisions", revisions, s.revisions())
			s.Eventually(func() error {
				var revision appsv1.ControllerRevision
				s.get(sortedKeys(revisions)[0], &revision)
				return suite.Differs("the revision is adopted", true, metav1.IsControlledBy(&revision, exported))
			})
			s.setImage(newImage)
			s.split(0, 3)
			suite.Same(s, "claims", claims, s.claims())
		})
	}
}

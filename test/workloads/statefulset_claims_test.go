package workloads

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

func (s *scene) claim(pod string) *corev1.PersistentVolumeClaim {
	s.Helper()
	claim := &corev1.PersistentVolumeClaim{}
	s.get("data-"+pod, claim)
	return claim
}

// ownedBy waits until the claims of those pods, and no others, exist, with owners of these kinds.
func (s *scene) ownedBy(want map[string]string) {
	s.Helper()
	s.Eventually(func() error {
		var list corev1.PersistentVolumeClaimList
		s.list(&list)
		got := map[string]string{}
		for _, claim := range list.Items {
			var kinds []string
			for _, owner := range claim.OwnerReferences {
				kinds = append(kinds, owner.Kind)
			}
			got[strings.TrimPrefix(claim.Name, "data-")] = strings.Join(kinds, ",")
		}
		return suite.Differs("claims' owners", want, got)
	})
}

func retaining(scaled, deleted string) string {
	return `persistentVolumeClaimRetentionPolicy: {whenScaled: ` + scaled + `, whenDeleted: ` + deleted + `}`
}

func TestClaimsGoOnlyWhenTheRetentionPolicySaysSo(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		scaled, deleted           string
		afterScaling, afterDelete map[string]string
	}{
		{"Retain", "Retain", map[string]string{"web-0": "", "web-1": ""}, map[string]string{"web-0": "", "web-1": ""}},
		{"Retain", "Delete", map[string]string{"web-0": "StatefulSet", "web-1": "StatefulSet"}, nil},
		{"Delete", "Retain", map[string]string{"web-0": ""}, map[string]string{"web-0": ""}},
		{"Delete", "Delete", map[string]string{"web-0": "StatefulSet"}, nil},
	} {
		t.Run(test.scaled+test.deleted, func(t *testing.T) {
			s := parallel(t).of(statefulSet)
			before := s.start(`spec: {replicas: 2, ` + inParallel + `, ` + withClaim + `, ` + retaining(test.scaled, test.deleted) + `}`)
			claims := s.claims()
			s.mark(before[1])
			s.replaced(before[1])
			s.setImage(newImage)
			s.split(0, 2)
			suite.Same(s, "claims after a specified delete and a recreation", claims, s.claims())
			s.scale(1)
			s.settledAs("web-0")
			s.ownedBy(test.afterScaling)
			s.Must(api.Delete(s.Context(), s.statefulSet()))
			s.podsWhere(0, func(*corev1.Pod) bool { return true })
			s.ownedBy(test.afterDelete)
			for _, write := range refit.writesTo(s.namespace, "persistentvolumeclaims") {
				suite.Same(s, "the manager deletes a claim", false, write.method == http.MethodDelete)
			}
		})
	}
}

func TestANewRetentionPolicyWritesOnlyClaimsAndKeepsOtherOwners(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.start(`spec: {` + withClaim + `}`)
	other := s.add(`apiVersion: v1, kind: ConfigMap, metadata: {name: backup}`)
	s.Must(api.Patch(s.Context(), s.claim("web-0"), client.RawPatch(types.MergePatchType,
		s.json(`metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: backup, uid: "`+string(other.GetUID())+`"}]}`))))
	podWrites := len(refit.writesTo(s.namespace, "pods"))
	s.patch(`spec: {` + retaining("Retain", "Delete") + `}`)
	s.ownedBy(map[string]string{"web-0": "ConfigMap,StatefulSet"})
	owner := s.claim("web-0").OwnerReferences[1]
	suite.Same(s, "controller and blockOwnerDeletion", []*bool{nil, nil}, []*bool{owner.Controller, owner.BlockOwnerDeletion})
	s.patch(`spec: {` + retaining("Retain", "Retain") + `}`)
	s.ownedBy(map[string]string{"web-0": "ConfigMap"})
	suite.Same(s, "pod writes", podWrites, len(refit.writesTo(s.namespace, "pods")))
}

func TestAChangeToRetainReachesTheClaimsOfScaledDownOrdinals(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.start(`spec: {replicas: 2, ` + inParallel + `, ` + withClaim + `, ` + retaining("Retain", "Delete") + `}`)
	s.scale(1)
	s.settledAs("web-0")
	s.patch(`spec: {` + retaining("Retain", "Retain") + `}`)
	s.ownedBy(map[string]string{"web-0": "", "web-1": ""})
}

func TestAPodThatIsWantedAgainGetsItsClaimBack(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(`spec: {replicas: 2, ` + withClaim + `, ` + retaining("Delete", "Retain") + `, lifecycle: {preDelete: {` + hookLabel + `}}, ` + hookedPods + `}`)
	claims := s.claims()
	s.scale(1)
	s.held("PreparingDelete", "web-1")
	s.scale(2)
	s.settled()
	s.ownedBy(map[string]string{"web-0": "", "web-1": ""})
	s.Must(api.Delete(s.Context(), before[1]))
	s.replaced(before[1])
	suite.Same(s, "claims", claims, s.claims())
}

func TestATerminatingClaimDelaysOnlyItsOwnPod(t *testing.T) {
	s := parallel(t).of(statefulSet)
	stale := s.add(`apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-web-0, ` + finalizer + `},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`)
	s.Must(api.Delete(s.Context(), stale))
	s.create(`spec: {replicas: 3, ` + inParallel + `, ` + withClaim + `}`)
	s.podsWhere(2, isAvailable)
	s.Says(s.waitingFor("ClaimTerminating"), "web-0")
	suite.Same(s, "pods", []string{"web-1", "web-2"}, s.pods().names())
	s.Must(api.Patch(s.Context(), stale, client.RawPatch(types.MergePatchType, s.json(`metadata: {finalizers: null}`))))
	s.claimsAreThoseOf(s.settled())
}

func TestANewClaimTemplateArrivesWithTheNextPod(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.start(`spec: {replicas: 2}`)
	s.patch(`spec: {` + withClaim + `}`)
	s.settled()
	suite.Same(s, "revisions", 1, len(s.revisions()))
	s.setImage(newImage)
	after := s.split(0, 2)
	s.claimsAreThoseOf(after)
	suite.Same(s, "first volumes", []string{"data", "data"}, after.each(func(pod *corev1.Pod) string { return pod.Spec.Volumes[0].Name }))
}

// growing makes a storage class, and returns the spec of a set whose claims of that class follow their template.
func (s *scene) growing(expansion string) func(size string) string {
	s.add(`apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: ` + s.namespace + `}, provisioner: refit.dev/simulated,
		allowVolumeExpansion: ` + expansion)
	return func(size string) string {
		return `spec: {replicas: 2, ` + inParallel + `, volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}, volumeClaimTemplates: [{metadata: {name: data},
			spec: {storageClassName: ` + s.namespace + `, accessModes: [ReadWriteOnce], resources: {requests: {storage: ` + size + `}}}}]}`
	}
}

func (s *scene) requests(want ...string) {
	s.Helper()
	s.Eventually(func() error {
		return suite.Differs("requests", want, []string{
			s.claim("web-0").Spec.Resources.Requests.Storage().String(), s.claim("web-1").Spec.Resources.Requests.Storage().String(),
		})
	})
}

// answerResize stands in for the storage driver.
func (s *scene) answerResize(pod, status string) {
	s.Helper()
	s.Must(api.Status().Patch(s.Context(), s.claim(pod), client.RawPatch(types.MergePatchType, s.json(`status: {`+status+`}`))))
}

// These share one manager, and so run side by side within the test.
func TestStatefulSetGates(t *testing.T) {
	alone(t, statefulGates)
	for name, test := range map[string]func(*scene){
		"claims grow one by one without a restart":    claimsGrowInTurn,
		"a claim that needs a remount is named":       aRemountHoldsNoBudget,
		"a class that cannot expand is named":         aClassCannotExpand,
		"the start ordinal moves the pods":            theStartMovesThePods,
		"a claim of other access halts the rollout":   aClaimDoesNotMatch,
		"resources change in place under InPlaceOnly": aStatefulPodIsResized,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(alone(t, statefulGates).of(statefulSet))
		})
	}
}

func claimsGrowInTurn(s *scene) {
	sized := s.growing("true")
	before := s.start(sized("1Gi"))
	s.patch(sized("2Gi"))
	s.waitingFor("ClaimResizing")
	s.requests("1Gi", "2Gi")
	suite.Same(s, "mark", "web", s.claim("web-1").Annotations["apps.kruise.io/owned-by-asts"])
	s.event("Normal", "SuccessfulResize", "data-web-1")
	counts := func(compatible, ready int32) {
		s.Eventually(func() error {
			return suite.Differs("claims", []pub.VolumeClaimStatus{{VolumeClaimName: "data", CompatibleReplicas: compatible, CompatibleReadyReplicas: ready}},
				s.statefulSet().Status.VolumeClaims)
		})
	}
	counts(1, 0)
	s.answerResize("web-1", `capacity: {storage: 2Gi}`)
	s.requests("2Gi", "2Gi")
	s.answerResize("web-0", `capacity: {storage: 2Gi}`)
	counts(2, 2)
	s.patch(sized("1Gi"))
	suite.Same(s, "containers", before.containers(), s.settled().containers())
	s.requests("2Gi", "2Gi")
}

func aRemountHoldsNoBudget(s *scene) {
	sized := s.growing("true")
	before := s.start(sized("1Gi"))
	s.patch(sized("2Gi"))
	s.requests("1Gi", "2Gi")
	s.answerResize("web-1", `conditions: [{type: FileSystemResizePending, status: "True"}]`)
	s.event("Warning", "ClaimNeedsRemount", "data-web-1")
	s.requests("2Gi", "2Gi")
	suite.Same(s, "containers", before.containers(), s.pods().containers())
}

func aClassCannotExpand(s *scene) {
	sized := s.growing("null")
	s.start(sized("1Gi"))
	s.patch(sized("2Gi"))
	s.event("Warning", "FailedResize", "data-web-1")
	s.kubectl("patch", "storageclass", s.namespace, "--patch", `{"allowVolumeExpansion": false}`)
	err := s.tryPatch(sized("3Gi"))
	suite.Same(s, "fields", []string{"spec.volumeClaimTemplates[0].spec.resources"}, s.refusedAt(err))
	s.Says(err.Error(), "does not support volume expansion")
}

func theStartMovesThePods(s *scene) {
	s.create(`spec: {replicas: 3, ordinals: {start: 5}, reserveOrdinals: [2, 6]}`)
	before := s.settledAs("web-5", "web-7", "web-8")
	s.patch(`spec: {ordinals: {start: 6}}`)
	suite.Same(s, "pods kept", []string{"web-7", "web-8"}, s.settledAs("web-7", "web-8", "web-9").kept(before).names())
}

func aStatefulPodIsResized(s *scene) {
	before := s.start(`spec: {replicas: 2, updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceOnly}}, template: {spec: {` + inPlaceGate + `,
		containers: [{name: app, image: "lab.test/app:1", resources: {requests: {cpu: 10m}}}]}}}`)
	film := s.film()
	s.setContainer("resources/requests/cpu", "20m")
	after := s.settled()
	suite.Same(s, "cpu", []string{"20m", "20m"}, after.each(grantedCPU))
	suite.Same(s, "containers", before.containers(), after.containers())
	film.keptBudget(1, 2)
}

func aClaimDoesNotMatch(s *scene) {
	sized := s.growing("true")
	s.add(`apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-web-1},
		spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}`)
	s.create(sized("1Gi"))
	before := s.podsWhere(2, isAvailable)
	s.setImage(newImage)
	s.Says(s.waitingFor("ClaimMismatch"), "data-web-1")
	s.event("Warning", "FailedUpdatePVC", "data-web-1")
	suite.Same(s, "containers", before.containers(), s.pods().containers())
}

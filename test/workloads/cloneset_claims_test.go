package workloads

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

const (
	withClaim = `volumeClaimTemplates: [{metadata: {name: data, labels: {tier: disk}},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`
	withBiggerClaim = `volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]`

	reuseOn  = withClaim
	reuseOff = withClaim + `, scaleStrategy: {disablePVCReuse: true}`
)

func inBothReuseModes(t *testing.T, test func(s *scene, claims string)) {
	t.Helper()
	t.Parallel()
	for name, claims := range map[string]string{"reuse on": reuseOn, "reuse off": reuseOff} {
		t.Run(name, func(t *testing.T) { test(parallel(t), claims) })
	}
}

func TestClaimsGoWithAPodThatTheSetDeletes(t *testing.T) {
	inBothReuseModes(t, func(s *scene, claims string) {
		s.start(`spec: {replicas: 2, ` + claims + `}`)
		s.scale(1)
		before := s.settled()
		s.claimsAreThoseOf(before)
		s.setImage(newImage)
		after := s.settled()
		suite.Same(s, "names used again", nil, after.named(before[0].Name).names())
		s.claimsAreThoseOf(after)
	})
}

func TestWithReuseATerminatingPodIsAwaitedAndItsClaimTakenOver(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {` + reuseOn + `}`)
	claims := s.claims()
	cluster.Kubelets().Pause(s.namespace)
	s.Must(api.Delete(s.Context(), before[0]))
	suite.Same(s, "FailedScale", pub.WorkloadCondition{}, conditionOf(s.waiting("PodTerminating"), pub.CloneSetFailedScale))
	cluster.Kubelets().Resume(s.namespace)
	s.gone(before[0])
	suite.Same(s, "names", before.names(), s.settled().names())
	suite.Same(s, "claims", claims, s.claims())
	suite.Same(s, "pods the manager tried to create", 2, len(s.podCreations()))
}

func TestWithReuseAFinishedPodMakesWayForItsSuccessor(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {` + reuseOn + `}`)
	claims := s.claims()
	s.Must(cluster.Kubelets().Finish(s.Context(), s.namespace, before[0].Name, corev1.PodFailed))
	s.gone(before[0])
	suite.Same(s, "names", before.names(), s.settled().names())
	suite.Same(s, "claims", claims, s.claims())
}

func TestWithoutReuseClaimsFollowTheirPod(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {replicas: 2, ` + reuseOff + `}`)
	finished, deleted := before[0], before[1]
	s.Must(cluster.Kubelets().Finish(s.Context(), s.namespace, finished.Name, corev1.PodSucceeded))
	s.Must(api.Delete(s.Context(), deleted))
	s.Eventually(func() error {
		var claim corev1.PersistentVolumeClaim
		if s.get("data-"+finished.Name, &claim); !metav1.IsControlledBy(&claim, finished) {
			return fmt.Errorf("the finished pod's claim has owners %v", claim.OwnerReferences)
		}
		return nil
	})
	s.Must(api.Delete(s.Context(), finished))
	after := s.settled()
	suite.Same(s, "names used again", nil, append(after.named(finished.Name), after.named(deleted.Name)...).names())
	s.claimsAreThoseOf(after)
}

func TestAReleasedPodKeepsItsClaim(t *testing.T) {
	inBothReuseModes(t, func(s *scene, claims string) {
		released := s.start(`spec: {` + claims + `}`)[0]
		claim := s.claims()[released.Name]
		s.patchPod(released, `labels: {app: debug}`)
		s.podsWhere(2, isAvailable)
		s.noticed(s.settled()[0])
		suite.Same(s, "the released pod's claim", claim, s.claims()[released.Name])
		suite.Same(s, "pods the manager tried to create", 2, len(s.podCreations()))
	})
}

func TestAClaimWhoseLabelWasEditedStays(t *testing.T) {
	s := parallel(t)
	pod := s.start(`spec: {` + reuseOff + `}`)[0]
	s.Must(api.Patch(s.Context(), s.claim(pod.Name), client.RawPatch(types.MergePatchType, s.json(`metadata: {labels: {`+pub.InstanceIDLabel+`: other}}`))))
	s.scale(2)
	s.noticed(s.settled()[0])
	suite.Same(s, "the claim is deleted", false, s.claim(pod.Name).DeletionTimestamp != nil)
}

func TestAnOrphaningDeleteKeepsPodsAndClaims(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {replicas: 3, ` + reuseOff + `}`)
	claims, set := s.claims(), s.set()
	s.Must(api.Delete(s.Context(), set, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	s.vanished(set)
	suite.Same(s, "pods", before.identities(), s.pods().where(isActive).identities())
	suite.Same(s, "claims", claims, s.claims())
}

func TestEditingClaimTemplatesAffectsOnlyNewPods(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {updateStrategy: {type: InPlaceIfPossible}, ` + reuseOn + `}`)
	s.patch(`spec: {replicas: 2, ` + withBiggerClaim + `}`)
	for _, pod := range s.settled() {
		var claim corev1.PersistentVolumeClaim
		s.get("data-"+pod.Name, &claim)
		suite.Same(s, "the claim has the first size", pod.UID == before[0].UID, claim.Spec.Resources.Requests.Storage().String() == "1Gi")
	}
	suite.Same(s, "revisions", 1, len(s.revisions()))
	s.setImage(newImage)
	suite.Same(s, "pods kept", before.names(), s.settled().kept(before).names())
}

func TestWithTheGateChangedClaimTemplatesMakeTheNextUpdateRecreate(t *testing.T) {
	s := alone(t, setup{gates: "RecreatePodWhenChangeVCTInCloneSetGate=true"})
	before := s.start(`spec: {updateStrategy: {type: InPlaceIfPossible}, ` + reuseOn + `}`)
	s.patch(`spec: {` + withBiggerClaim + `}`)
	suite.Same(s, "pods before the update", before.identities(), s.settled().identities())
	s.setImage(newImage)
	suite.Same(s, "pods kept", nil, s.settled().kept(before).names())
}

// podCreations returns the names in the manager's requests to create a pod.
func (s *scene) podCreations() (names []string) {
	s.Helper()
	for _, write := range refit.writesTo(s.namespace, "pods") {
		if write.method == http.MethodPost {
			var pod corev1.Pod
			_, _, err := clientgoscheme.Codecs.UniversalDeserializer().Decode(write.body, nil, &pod)
			s.Must(err)
			names = append(names, pod.Name)
		}
	}
	return names
}

// limitPods sets a quota, and returns it once it is enforced.
func (s *scene) limitPods(count int) *corev1.ResourceQuota {
	s.Helper()
	s.add(fmt.Sprintf(`apiVersion: v1, kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: %d}}`, count))
	quota := &corev1.ResourceQuota{}
	s.Eventually(func() error {
		probe := &corev1.Pod{ObjectMeta: s.meta("probe"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: oldImage}}}}
		if err := api.Create(s.Context(), probe, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "exceeded quota") {
			return errors.Join(errors.New("the quota is not used up"), err)
		}
		return nil
	})
	s.get("pods", quota)
	return quota
}

func TestBlockedCreationKeepsOneIDAndStillDeletesMarkedPods(t *testing.T) {
	inBothReuseModes(t, func(s *scene, claims string) {
		before := s.start(`spec: {replicas: 2, updateStrategy: {maxUnavailable: 2}, ` + claims + `}`)
		quota := s.limitPods(2)
		s.scale(3)
		s.Says(s.failing(pub.CloneSetFailedScale), "exceeded quota")
		waitingClaims := s.claims()
		s.Eventually(func() error { return suite.Differs("has tried three times", true, len(s.podCreations()) >= 2+3) })
		suite.Same(s, "names tried", 1, len(slices.Compact(s.podCreations()[2:])))
		suite.Same(s, "claims", waitingClaims, s.claims())
		suite.Same(s, "number of claims", 3, len(waitingClaims))

		s.mark(before[0])
		s.gone(before[0])
		s.Must(api.Delete(s.Context(), quota))
		s.claimsAreThoseOf(s.settled())
		s.cleared(pub.CloneSetFailedScale)
	})
}

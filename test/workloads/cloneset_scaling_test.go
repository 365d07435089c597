package workloads

import (
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

func TestPodsHaveTheTemplatesContentAndTheSetsMarks(t *testing.T) {
	s := parallel(t)
	film := s.film()
	pod := s.start(`spec: {` + withClaim + `, template: {
		metadata: {annotations: {note: kept}, finalizers: [lab.test/hold]}, spec: {volumes: [{name: scratch}]}}}`)[0]
	set, id := s.set(), pod.Labels[pub.InstanceIDLabel]
	if !regexp.MustCompile(`^[bcdfghjklmnpqrstvwxz2456789]{5}$`).MatchString(id) {
		s.Errorf("the instance ID is %q", id)
	}
	suite.Same(s, "names", []string{"web-" + id, "web-"}, []string{pod.Name, pod.GenerateName})
	delete(pod.Labels, corev1.LabelTopologyZone) // The server copies it from the node.
	suite.Same(s, "labels", map[string]string{
		"app": "web", pub.InstanceIDLabel: id, pub.LifecycleStateLabel: "Normal",
		revisionLabel: set.Status.UpdateRevision, "pod-template-hash": strings.TrimPrefix(set.Status.UpdateRevision, "web-"),
	}, pod.Labels)
	suite.Same(s, "annotations", []string{pub.LifecycleTimestampAnnotation, "note"}, sortedKeys(pod.Annotations))
	suite.Same(s, "finalizers", []string{"lab.test/hold"}, pod.Finalizers)
	suite.Same(s, "owner", []metav1.OwnerReference{*metav1.NewControllerRef(set, v1beta1.GroupVersion.WithKind("CloneSet"))}, pod.OwnerReferences)
	suite.Same(s, "states", []string{"PreparingNormal", "Normal"}, film.story(pod, stateOf))
	suite.Same(s, "volumes", []string{"data", "scratch"}, []string{pod.Spec.Volumes[0].Name, pod.Spec.Volumes[1].Name})

	var claim corev1.PersistentVolumeClaim
	s.get(pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName, &claim)
	suite.Same(s, "claim", "data-web-"+id, claim.Name)
	suite.Same(s, "claim labels", map[string]string{"app": "web", "tier": "disk", pub.InstanceIDLabel: id}, claim.Labels)
	suite.Same(s, "claim owner", pod.OwnerReferences, claim.OwnerReferences)
}

func TestScalingOutAndInLeavesTheOtherPodsAlone(t *testing.T) {
	s := parallel(t)
	film := s.film()
	first := s.start(`spec: {replicas: 2}`)
	s.scale(7)
	grown := s.settled()
	suite.Same(s, "the first pods", first.containers(), grown.kept(first).containers())
	s.scale(3)
	suite.Same(s, "survivors", 3, len(s.settled().kept(grown)))
	suite.Same(s, "pods ever made", 7, len(film.order(isActive)))
	s.scale(0)
	s.settled()
}

func TestScaleInTakesTheUnreadyThenTheCheapest(t *testing.T) {
	s := parallel(t)
	all := s.start(`spec: {replicas: 4}`)
	for i, cost := range []string{"100", "-5", "7", "1000"} {
		s.patchPod(all[i], `annotations: {controller.kubernetes.io/pod-deletion-cost: "`+cost+`"}`)
	}
	s.setUnready(all[3], true)
	for _, left := range []pods{all[:3], {all[0], all[2]}, all[:1]} {
		s.scale(len(left))
		suite.Same(s, "pods left", left.names(), s.settled().names())
	}
}

func TestScaleInThinsOutTheMostCrowdedNode(t *testing.T) {
	s := parallel(t)
	const onNode = `spec: {updateStrategy: {type: OnDelete}, replicas: 1, template: {spec: {nodeName: node-1}}}`
	s.start(onNode)
	s.scale(3)
	s.settled()
	// Under OnDelete all four pods end up old, and so are ranked together.
	s.patch(`spec: {replicas: 4, template: {spec: {nodeName: node-2}}}`)
	s.podsWhere(4, isAvailable)
	s.patch(`spec: {template: {spec: {nodeName: null}}}`)
	s.observed(func(set *v1beta1.CloneSet) bool { return set.Status.AvailableReplicas == 4 })
	s.scale(2)
	left := s.podsWhere(2, isActive)
	if left[0].Spec.NodeName == left[1].Spec.NodeName {
		s.Errorf("both pods left are on %s", left[0].Spec.NodeName)
	}
}

func TestTheScaleLimitPacesCreation(t *testing.T) {
	s := parallel(t)
	film := s.film()
	cluster.Kubelets().Pause(s.namespace)
	s.create(`spec: {replicas: 6, scaleStrategy: {maxUnavailable: 2}}`)
	s.event(corev1.EventTypeWarning, "ScaleUpLimited", "limit: ")
	s.waiting("ScaleUpLimited")
	suite.Same(s, "pods", 2, len(s.pods()))
	cluster.Kubelets().Resume(s.namespace)
	s.settled()
	film.always("at most 2 pods are unavailable", func(frame pods) bool { return len(frame)-len(frame.where(isAvailable)) <= 2 })
}

func TestAZeroOrMalformedScaleLimitIsNoLimit(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {scaleStrategy: {maxUnavailable: 0}}`)
	s.patch(`spec: {replicas: 2, scaleStrategy: {maxUnavailable: few}}`)
	suite.Same(s, "pods", 2, len(s.settled()))
}

func TestPodsThatLeaveAreReplacedAndStrangersAreNotAdopted(t *testing.T) {
	s := parallel(t)
	s.add(`apiVersion: v1, kind: Pod, metadata: {name: stranger, labels: {app: web}}, spec: {containers: [{name: app, image: a}]}`)
	before := s.start(`spec: {replicas: 3}`)
	s.Must(api.Delete(s.Context(), before[0]))
	s.Must(cluster.Kubelets().Finish(s.Context(), s.namespace, before[1].Name, corev1.PodFailed))
	s.patchPod(before[2], `labels: {app: debug}`)
	ownerless := s.podsWhere(2, func(pod *corev1.Pod) bool { return len(pod.OwnerReferences) == 0 && isActive(pod) })
	suite.Same(s, "ownerless pods", []string{"stranger", before[2].Name}, ownerless.names())
	suite.Same(s, "pods kept", nil, s.settled().kept(before).names())
	suite.Same(s, "finished pods", before[1:2].names(), s.pods().where(isFinished).names())
}

func TestATerminatingSetMakesNoPodsAndStillReports(t *testing.T) {
	s := parallel(t)
	before := s.start(`metadata: {finalizers: [lab.test/hold]}, spec: {replicas: 2}`)
	s.Must(api.Delete(s.Context(), s.set()))
	s.observed(func(*v1beta1.CloneSet) bool { return true })
	s.Must(api.Delete(s.Context(), before[0]))
	s.gone(before[0])
	s.observed(func(set *v1beta1.CloneSet) bool { return set.Status.Replicas == 1 })
	suite.Same(s, "pods", before[1:].names(), s.pods().names())
}

func TestALongNameGetsTheShortRevisionLabel(t *testing.T) {
	s := parallel(t)
	s.name = strings.Repeat("long", 15)
	pod := s.start(``)[0]
	suite.Same(s, "revision", s.set().Status.UpdateRevision, s.name+"-"+pod.Labels[revisionLabel])
}

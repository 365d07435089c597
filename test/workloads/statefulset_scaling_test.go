package workloads

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

const (
	inParallel  = `podManagementPolicy: Parallel`
	inPlaceGate = `readinessGates: [{conditionType: InPlaceUpdateReady}]`
	finalizer   = `finalizers: [lab.test/hold]`
)

var statefulGates = setup{gates: "StatefulSetStartOrdinal=true,StatefulSetAutoResizePVCGate=true,InPlaceWorkloadVerticalScaling=true"}

func isTerminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func TestAStatefulPodHasItsIdentityClaimsAndEvents(t *testing.T) {
	s := parallel(t).of(statefulSet)
	pod := s.start(`spec: {reserveOrdinals: [0], serviceName: peers, ` + withClaim + `, template: {metadata: {annotations: {note: kept}},
		spec: {volumes: [{name: scratch, emptyDir: {}}, {name: data, emptyDir: {}}]}}}`)[0]
	set := s.statefulSet()
	revision := set.Status.UpdateRevision
	suite.Same(s, "names", []string{"web-1", "web-", "web-1", "peers", "kept"},
		[]string{pod.Name, pod.GenerateName, pod.Spec.Hostname, pod.Spec.Subdomain, pod.Annotations["note"]})
	suite.Same(s, "labels", map[string]string{
		"app": "web", appsv1.StatefulSetPodNameLabel: "web-1", appsv1.PodIndexLabel: "1", revisionLabel: revision, pub.LifecycleStateLabel: "Normal",
	}, ownLabels(pod))
	suite.Same(s, "owners", []metav1.OwnerReference{*metav1.NewControllerRef(set, v1beta1.GroupVersion.WithKind("StatefulSet"))}, pod.OwnerReferences)
	suite.Same(s, "volumes", []corev1.Volume{
		{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-web-1"}}},
		{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}, slices.DeleteFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Projected != nil }))
	suite.Same(s, "the claim's labels", map[string]string{"app": "web", "tier": "disk"}, s.claim("web-1").Labels)
	suite.Same(s, "revisions", map[string]int64{revision: 1}, s.revisions())
	s.Eventually(func() error {
		return suite.Differs("status", pub.StatefulSetStatus{
			ObservedGeneration: 1, Replicas: 1, ReadyReplicas: 1, AvailableReplicas: 1, CurrentReplicas: 1, UpdatedReplicas: 1,
			UpdatedReadyReplicas: 1, UpdatedAvailableReplicas: 1, CurrentRevision: revision, UpdateRevision: revision,
			CollisionCount: new(int32(0)), LabelSelector: "app=web",
			VolumeClaims: []pub.VolumeClaimStatus{{VolumeClaimName: "data", CompatibleReplicas: 1, CompatibleReadyReplicas: 1}},
		}, s.statefulSet().Status)
	})
	suite.Same(s, "source", "statefulset-controller", s.event("Normal", "SuccessfulCreate", "create Pod web-1 in StatefulSet web successful").Source.Component)
	s.event("Normal", "SuccessfulCreate", "create Claim data-web-1 Pod web-1 in StatefulSet web success")

	s.patchPod(pod, `labels: {`+appsv1.StatefulSetPodNameLabel+`: wrong, `+appsv1.PodIndexLabel+`: null}`)
	s.Eventually(func() error { return suite.Differs("repaired labels", pod.Labels, s.pods()[0].Labels) })
	s.event("Normal", "SuccessfulUpdate", "web-1")
	s.scale(0)
	s.event("Normal", "SuccessfulDelete", "delete Pod web-1 in StatefulSet web successful")
}

func TestAStatefulSetScalesThroughItsSubresourceInBothVersions(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.create(`spec: {reserveOrdinals: [1]}`)
	s.kubectl("scale", "asts/web", "--replicas=3")
	s.settledAs("web-0", "web-2", "web-3")
	alpha := &v1alpha1.StatefulSet{ObjectMeta: s.meta(s.name)}
	for _, set := range []client.Object{s.statefulSet(), alpha} {
		var scale autoscalingv1.Scale
		s.Must(api.SubResource("scale").Get(s.Context(), set, &scale))
		suite.Same(s, "scale", autoscalingv1.ScaleStatus{Replicas: 3, Selector: "app=web"}, scale.Status)
	}
	s.kubectl("scale", "statefulsets.v1alpha1.apps.kruise.io/web", "--replicas=2")
	s.settledAs("web-0", "web-2")
}

func TestOrderedPodsComeAndGoOneAtATime(t *testing.T) {
	s := parallel(t).of(statefulSet)
	film := s.film()
	cluster.Kubelets().SetUnready(s.namespace, "web-1", true)
	s.create(`spec: {replicas: 4}`)
	s.podsWhere(2, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	s.Says(s.waitingFor("PodNotReady"), "web-1")
	suite.Same(s, "pods", []string{"web-0", "web-1"}, s.pods().names())
	cluster.Kubelets().SetUnready(s.namespace, "web-1", false)
	s.settled()
	film.frames() // Later it could not tell the end from the moment when web-0 ran alone.
	s.scale(1)
	s.settledAs("web-0")
	suite.Same(s, "created", []string{"web-0", "web-1", "web-2", "web-3"}, film.order(isActive).names())
	suite.Same(s, "deleted", []string{"web-3", "web-2", "web-1"}, film.order(isTerminating).names())
	film.always("one pod at most is on its way", func(frame pods) bool { return len(frame)-len(frame.where(isAvailable)) <= 1 })
}

func TestReservingAnOrdinalBringsUpItsSuccessorFirst(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.start(`spec: {replicas: 3}`)
	film := s.film()
	s.patch(`spec: {reserveOrdinals: [1]}`)
	s.settledAs("web-0", "web-2", "web-3")
	film.keptBudget(3, 4)
}

func TestAVastReservedRangeWorks(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.create(`spec: {replicas: 2, reserveOrdinals: ["0-2000000000", 7, "5-9"], ` + withClaim + `}`)
	s.claimsAreThoseOf(s.settledAs("web-2000000001", "web-2000000002"))
}

func TestTheStartOrdinalIsIgnoredWithoutItsGate(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.Says(s.apply(`spec: {ordinals: {start: 5}}`), "StatefulSetStartOrdinal")
	s.settledAs("web-0")
}

func TestALongNamedStatefulSetRuns(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.name = strings.Repeat("a", 61)
	s.start(``)
	s.setImage(newImage)
	s.split(0, 1)
}

func TestTheScaleLimitPacesAParallelSetAndStillReplacesFinishedPods(t *testing.T) {
	s := parallel(t).of(statefulSet)
	film := s.film()
	before := s.start(`spec: {replicas: 4, ` + inParallel + `, scaleStrategy: {maxUnavailable: 1}}`)
	film.always("one pod at most is unavailable", func(frame pods) bool { return len(frame)-len(frame.where(isAvailable)) <= 1 })
	for i, phase := range []corev1.PodPhase{corev1.PodFailed, corev1.PodSucceeded} {
		s.Must(cluster.Kubelets().Finish(s.Context(), s.namespace, before[i].Name, phase))
		suite.Same(s, "pods", before.names(), s.replaced(before[i]).names())
	}
}

func TestAPodThatWillNotFinishTerminatingHoldsUpOnlyTheRollout(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(`spec: {replicas: 4, ` + inParallel + `}`)
	s.patchPod(before[1], finalizer)
	s.Must(api.Delete(s.Context(), before[1]))
	s.podsWhere(1, isFinished)
	s.Must(api.SubResource("eviction").Create(s.Context(), before[3], &policyv1.Eviction{}))
	s.gone(before[3])
	s.podsWhere(3, isAvailable)
	s.setImage(newImage)
	s.Says(s.waitingFor("PodTerminating"), "web-1")
	suite.Same(s, "available old pods", []string{"web-0", "web-2", "web-3"}, s.pods().where(isAvailable).running(oldImage).names())
	for _, write := range refit.writesTo(s.namespace, "pods/web-1") {
		suite.Same(s, "deletes the stuck pod", false, write.method == http.MethodDelete)
	}
	s.patchPod(before[1], `finalizers: null`)
	s.split(0, 4)
}

func TestARefusedOrdinalStopsNoOther(t *testing.T) {
	s := parallel(t).of(statefulSet)
	lift := s.forbid("pods", "CREATE", `object.metadata.name != 'web-1'`)
	s.refusesPod("web-1")
	s.create(`spec: {replicas: 5, ` + inParallel + `, updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}`)
	s.podsWhere(4, isAvailable)
	s.Says(s.failing(pub.FailedCreatePod), "not in this namespace")
	s.event("Warning", "FailedCreate", "create Pod web-1 in StatefulSet web failed")
	s.scale(4)
	s.setImage(newImage)
	s.Eventually(func() error {
		return suite.Differs("updated", []string{"web-0", "web-2", "web-3"}, s.pods().where(isAvailable).running(newImage).names())
	})
	lift()
	s.split(0, 4)
	s.cleared(pub.FailedCreatePod)
}

func TestAStatefulSetAdoptsOnlyOrphansOfItsNameAndReleasesStrays(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(`spec: {replicas: 2, ` + inParallel + `}`)
	revisions := s.revisions()
	set := s.statefulSet()
	s.Must(api.Delete(s.Context(), set, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	s.vanished(set)
	stranger := func(name string) {
		s.add(`apiVersion: v1, kind: Pod, metadata: {name: ` + name + `, labels: {app: web}}, spec: {containers: [{name: app, image: "lab.test/app:1"}]}`)
	}
	stranger("web-x")
	suite.Same(s, "containers", before.containers(), s.start(`spec: {replicas: 2, `+inParallel+`}`).containers())
	suite.Same(s, "revisions", revisions, s.revisions())

	stranger("web-7") // It is adopted, and then one too many.
	s.settledAs("web-0", "web-1", "web-x")
	s.patchPod(before[1], `labels: {app: debugging}`)
	orphans := s.podsWhere(2, func(pod *corev1.Pod) bool { return len(pod.OwnerReferences) == 0 })
	suite.Same(s, "pods without an owner", []string{"web-1", "web-x"}, orphans.names())
	s.Must(api.Delete(s.Context(), before[1]))
	suite.Same(s, "pods", before.names(), s.replaced(before[1]).names())
}

func TestAStatefulPodTurnsAvailableByItselfInAPausedSet(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.create(`spec: {` + inParallel + `, updateStrategy: {rollingUpdate: {paused: true, minReadySeconds: 2}}}`)
	ready := podCondition(s.settled()[0], corev1.PodReady).LastTransitionTime
	suite.Same(s, "waited", true, time.Since(ready.Time) >= 2*time.Second)
}

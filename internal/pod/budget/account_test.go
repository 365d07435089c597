package budget

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
	policy "refit.dev/refit/api/policy/v1beta1"
)

var start = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func readyPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "db-0", UID: "first", CreationTimestamp: metav1.NewTime(start)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: "app"}},
		},
	}
}

func TestAChargeStandsForItsTimeAndForItsPodAlone(t *testing.T) {
	at := map[string]metav1.Time{"db-0": metav1.NewTime(start)}
	earlier := map[string]metav1.Time{"db-0": metav1.NewTime(start.Add(-time.Second))}
	for name, c := range map[string]struct {
		status             status
		after              time.Duration
		stands, notDeleted bool
	}{
		"a deletion":                 {status: status{DisruptedPods: at}, after: 19 * time.Second, stands: true},
		"a deletion that never came": {status: status{DisruptedPods: at}, after: 20 * time.Second, notDeleted: true},
		"an update":                  {status: status{UnavailablePods: at}, after: 9 * time.Second, stands: true},
		"an update that is over":     {status: status{UnavailablePods: at}, after: 10 * time.Second},
		"older than the pod":         {status: status{DisruptedPods: earlier}},
		"a namesake's, in the same second": {
			status: status{DisruptedPods: at, Charges: map[string]policy.Charge{"db-0": {UID: "other", Operation: policy.Delete}}},
		},
	} {
		b := &policy.PodUnavailableBudget{Status: c.status}
		b.Spec.MaxUnavailable = new(intstr.FromInt32(1))
		got, err := recount(b, []*corev1.Pod{readyPod()}, 1, start.Add(c.after))
		kept := len(got.status.DisruptedPods)+len(got.status.UnavailablePods) == 1
		if err != nil || kept != c.stands || (got.status.CurrentAvailable == 0) != c.stands || got.expiry.IsZero() == c.stands || (len(got.notDeleted) == 1) != c.notDeleted {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestAPodThatGoesDownAgainRenewsItsCharge(t *testing.T) {
	b, pod := &policy.PodUnavailableBudget{}, readyPod()
	b.Spec.MaxUnavailable = new(intstr.FromInt32(1))
	after := func(seconds int) metav1.Time { return metav1.NewTime(start.Add(time.Duration(seconds) * time.Second)) }
	if renew(&b.Status, pod, policy.Update, after(0)) {
		t.Error("a pod without a charge got one for free")
	}
	enter(&b.Status, pod, policy.Update, after(0))
	if renew(&b.Status, pod, policy.Update, after(1)) || !renew(&b.Status, pod, policy.Update, after(9)) {
		t.Error("want a renewal at 9 s, and none at 1 s")
	}
	if got, err := recount(b, []*corev1.Pod{pod}, 1, after(18).Time); err != nil || got.status.CurrentAvailable != 0 {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestAClosedGateCountsBeforeTheKubeletHasSeenIt(t *testing.T) {
	pod := readyPod()
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: pub.InPlaceUpdateReady}}
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: pub.InPlaceUpdateReady, Status: corev1.ConditionFalse})
	if available(pod) {
		t.Error("the pod is available")
	}
}

func TestADigestCountsUnderAnyOfTheImagesNames(t *testing.T) {
	digest, other := "@sha256:"+strings.Repeat("a", 64), "@sha256:"+strings.Repeat("b", 64)
	for imageID, want := range map[string]bool{"docker.io/library/nginx" + digest: true, "docker-pullable://mirror.test/nginx" + digest: true, "nginx" + other: false, "": false} {
		pod := readyPod()
		pod.Spec.Containers[0].Image, pod.Status.ContainerStatuses[0].ImageID = "nginx:1.27"+digest, imageID
		if available(pod) != want {
			t.Errorf("with image ID %q, available is %t", imageID, !want)
		}
	}
}

func TestAResizeThatRestartsIsAnUpdate(t *testing.T) {
	for restart, want := range map[corev1.ResourceResizeRestartPolicy]policy.Operation{corev1.NotRequired: policy.Resize, corev1.RestartContainer: policy.Update} {
		before := readyPod()
		before.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceMemory, RestartPolicy: restart}}
		after := before.DeepCopy()
		after.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}
		if got := classify(before, after); got != want {
			t.Errorf("under %s: %q", restart, got)
		}
	}
}

func TestSelectorsConflictOnlyOnTheSameKeys(t *testing.T) {
	for pair, want := range map[[2]string][2]bool{
		{"app=a", "app in (a,b)"}:          {true, true},
		{"app=a", "app=b"}:                 {false, false},
		{"app=a", "app=a,tier=b"}:          {true, false},
		{"app notin (a)", "!app"}:          {true, true},
		{"app notin (a)", "app notin (b)"}: {true, true},
		{"app", "!app"}:                    {false, false},
	} {
		a, _ := metav1.ParseToLabelSelector(pair[0])
		b, _ := metav1.ParseToLabelSelector(pair[1])
		if overlap, sameKeys := overlaps(a, b); [2]bool{overlap, sameKeys} != want {
			t.Errorf("%q: overlap %t, same keys %t", pair, overlap, sameKeys)
		}
	}
}

func FuzzNoAnnotationMakesAnUnreadyPodAvailable(f *testing.F) {
	f.Add(`{"lastContainerStatuses":{"app":null}}`, "app@sha256:")
	f.Add(`{"set":{"lastContainerStatuses":{"gone":{}}}}`, "@")
	f.Fuzz(func(t *testing.T, text, image string) {
		pod := readyPod()
		pod.Spec.Containers[0].Image, pod.Annotations = image, labels.Set{}
		for _, key := range []string{
			policy.LinkAnnotation, policy.NoProtectAnnotation, pub.InPlaceStateAnnotation, pub.InPlaceGraceAnnotation,
			pub.RuntimeContainersAnnotation, pub.ReplacedContainersAnnotation, "kruise.io/sidecarset-inplace-update-state", "kruise.io/sidecarset-hash",
		} {
			pod.Annotations[key] = text
		}
		available(pod)
		optedOut(pod)
		if isName(LinkOf(pod)) && strings.ContainsAny(text, "/%") {
			t.Errorf("link %q would go into a URL", text)
		}
		if pod.Status.Conditions = nil; available(pod) {
			t.Error("an unready pod is available")
		}
	})
}

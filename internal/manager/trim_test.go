package manager

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
)

func TestOnlyMarkedPodsAreCachedWhole(t *testing.T) {
	for name, c := range map[string]struct {
		owner metav1.OwnerReference
		gate  corev1.PodConditionType
		whole bool
	}{
		"controlled":       {owner: metav1.OwnerReference{APIVersion: "apps.kruise.io/v1alpha1", Controller: new(true)}, whole: true},
		"holders' gate":    {gate: pub.KruisePodReady, whole: true},
		"update gate":      {gate: pub.InPlaceUpdateReady, whole: true},
		"merely owned":     {owner: metav1.OwnerReference{APIVersion: "apps.kruise.io/v1beta1"}},
		"another's":        {owner: metav1.OwnerReference{APIVersion: "apps/v1", Controller: new(true)}, gate: "balancer"},
		"look-alike group": {owner: metav1.OwnerReference{APIVersion: "apps.kruise.io.test/v1", Controller: new(true)}},
	} {
		want := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: "a", Namespace: "b", UID: "c", ResourceVersion: "4", Labels: map[string]string{"e": "f"},
				OwnerReferences: []metav1.OwnerReference{c.owner}, DeletionTimestamp: new(metav1.Now()),
			},
			Spec:   corev1.PodSpec{NodeName: "g"},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "192.0.2.1"},
		}
		pod := want.DeepCopy()
		pod.Annotations, pod.Status.HostIP = map[string]string{"h": "i"}, "192.0.2.1"
		pod.Spec.Containers, pod.Spec.ReadinessGates = []corev1.Container{{Name: "j"}}, []corev1.PodReadinessGate{{ConditionType: c.gate}}
		if c.whole {
			want = pod.DeepCopy()
		}
		pod.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "k"}}
		if got, err := trim(pod); err != nil || !cmp.Equal(any(want), got) {
			t.Errorf("%s: %v\n%s", name, err, cmp.Diff(any(want), got))
		}
	}
}

func TestNodesAreCachedAsMetadata(t *testing.T) {
	want := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"b": "c"}}}
	node := want.DeepCopy()
	node.ManagedFields, node.Status.Images = []metav1.ManagedFieldsEntry{{Manager: "d"}}, []corev1.ContainerImage{{SizeBytes: 1}}
	if got, err := trim(node); err != nil || !cmp.Equal(any(want), got) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOnlyOthersRevisionsLoseTheirContent(t *testing.T) {
	for version, whole := range map[string]bool{"": true, "apps.kruise.io/v1alpha1": true, "apps/v1": false} {
		revision := &appsv1.ControllerRevision{}
		revision.Data.Raw, revision.OwnerReferences = []byte("{}"), []metav1.OwnerReference{{APIVersion: version, Controller: new(version != "")}}
		if _, err := trim(revision); err != nil || whole != (revision.Data.Raw != nil) {
			t.Errorf("controlled by %q: content %q, %v", version, revision.Data.Raw, err)
		}
	}
}

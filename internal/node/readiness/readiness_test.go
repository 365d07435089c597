package readiness

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhatIsMissingIsNamed(t *testing.T) {
	daemon := func(name, system string, ready corev1.ConditionStatus) corev1.Pod {
		return corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{{Kind: "DaemonSet", Name: name, Controller: new(true)}}},
			Spec:       corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelOSStable: system}},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		}
	}
	proxy := daemon("kube-proxy-windows-x", "windows", "True")
	for _, c := range []struct {
		ready   corev1.ConditionStatus
		message string
		pods    []corev1.Pod
		want    string
	}{
		{"True", "", []corev1.Pod{proxy, daemon("either", "", "True")}, "joined and Ready"},
		{"True", "", nil, "joined and Ready; no kube-proxy pod is on the node"},
		{"False", "NetworkReady=false", []corev1.Pod{daemon("refit-kube-proxy-windows-x", "windows", "False")},
			"joined, but not Ready; no CNI has set up the node's network; pod refit-kube-proxy-windows-x is not ready"},
		{"Unknown", "Kubelet stopped posting", []corev1.Pod{proxy}, "joined, but not Ready; Kubelet stopped posting"},
		{"True", "", []corev1.Pod{proxy, daemon("logs", "", "False")}, "joined and Ready; DaemonSet /logs names no system, and its pod here is not ready"},
	} {
		state := Of(&corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: c.ready, Message: c.message}}}}, c.pods)
		said := []string{state.Summary()}
		for _, gap := range state.Missing {
			said = append(said, gap.Detail)
		}
		if got := strings.Join(said, "; "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

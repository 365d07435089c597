package stop

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestHostsAllowThePodAndWhatIsListed(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{PodIP: "10.1.0.7", PodIPs: []corev1.PodIP{{IP: "10.1.0.7"}, {IP: "fd00::7"}}}}
	hosts := Hosts{"192.0.2.0/24", "Drain.example"}
	for host, want := range map[string]bool{
		"": true, "10.1.0.7": true, "fd00::7": true, "192.0.2.9": true, "drain.example": true,
		"10.1.0.8": false, "localhost": false, "192.0.2.9.example": false,
	} {
		if hosts.allow(pod, host) != want || !(Hosts{"*"}).allow(pod, host) {
			t.Errorf("%q: want %t, and true under *", host, want)
		}
	}
	if good, bad := hosts.Check(), (Hosts{"http://drain.example"}).Check(); good != nil || bad == nil {
		t.Errorf("the checks gave %v and %v", good, bad)
	}
}

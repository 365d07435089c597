package workloads

import "testing"

func TestBothGatesOfANewPodAreSetByOneController(t *testing.T) {
	for _, of := range []kind{cloneSet, statefulSet, daemonSet} {
		t.Run(of.name, func(t *testing.T) {
			s := parallel(t).of(of)
			s.start(`spec: {template: {spec: {readinessGates: [{conditionType: InPlaceUpdateReady}]}}}`)
			patches := 0
			for _, write := range refit.writesTo(s.namespace, "pods") {
				if write.method == "PATCH" {
					patches++
					s.Says(string(write.body), "InPlaceUpdateReady", "KruisePodReady")
				}
			}
			if patches == 0 {
				t.Error("no gate was set")
			}
		})
	}
}

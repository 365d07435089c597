package chart_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

func TestAffinityIsGrantedAndMountedOnlyOnRequest(t *testing.T) {
	for values, want := range map[string][2]bool{
		"{featureGates: 'AllAlpha=true,AllBeta=true', daemon: {affinity: {linux: true}}}": {false, false},
		"{featureGates: ContainerAffinity=true}":                                          {true, false},
		"{featureGates: ContainerAffinity=true, daemon: {affinity: {linux: true}}}":       {true, true},
	} {
		rendered := render(t, values)
		granted := len(rulesFor(all[rbacv1.ClusterRole](t, rendered, "ClusterRole")["refit-agent"], "get", "nodetopologies")) > 0
		mounted := len(all[appsv1.DaemonSet](t, rendered, "DaemonSet")["refit-agent"].Spec.Template.Spec.Volumes) > 1
		if got := [2]bool{granted, mounted}; got != want {
			t.Errorf("%s: granted and mounted are %v", values, got)
		}
	}
}

package chart_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"refit.dev/refit/internal/admission/certs"
)

func rulesFor(role *rbacv1.ClusterRole, verb, resource string) []rbacv1.PolicyRule {
	return slices.DeleteFunc(slices.Clone(role.Rules), func(rule rbacv1.PolicyRule) bool {
		return !slices.Contains(rule.Verbs, verb) || !slices.Contains(rule.Resources, resource)
	})
}

func TestRightsFollowTheGates(t *testing.T) {
	for _, c := range []struct {
		gates, role, verb, resource string
		granted                     bool
	}{
		{"", "refit-manager", "patch", "pods/resize", false},
		{"AllAlpha=true", "refit-manager", "patch", "pods/resize", true},
		{"CloneSetShortHash=true", "refit-manager", "patch", "imagepulljobs/status", true},
		{"ImagePullJobGate=false", "refit-manager", "patch", "imagepulljobs/status", false},
		{"ImagePullJobGate=false,PreDownloadImageForInPlaceUpdate=true", "refit-manager", "patch", "imagepulljobs/status", true},
		{"KruiseDaemon=false", "refit-manager", "patch", "imagepulljobs/status", false},
		{"", "refit-manager", "update", "secrets", false},
		{"ResourceDistributionGate=true", "refit-manager", "update", "secrets", true},
		{"", "refit-agent", "patch", "pods/status", true},
		{"DaemonWatchingPod=false", "refit-agent", "patch", "pods/status", false},
		{"", "refit-manager", "patch", "customresourcedefinitions", true},
		{"EnableExternalCerts=true", "refit-manager", "patch", "customresourcedefinitions", false},
	} {
		role := all[rbacv1.ClusterRole](t, render(t, "featureGates: '"+c.gates+"'"), "ClusterRole")[c.role]
		if granted := len(rulesFor(role, c.verb, c.resource)) > 0; granted != c.granted {
			t.Errorf("with %q, %s may %s %s: %t", c.gates, c.role, c.verb, c.resource, granted)
		}
	}
	rendered := render(t, "featureGates: AllBeta=false")
	if all[corev1.ServiceAccount](t, rendered, "ServiceAccount")["refit-agent"] != nil || all[rbacv1.ClusterRole](t, rendered, "ClusterRole")["refit-agent"] != nil {
		t.Error("the agent has an account or rights although its gate is off")
	}
}

func TestManagerEditsDefinitionsAndWebhooksOnlyByName(t *testing.T) {
	role := all[rbacv1.ClusterRole](t, render(t, "featureGates: AllAlpha=true,AllBeta=true,ResourceDistributionGate=false"), "ClusterRole")["refit-manager"]
	configurations := []string{certs.MutatingConfiguration, certs.ValidatingConfiguration}
	for resource, names := range map[string][]string{
		"customresourcedefinitions": certs.CRDNames(), "mutatingwebhookconfigurations": configurations, "validatingwebhookconfigurations": configurations,
	} {
		rules := rulesFor(role, "patch", resource)
		if len(rules) != 1 || !cmp.Equal(rules[0].ResourceNames, names) {
			t.Errorf("%s: %v", resource, rules)
		}
	}
	if rules := rulesFor(role, "list", "secrets"); len(rules) > 0 {
		t.Errorf("the manager may list all Secrets: %v", rules)
	}
}

func TestPolicyCoversEveryWriteOfTheAgent(t *testing.T) {
	rendered := render(t, "featureGates: AllAlpha=true,AllBeta=true,ContainerAffinity=true")
	confined := []string{"events"}
	for _, rule := range all[admissionv1.ValidatingAdmissionPolicy](t, rendered, "ValidatingAdmissionPolicy")["refit-agent"].Spec.MatchConstraints.ResourceRules {
		confined = append(confined, rule.Resources...)
	}
	rules := all[rbacv1.ClusterRole](t, rendered, "ClusterRole")["refit-agent"].Rules
	roles := all[rbacv1.Role](t, rendered, "Role")
	for _, name := range []string{"refit-agent-system", "refit-agent-secrets"} {
		if roles[name] != nil {
			rules = append(rules, roles[name].Rules...)
		}
	}
	for _, rule := range rules {
		writes := slices.ContainsFunc(rule.Verbs, func(verb string) bool { return verb != "get" && verb != "list" && verb != "watch" })
		for _, resource := range rule.Resources {
			if writes && !slices.Contains(confined, resource) {
				t.Errorf("the agent may %v %s on any node", rule.Verbs, resource)
			}
		}
	}
}

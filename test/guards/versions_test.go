package guards

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	policyalpha "refit.dev/refit/api/policy/v1alpha1"
	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/test/suite"
)

func alphaBudget(annotations, spec string) string {
	return `apiVersion: policy.kruise.io/v1alpha1, kind: PodUnavailableBudget, metadata: {name: web, annotations: {` + annotations + `}}, spec: {` + spec + `}`
}

func TestInvalidBudgetsAreRefusedByField(t *testing.T) {
	s := parallel(t)
	const target = `targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}`
	taken := s.Add(budgetNamed("by-label", byLabel+`, maxUnavailable: 1`))
	s.Add(budgetNamed("by-target", target+`, maxUnavailable: 1`))
	for manifest, phrases := range map[string][]string{
		budgetNamed("web", ``): {"spec.selector", "spec.maxUnavailable"},
		budgetNamed("web", byLabel+`, `+target+`, maxUnavailable: 1, minAvailable: 1`):                       {"spec.targetRef", "spec.minAvailable"},
		budgetNamed("web", `selector: {}, ignoredPodSelector: {matchLabels: {"a b": c}}, minAvailable: -1`):  {"spec.selector", "spec.ignoredPodSelector", "spec.minAvailable"},
		budgetNamed("web", `targetRef: {apiVersion: a/b/c}, maxUnavailable: 101%`):                           {"targetRef.apiVersion", "targetRef.kind", "targetRef.name", "100%"},
		budgetNamed("web", `selector: {matchExpressions: [{key: app, operator: Exists}]}, minAvailable: 1`):  {"is in conflict with other PodUnavailableBudget by-label"},
		budgetNamed("web", `targetRef: {apiVersion: apps/v2, kind: Deployment, name: web}, minAvailable: 1`): {"is in conflict with other PodUnavailableBudget by-target"},
		alphaBudget(policy.OperationsAnnotation+`: "DELETE,DROP", `+policy.TotalReplicasAnnotation+`: many`, `selector: {matchLabels: {a: b}}, minAvailable: 1`): {
			policy.OperationsAnnotation, policy.TotalReplicasAnnotation,
		},
	} {
		err := s.API.Create(s.Context(), s.Parse(manifest))
		if s.Refused(err, phrases...); !apierrors.IsBadRequest(err) {
			t.Errorf("want status 400: %v", err)
		}
	}
	s.Refused(s.TryPatch(taken, `spec: {selector: {matchLabels: {app: other}}}`), "spec.selector", "cannot be changed")
	s.budget(`selector: {matchLabels: {app: web, tier: b}}, maxUnavailable: 1`)
}

func TestTheVersionsStayInStep(t *testing.T) {
	s := parallel(t)
	s.Add(alphaBudget(policy.OperationsAnnotation+`: " EVICT, ,DELETE", `+policy.TotalReplicasAnnotation+`: "7"`, byLabel+`, maxUnavailable: 1`))
	b := s.counts(account{0, 0, 6, 7})
	s.Must(suite.Differs("operations", []policy.Operation{policy.Evict, policy.Delete}, b.Spec.ProtectOperations))
	var alpha policyalpha.PodUnavailableBudget
	s.Get("web", &alpha)
	s.Must(suite.Differs("spelling", " EVICT, ,DELETE", alpha.Annotations[policy.OperationsAnnotation]))

	s.Patch(b, `spec: {protectTotalReplicas: 9, protectOperations: null, ignoredPodSelector: {matchLabels: {spare: "yes"}}}`)
	b = s.counts(account{0, 0, 8, 9})
	s.Must(suite.Differs("annotations", map[string]string{policy.TotalReplicasAnnotation: "9"}, b.Annotations))

	_, err := s.Kubectl("---\n{"+alphaBudget(policy.TotalReplicasAnnotation+`: "4"`, byLabel+`, maxUnavailable: 2`)+"}", "replace", "--filename", "-")
	s.Must(err)
	s.Must(suite.Differs("ignored", b.Spec.IgnoredPodSelector, s.counts(account{0, 0, 2, 4}).Spec.IgnoredPodSelector))
}

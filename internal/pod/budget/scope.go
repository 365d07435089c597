package budget

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/admission/scope"
	"refit.dev/refit/internal/features"
)

const (
	podHook      = "vpod.kb.io"
	evictionHook = "vpodeviction.kb.io"
)

// atStake lets unready and terminating pods, and harmless edits, by without the manager.
var atStake = fmt.Sprintf(`oldObject.metadata.?annotations.orValue({}).exists(key, key in [%q, %q]) &&
!has(oldObject.metadata.deletionTimestamp) &&
oldObject.?status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True") &&
(request.operation == "DELETE" ||
  object.spec.containers != oldObject.spec.containers || object.spec.?initContainers != oldObject.spec.?initContainers ||
  object.spec.?resources != oldObject.spec.?resources || object.spec.?activeDeadlineSeconds != oldObject.spec.?activeDeadlineSeconds ||
  object.metadata.?labels.orValue({}).exists(key, key.startsWith(%[3]q)) && !oldObject.metadata.?labels.orValue({}).exists(key, key.startsWith(%[3]q)))`,
	policy.LinkAnnotation, policy.OlderLinkAnnotation, policy.UnavailableLabelPrefix)

// Hooks are the entries that call the Guard.
func Hooks(gates features.Gates) []scope.Hook {
	pod, eviction := scope.Hook{Name: podHook, Validating: true, Only: atStake}, scope.Hook{Name: evictionHook, Validating: true}
	if gates.Enabled(features.PodUnavailableBudgetDeleteGate) {
		pod.Rules = append(pod.Rules, scope.Rule("pods", admissionv1.Delete))
		eviction.Rules = append(eviction.Rules, scope.Rule("pods/eviction", admissionv1.Create))
	}
	if gates.Enabled(features.PodUnavailableBudgetUpdateGate) {
		pod.Rules = append(pod.Rules, scope.Rule("pods", admissionv1.Update), scope.Rule("pods/resize", admissionv1.Update))
	}
	return []scope.Hook{pod, eviction}
}

// Source makes the link optional: an outage must not keep a guarded application
// from getting pods. An eviction names only its pod, hence the whole namespace.
func Source() scope.Source {
	return scope.SourceOf(&policy.PodUnavailableBudget{}, &policy.PodUnavailableBudgetList{}, func(b *policy.PodUnavailableBudget) []scope.Interest {
		link := scope.Interest{Hook: scope.Optional, Namespace: b.Namespace, Labels: b.Spec.Selector}
		if b.Spec.TargetRef != nil {
			link.Labels, link.OwnerPrefix = nil, b.Spec.TargetRef.Name
		}
		return []scope.Interest{link, {Hook: podHook, Namespace: b.Namespace}, {Hook: evictionHook, Namespace: b.Namespace}}
	})
}

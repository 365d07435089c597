package why

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/budget"
)

func (q *inquiry) budget(ctx context.Context, b *policy.PodUnavailableBudget) []Finding {
	s := b.Status
	if s.UnavailableAllowed > 0 || s.TotalReplicas == 0 {
		return nil
	}
	found := q.finding(b, "BudgetSpent", "%d of %d pods are available and %d must be, so none may go down", s.CurrentAvailable, s.TotalReplicas, s.DesiredAvailable)
	if s.DesiredAvailable >= s.TotalReplicas {
		return []Finding{found.advise("it allows nothing even when all pods are well: raise maxUnavailable, or lower minAvailable", q.command("kubectl edit", b))}
	}
	found.Pods = slices.Concat(slices.Sorted(maps.Keys(s.UnavailablePods)), slices.Sorted(maps.Keys(s.DisruptedPods)))
	var list corev1.PodList
	q.list(ctx, &list, client.InNamespace(b.Namespace))
	var down []*corev1.Pod
	for i := range list.Items {
		if pod := &list.Items[i]; budget.LinkOf(pod) == b.Name && !is.Ready(pod) {
			if down = append(down, pod); !slices.Contains(found.Pods, pod.Name) {
				found.Pods = append(found.Pods, pod.Name)
			}
		}
	}
	return []Finding{found.because(q.pods(ctx, down)...).advise("bring the missing pods back, or loosen the budget", q.command("kubectl edit", b))}
}

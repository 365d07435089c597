package why

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/spread"
	"refit.dev/refit/internal/pod/target"
)

func (q *inquiry) spread(ctx context.Context, s *v1beta1.WorkloadSpread) []Finding {
	return q.steering(ctx, s, s.Status.ObservedGeneration, func(pod *corev1.Pod) bool {
		name, _ := spread.SubsetOf(pod)
		return name == s.Name
	})
}

func (q *inquiry) podState(ctx context.Context, s *v1beta1.PersistentPodState) []Finding {
	return q.steering(ctx, s, s.Status.ObservedGeneration, func(pod *corev1.Pod) bool {
		return pod.Annotations[pub.InjectedPodStateAnnotation] == s.Name
	})
}

// steering gives the controller's reason, and under it what the scheduler says of the steered pods.
func (q *inquiry) steering(ctx context.Context, object client.Object, observed int64, steered func(*corev1.Pod) bool) []Finding {
	findings := q.conditions(object)
	if len(findings) == 0 && observed == 0 {
		return []Finding{q.finding(object, "NotObserved", "no controller has written its status").since(object.GetCreationTimestamp()).because(q.manager(ctx)...)}
	}
	if len(findings) == 0 {
		return q.unobserved(ctx, object)
	}
	var list corev1.PodList
	q.list(ctx, &list, client.InNamespace(object.GetNamespace()), client.MatchingFields{"spec.nodeName": ""})
	var pending []*corev1.Pod
	for i := range list.Items {
		if pod := &list.Items[i]; steered(pod) && target.Unschedulable(pod) {
			pending, findings[0].Pods = append(pending, pod), append(findings[0].Pods, pod.Name)
		}
	}
	findings[0] = findings[0].because(q.pods(ctx, pending)...)
	return slices.Concat(findings, q.unobserved(ctx, object))
}

// steerers tells what narrowed a pod's choice of nodes without showing in its workload's template.
func (q *inquiry) steerers(ctx context.Context, pod *corev1.Pod) (findings []Finding) {
	unvisited := func(blank client.Object, name string) bool {
		return name != "" && q.read(ctx, blank, pod.Namespace, name) && !q.visited.Has(blank.GetUID())
	}
	s, state := &v1beta1.WorkloadSpread{}, &v1beta1.PersistentPodState{}
	if name, subset := spread.SubsetOf(pod); unvisited(s, name) {
		findings = append(findings, q.finding(s, "HeldToSubset", "the pod has the node terms and the patch of subset %q", subset).
			advise("add nodes to the subset, or edit it and delete the pod", q.command("kubectl edit", s)))
	}
	if !unvisited(state, pod.Annotations[pub.InjectedPodStateAnnotation]) || state.Spec.RequiredPersistentTopology == nil {
		return findings
	}
	required := labels.Set{}
	for _, key := range state.Spec.RequiredPersistentTopology.Keys {
		if value, found := pod.Spec.NodeSelector[key]; found {
			required[key] = value
		}
	}
	if len(required) == 0 {
		return findings
	}
	return append(findings, q.finding(state, "HeldToRecord", "the pod must return to a node with %s", required).
		advise("make room there, or remove the key from requiredPersistentTopology and delete the pod", q.command("kubectl edit", state)))
}

package policy

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/refit/v1alpha1"
)

// evictionPause separates evictions on a node. The scheduler knows no NUMA nodes, so a pod's replacement may come straight back.
const evictionPause = 10 * time.Second

type evictor struct {
	client   client.Client
	live     client.Reader
	recorder record.EventRecorder
	// last holds the time of each node's latest attempt.
	last sync.Map
}

// evictRefused evicts at most one pod, and says when to look again.
func (e *evictor) evictRefused(ctx context.Context, node *v1alpha1.NodeTopology) (time.Duration, error) {
	refused := slices.DeleteFunc(slices.Clone(node.Status.Containers), func(c v1alpha1.ContainerAffinity) bool { return !v1alpha1.IsRefusal(c.Reason) })
	if len(refused) == 0 || node.Spec.Settings == nil || node.Spec.Settings.OnRefusal != v1alpha1.EvictOnRefusal || node.Status.ObservedGeneration != node.Generation {
		return 0, nil
	}
	if last, found := e.last.Load(node.Name); found && time.Since(last.(time.Time)) < evictionPause {
		return evictionPause - time.Since(last.(time.Time)), nil
	}
	for _, c := range slices.CompactFunc(refused, func(a, b v1alpha1.ContainerAffinity) bool { return a.Namespace == b.Namespace && a.Pod == b.Pod }) {
		pod := &corev1.Pod{}
		if err := e.live.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: c.Pod}, pod); client.IgnoreNotFound(err) != nil {
			return 0, err
		}
		if !evictable(pod, node.Name) {
			continue
		}
		e.last.Store(node.Name, time.Now())
		eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}}}
		if err := e.client.SubResource("eviction").Create(ctx, pod, eviction); err != nil {
			e.recorder.Eventf(pod, corev1.EventTypeWarning, "AffinityEvictionFailed", "Will try again: %v", err)
			continue
		}
		e.recorder.Eventf(pod, corev1.EventTypeWarning, "AffinityEvicted", "Evicted by AffinityPolicy %s for %s: %s", node.Spec.PolicyName, c.Reason, c.Message)
		break
	}
	return evictionPause, nil
}

// evictable trusts an agent only about its own node, and spares the pods that could run nowhere else.
func evictable(pod *corev1.Pod, node string) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	bound := owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
	return pod.Spec.NodeName == node && pod.DeletionTimestamp == nil && !bound &&
		slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == v1alpha1.CPUsPinned && v1alpha1.IsRefusal(c.Reason) })
}

package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/is"
)

const (
	probeableOnNode = "probe.node"
	// assignDelay makes one write of a burst of pods on a node.
	assignDelay = 50 * time.Millisecond
)

// nodeKeeper keeps a NodePodProbe for each node, and derives its spec.
type nodeKeeper struct {
	view

	client client.Client
	// indexPods waits for the first marker, so that a cluster without any pays nothing for it.
	indexPods func() error
}

func addNodes(mgr ctrl.Manager, cached view, options Options) error {
	k := nodeKeeper{cached, mgr.GetClient(), sync.OnceValue(func() error {
		return mgr.GetFieldIndexer().IndexField(context.Background(), &corev1.Pod{}, probeableOnNode, func(object client.Object) []string {
			if pod, ok := object.(*corev1.Pod); ok && probeable(pod) {
				return []string{pod.Spec.NodeName}
			}
			return nil
		})
	})}
	return ctrl.NewControllerManagedBy(mgr).Named("nodepodprobe-controller").
		Watches(&v1alpha1.NodePodProbe{}, onChange(0, k.nodeProbesChanged)).
		Watches(&corev1.Node{}, onChange(0, k.nodeChanged)).
		Watches(&corev1.Pod{}, onChange(assignDelay, k.podChanged)).
		Watches(&v1alpha1.PodProbeMarker{}, onChange(0, k.markerChanged)).
		WithOptions(options.controller(options.NodeWorkers)).
		Complete(k)
}

func (k nodeKeeper) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	node, errNode := k.node(ctx, request.Name)
	stored, errStored := k.nodeProbes(ctx, request.Name)
	err := errors.Join(errNode, errStored)
	switch {
	case err != nil:
	case node != nil && !is.Virtual(node) && (stored != nil || isReady(node)):
		err = k.keep(ctx, node.Name, stored)
	case stored != nil:
		err = k.retire(ctx, stored)
	}
	return reconcile.Result{}, err
}

// retire also empties the spec, in case someone's finalizer keeps the object
// and, through it, deleted markers.
func (k nodeKeeper) retire(ctx context.Context, stored *v1alpha1.NodePodProbe) error {
	if stored.DeletionTimestamp != nil {
		return k.write(ctx, stored, v1alpha1.NodePodProbeSpec{})
	}
	return client.IgnoreNotFound(k.client.Delete(ctx, stored.DeepCopy(), client.Preconditions{UID: &stored.UID}))
}

func (k nodeKeeper) keep(ctx context.Context, node string, stored *v1alpha1.NodePodProbe) error {
	spec, err := k.derive(ctx, node)
	if err != nil {
		return fmt.Errorf("finding the node's probes: %w", err)
	}
	if stored == nil {
		return client.IgnoreAlreadyExists(k.client.Create(ctx, &v1alpha1.NodePodProbe{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: spec}))
	}
	return k.write(ctx, stored, spec)
}

// write takes no lock, which would conflict with the agent's status. The list is
// replaced whole, and each change to it comes back as an event to be checked.
func (k nodeKeeper) write(ctx context.Context, stored *v1alpha1.NodePodProbe, spec v1alpha1.NodePodProbeSpec) error {
	if equality.Semantic.DeepEqual(stored.Spec, spec) {
		return nil
	}
	name := metav1.ObjectMeta{Name: stored.Name}
	before, after := &v1alpha1.NodePodProbe{ObjectMeta: name, Spec: stored.Spec}, &v1alpha1.NodePodProbe{ObjectMeta: name, Spec: spec}
	return client.IgnoreNotFound(k.client.Patch(ctx, after, client.MergeFrom(before)))
}

func (k nodeKeeper) derive(ctx context.Context, node string) (v1alpha1.NodePodProbeSpec, error) {
	markers, err := k.markers(ctx, "")
	if err != nil || len(markers) == 0 {
		return v1alpha1.NodePodProbeSpec{}, err
	}
	var pods corev1.PodList
	if err = k.indexPods(); err == nil {
		err = k.cache.List(ctx, &pods, client.MatchingFields{probeableOnNode: node}, client.UnsafeDisableDeepCopy)
	}
	spec, noRoom := assign(markers, pods.Items)
	if noRoom > 0 {
		log.FromContext(ctx).Error(nil, "The node has no room for the newest markers' probes; use fewer or shorter ones",
			"leftOut", noRoom, "maxProbes", maxProbesPerNode, "maxBytes", maxBytesPerNode)
	}
	return spec, err
}

func (nodeKeeper) nodeProbesChanged(_ context.Context, before, after *v1alpha1.NodePodProbe) ([]client.ObjectKey, error) {
	if sameSpec(before, after) {
		return nil, nil
	}
	return []client.ObjectKey{{Name: cmp.Or(after, before).Name}}, nil
}

func (nodeKeeper) nodeChanged(_ context.Context, before, after *corev1.Node) ([]client.ObjectKey, error) {
	if before != nil && after != nil && isReady(before) == isReady(after) && is.Virtual(before) == is.Virtual(after) {
		return nil, nil
	}
	return []client.ObjectKey{{Name: cmp.Or(after, before).Name}}, nil
}

func (k nodeKeeper) podChanged(ctx context.Context, before, after *corev1.Pod) ([]client.ObjectKey, error) {
	if sameTarget(before, after) {
		return nil, nil
	}
	var nodes []client.ObjectKey
	for _, pod := range []*corev1.Pod{before, after} {
		markers, err := k.markersOf(ctx, pod)
		if err != nil {
			return nodes, err
		}
		if len(markers) > 0 {
			nodes = append(nodes, client.ObjectKey{Name: pod.Spec.NodeName})
		}
	}
	return nodes, nil
}

func (k nodeKeeper) markerChanged(ctx context.Context, before, after *v1alpha1.PodProbeMarker) ([]client.ObjectKey, error) {
	if sameSpec(before, after) {
		return nil, nil
	}
	m := cmp.Or(after, before)
	nodes, errNodes := k.holders(ctx, m)
	pods, errPods := k.podsOf(ctx, m)
	for _, pod := range pods {
		nodes = append(nodes, client.ObjectKey{Name: pod.Spec.NodeName})
	}
	return nodes, errors.Join(errNodes, errPods)
}

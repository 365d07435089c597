// Package policy is the ImagePolicy controller. It tells each node's agent what to
// watch, and answers its reports with pulls and NodeCleanups.
package policy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/holds"
	"refit.dev/refit/internal/image/store"
)

const workers = 8

// Options configure the controller.
type Options struct {
	Holds    *holds.Source
	Cleanups store.Cleanups
	Images   *store.NodeImages
	// SecretNamespace holds the policies' pull secrets.
	SecretNamespace string
	RateLimiter     func() workqueue.TypedRateLimiter[reconcile.Request]
	Recorder        record.EventRecorder
	Clock           clock.PassiveClock
}

type controller struct {
	Options
	client client.Client
	live   client.Reader
	// edited is when a policy last changed.
	edited atomic.Pointer[time.Time]
}

// Add registers a controller for nodes, and one for the policies' status.
func Add(mgr ctrl.Manager, options Options) error {
	c := &controller{Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader()}
	c.edited.Store(new(time.Now()))
	nodeChanges := builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(*corev1.Node), e.ObjectNew.(*corev1.Node)
		return !maps.Equal(before.Labels, after.Labels) ||
			!slices.EqualFunc(before.Spec.Taints, after.Spec.Taints, func(a, b corev1.Taint) bool { return a.MatchTaint(&b) })
	}})
	byName := &handler.EnqueueRequestForObject{}
	// A cache's list fails only before it has started, and then every object is still to be announced.
	everyNode := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) (requests []reconcile.Request) {
		c.edited.Store(new(time.Now()))
		var nodes corev1.NodeList
		_ = c.client.List(ctx, &nodes, client.UnsafeDisableDeepCopy)
		for i := range nodes.Items {
			requests = append(requests, named(nodes.Items[i].Name))
		}
		return requests
	})
	everyPolicy := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) (requests []reconcile.Request) {
		policies, _ := c.policies(ctx, c.client)
		for i := range policies {
			requests = append(requests, named(policies[i].Name))
		}
		return requests
	})
	itsNode := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, order client.Object) []reconcile.Request {
		if order.GetLabels()[v1alpha1.OriginLabel] != v1alpha1.FromPolicy {
			return nil
		}
		return []reconcile.Request{named(order.(*v1alpha1.NodeCleanup).Spec.NodeName)}
	})
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("nodeimagepolicy-controller").
			Watches(&corev1.Node{}, byName, nodeChanges).Watches(&v1alpha1.NodeImagePolicy{}, byName).Watches(&v1beta1.NodeImage{}, byName).
			Watches(&v1alpha1.ImagePolicy{}, everyNode, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			WatchesRawSource(source.Kind[client.Object](c.Cleanups, &v1alpha1.NodeCleanup{}, itsNode)).
			WithOptions(runtimecontroller.Options{MaxConcurrentReconciles: workers, RateLimiter: c.RateLimiter()}).
			Complete(reconcile.Func(c.serveNode)),
		ctrl.NewControllerManagedBy(mgr).Named("imagepolicy-controller").
			For(&v1alpha1.ImagePolicy{}).
			Watches(&corev1.Node{}, everyPolicy, nodeChanges).Watches(&v1alpha1.NodeImagePolicy{}, everyPolicy).Watches(&v1beta1.NodeImage{}, everyPolicy).
			WithOptions(runtimecontroller.Options{RateLimiter: c.RateLimiter()}).
			Complete(reconcile.Func(c.report)))
}

func named(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}
}

// policies are shared.
func (*controller) policies(ctx context.Context, from client.Reader) ([]v1alpha1.ImagePolicy, error) {
	var list v1alpha1.ImagePolicyList
	err := from.List(ctx, &list, client.UnsafeDisableDeepCopy)
	slices.SortFunc(list.Items, func(a, b v1alpha1.ImagePolicy) int { return strings.Compare(a.Name, b.Name) })
	return list.Items, err
}

// watched returns a shared object, or nil for a node that has none.
func (c *controller) watched(ctx context.Context, node string) (*v1alpha1.NodeImagePolicy, error) {
	found := &v1alpha1.NodeImagePolicy{}
	if err := c.client.Get(ctx, client.ObjectKey{Name: node}, found, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

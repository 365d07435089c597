// Package policy is the AffinityPolicy controller. It hands each node's agent its settings, and evicts where they say so.
package policy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/overtaken"
)

const workers = 4

// Options configure the controller.
type Options struct {
	RateLimiter func() workqueue.TypedRateLimiter[reconcile.Request]
	Recorder    record.EventRecorder
}

type controller struct {
	client  client.Client
	evictor *evictor
}

// Add registers a controller for nodes, and one for the policies' status.
func Add(mgr ctrl.Manager, options Options) error {
	c := &controller{mgr.GetClient(), &evictor{client: mgr.GetClient(), live: mgr.GetAPIReader(), recorder: options.Recorder}}
	relabelled := builder.WithPredicates(predicate.LabelChangedPredicate{})
	edited := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	// A cache's list fails only before it has started, and then every object is still to be announced.
	everyNode := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) (requests []reconcile.Request) {
		var nodes corev1.NodeList
		_ = c.client.List(ctx, &nodes, client.UnsafeDisableDeepCopy)
		for i := range nodes.Items {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&nodes.Items[i])})
		}
		return requests
	})
	// One pass reports on all policies, as each can take nodes from another.
	all := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: "all"}}}
	})
	byName := &handler.EnqueueRequestForObject{}
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("nodetopology-controller").
			Watches(&corev1.Node{}, byName, relabelled).Watches(&v1alpha1.NodeTopology{}, byName).Watches(&v1alpha1.AffinityPolicy{}, everyNode, edited).
			WithOptions(runtimecontroller.Options{MaxConcurrentReconciles: workers, RateLimiter: options.RateLimiter()}).
			Complete(reconcile.Func(c.serveNode)),
		ctrl.NewControllerManagedBy(mgr).Named("affinitypolicy-controller").
			Watches(&corev1.Node{}, all, relabelled).Watches(&v1alpha1.NodeTopology{}, all).Watches(&v1alpha1.AffinityPolicy{}, all).
			WithOptions(runtimecontroller.Options{RateLimiter: options.RateLimiter()}).
			Complete(reconcile.Func(c.report)))
}

// policies are shared, and the oldest is first.
func (c *controller) policies(ctx context.Context) ([]v1alpha1.AffinityPolicy, error) {
	var list v1alpha1.AffinityPolicyList
	err := c.client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	slices.SortFunc(list.Items, func(a, b v1alpha1.AffinityPolicy) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	return list.Items, err
}

func selects(policy *v1alpha1.AffinityPolicy, node *corev1.Node) bool {
	return node.Labels[corev1.LabelOSStable] == policy.Spec.OS && labels.SelectorFromValidatedSet(policy.Spec.NodeSelector).Matches(labels.Set(node.Labels))
}

func specFor(node *corev1.Node, policies []v1alpha1.AffinityPolicy) v1alpha1.NodeTopologySpec {
	for i := range policies {
		if policy := &policies[i]; selects(policy, node) {
			return v1alpha1.NodeTopologySpec{PolicyName: policy.Name, Settings: policy.Spec.AffinitySettings.DeepCopy()}
		}
	}
	return v1alpha1.NodeTopologySpec{}
}

func (c *controller) serveNode(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	node, object := &corev1.Node{}, &v1alpha1.NodeTopology{}
	if err := c.client.Get(ctx, request.NamespacedName, node); err != nil {
		c.evictor.last.Delete(request.Name)
		return reconcile.Result{}, client.IgnoreNotFound(err) // The garbage collector takes its NodeTopology.
	}
	policies, err := c.policies(ctx)
	if err = cmp.Or(err, client.IgnoreNotFound(c.client.Get(ctx, request.NamespacedName, object))); err != nil {
		return reconcile.Result{}, err
	}
	spec, exists := specFor(node, policies), object.UID != ""
	owners := []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}
	current := equality.Semantic.DeepEqual(spec, object.Spec) && slices.Contains(object.OwnerReferences, owners[0])
	object.Name, object.OwnerReferences, object.Spec = node.Name, owners, spec
	switch wanted := spec.Settings != nil || node.Labels[corev1.LabelOSStable] == string(corev1.Windows); {
	case !wanted && exists:
		err = c.client.Delete(ctx, object)
	case !wanted:
	case !exists:
		err = c.client.Create(ctx, object)
	case !current:
		err = c.client.Update(ctx, object)
	default:
		wait, err := c.evictor.evictRefused(ctx, object)
		return reconcile.Result{RequeueAfter: wait}, err
	}
	return reconcile.Result{}, overtaken.Ignore(err)
}

func (c *controller) report(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	var nodes corev1.NodeList
	policies, err := c.policies(ctx)
	if err = cmp.Or(err, c.client.List(ctx, &nodes, client.UnsafeDisableDeepCopy)); err != nil {
		return reconcile.Result{}, err
	}
	slices.SortFunc(nodes.Items, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	var faults []error
	for i := range policies {
		policy := policies[i].DeepCopy()
		policy.Status = v1alpha1.AffinityPolicyStatus{ObservedGeneration: policy.Generation}
		for j := range nodes.Items {
			if node := &nodes.Items[j]; selects(policy, node) {
				policy.Status.Nodes++
				if obstacle := c.obstacle(ctx, node.Name, policy.Name, specFor(node, policies)); obstacle == "" {
					policy.Status.Applied++
				} else if policy.Status.Message == "" {
					policy.Status.Message = "node " + node.Name + ": " + obstacle
				}
			}
		}
		if policy.Status.Nodes == 0 {
			policy.Status.Message = "no " + policy.Spec.OS + " node has the labels of spec.nodeSelector"
		}
		if policy.Status != policies[i].Status {
			faults = append(faults, overtaken.Ignore(c.client.Status().Update(ctx, policy)))
		}
	}
	return reconcile.Result{}, errors.Join(faults...)
}

// obstacle says why a node's agent does not allocate by a policy that selects it.
func (c *controller) obstacle(ctx context.Context, node, policy string, spec v1alpha1.NodeTopologySpec) string {
	var object v1alpha1.NodeTopology
	switch err := c.client.Get(ctx, client.ObjectKey{Name: node}, &object, client.UnsafeDisableDeepCopy); {
	case spec.PolicyName != policy:
		return "it follows the older policy " + spec.PolicyName
	case err != nil || !equality.Semantic.DeepEqual(spec, object.Spec) || object.Status.ObservedGeneration != object.Generation:
		return "waiting for its agent"
	case object.Status.Mode != v1alpha1.AffinityAllocate:
		return cmp.Or(object.Status.Message, "its agent does not allocate")
	}
	return ""
}

package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/overtaken"
)

// visit is one round for one node.
type visit struct {
	*controller
	*alarm.Alarm
	merged
	node *corev1.Node
	// seen is the agent's report on the present spec, or nil.
	seen *v1alpha1.NodeImagePolicyStatus
}

func (c *controller) serveNode(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	node := &corev1.Node{}
	if err := c.client.Get(ctx, request.NamespacedName, node); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	all, err := c.policies(ctx, c.client)
	if err != nil {
		return reconcile.Result{}, err
	}
	v := &visit{controller: c, Alarm: &alarm.Alarm{Now: c.Clock.Now()}, merged: merge(all, node), node: node}
	err = errors.Join(v.instruct(ctx), v.pullMissing(ctx), v.removeUnused(ctx), v.releaseTaint(ctx))
	if err != nil && hasTaint(node, v1alpha1.StartupTaint) {
		// A back-off could grow past the taint's deadline.
		log.FromContext(ctx).Error(err, "Will try again")
		v.In(settling)
		return v.Result(), nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return v.Result(), nil
}

// instruct keeps the node's NodeImagePolicy in step, and takes its report.
func (v *visit) instruct(ctx context.Context) error {
	stored, err := v.watched(ctx, v.node.Name)
	needed := len(v.spec.Keep) > 0 || v.spec.UnusedFor != nil
	switch {
	case err != nil || stored == nil && !needed:
	case stored == nil:
		err = v.client.Create(ctx, &v1alpha1.NodeImagePolicy{Spec: v.spec, ObjectMeta: metav1.ObjectMeta{
			Name: v.node.Name, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: v.node.Name, UID: v.node.UID}},
		}})
	case !needed:
		err = v.client.Delete(ctx, stored)
	case !equality.Semantic.DeepEqual(stored.Spec, v.spec):
		changed := stored.DeepCopy()
		changed.Spec = *v.spec.DeepCopy()
		err = v.client.Update(ctx, changed)
	case answered(stored):
		v.seen = &stored.Status
	}
	return overtaken.Ignore(err)
}

func hasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}

func (v *visit) releaseTaint(ctx context.Context) error {
	if !hasTaint(v.node, v1alpha1.StartupTaint) {
		return nil
	}
	complete := len(v.wanted) == 0 || v.seen != nil && len(v.seen.Missing) == 0
	if !complete && !v.Passed(v.node.CreationTimestamp.Add(v.startupDeadline)) {
		return nil
	}
	released := v.node.DeepCopy()
	released.Spec.Taints = slices.DeleteFunc(released.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == v1alpha1.StartupTaint })
	switch err := v.client.Patch(ctx, released, client.MergeFromWithOptions(v.node, client.MergeFromWithOptimisticLock{})); {
	case apierrors.IsConflict(err):
		v.In(conflictPause) // the change may be one that the watch filters out
	case err != nil:
		return client.IgnoreNotFound(err)
	case complete:
		v.Recorder.Event(v.node, corev1.EventTypeNormal, "ImagesReady", "the node has its images, and loses the taint "+v1alpha1.StartupTaint)
	default:
		v.Recorder.Event(v.node, corev1.EventTypeWarning, "ImagesOverdue",
			fmt.Sprintf("the node loses the taint %s after %s, though images are missing", v1alpha1.StartupTaint, v.startupDeadline))
	}
	return nil
}

package policy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/overtaken"
)

func (c *controller) report(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	stored := &v1alpha1.ImagePolicy{}
	var nodes corev1.NodeList
	if err := c.client.Get(ctx, request.NamespacedName, stored); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := c.client.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, err
	}
	slices.SortFunc(nodes.Items, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	p := read(stored.DeepCopy())
	status := &p.Status
	status.ObservedGeneration, status.Nodes, status.ReadyNodes = p.Generation, 0, 0
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "InForce", Message: "every selected node has its images", ObservedGeneration: p.Generation}
	for i := range nodes.Items {
		node := &nodes.Items[i]
		if !p.selects(node) {
			continue
		}
		reason, cause, err := c.waitOf(ctx, p, node)
		if err != nil {
			return reconcile.Result{}, err
		}
		if status.Nodes++; reason == "" {
			status.ReadyNodes++
		} else if ready.Status == metav1.ConditionTrue {
			ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, reason, "node "+node.Name+": "+cause
		}
	}
	if p.fault != nil {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "Invalid", fmt.Sprintf("%.1000v", p.fault)
	} else if status.Nodes == 0 {
		ready.Message = "no node is selected"
	}
	if meta.SetStatusCondition(&status.Conditions, ready); equality.Semantic.DeepEqual(stored.Status, *status) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, overtaken.Ignore(c.client.Status().Update(ctx, p.ImagePolicy))
}

// waitOf has no reason for a node that follows the policy.
func (c *controller) waitOf(ctx context.Context, p policy, node *corev1.Node) (reason, cause string, _ error) {
	if len(p.keep) == 0 && p.Spec.RemoveUnusedAfter == nil {
		return "", "", nil
	}
	watched, err := c.watched(ctx, node.Name)
	switch {
	case err != nil:
		return "", "", err
	case watched != nil && watched.Status.Message != "":
		return "AgentFailed", watched.Status.Message, nil
	case !answered(watched) || watched.Spec.UnusedFor.Value() < p.Spec.RemoveUnusedAfter.Value() ||
		slices.ContainsFunc(p.keep, func(id task.ID) bool { return !slices.Contains(watched.Spec.Keep, id.String()) }):
		return "WaitingForAgent", "its agent has not reported yet", nil
	}
	first := slices.IndexFunc(p.keep, func(id task.ID) bool { return slices.Contains(watched.Status.Missing, id.String()) })
	if first < 0 {
		return "", "", nil
	}
	id := p.keep[first]
	cause = id.String() + " is missing"
	image, err := c.Images.Get(ctx, node.Name)
	switch {
	case hasTaint(node, corev1.TaintNodeDiskPressure):
		return "DiskPressure", cause + ", and nothing is pulled under disk pressure", err
	case image == nil:
	case !hasRoom(image, id):
		return "PullFailed", fmt.Sprintf("%s, and the NodeImage is full with %d repositories", cause, task.MaxRepositories), nil
	case id.Entry(&image.Status) != nil && id.Entry(&image.Status).Message != "":
		return "PullFailed", cause + ": " + id.Entry(&image.Status).Message, nil
	}
	return "Pulling", cause, err
}

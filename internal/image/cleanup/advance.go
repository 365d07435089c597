package cleanup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/overtaken"
)

const namedFailures = 10

// advance takes a job as far as it can go, and leaves its stored state in it.
func (r round) advance(ctx context.Context, job *eraserv1.ImageJob, origin string, images []string) error {
	if job.Status.Phase == "" {
		return r.dispatch(ctx, job, origin, images)
	}
	if finished(job) {
		return nil
	}
	orders, err := r.Cache.OfJob(ctx, job.Name)
	if err != nil || slices.ContainsFunc(orders, unfinished) {
		return err
	}
	if len(orders) < job.Status.Desired {
		var stored v1alpha1.NodeCleanupList
		if err := r.live.List(ctx, &stored, client.MatchingLabels{v1alpha1.JobLabel: job.Name}); err != nil || slices.ContainsFunc(stored.Items, unfinished) {
			return err
		}
		orders = stored.Items
	}
	ended := job.DeepCopy()
	ended.Status = conclude(job.Status.Desired, orders, r.settings.SuccessRatio)
	delay := r.settings.DelayOnSuccess
	if ended.Status.Phase == eraserv1.JobFailed {
		delay = r.settings.DelayOnFailure
	}
	ended.Status.CompletionTime, ended.Status.DeleteAfter = new(metav1.NewTime(r.Now)), new(metav1.NewTime(r.Now.Add(delay)))
	if err := r.client.Status().Update(ctx, ended); err != nil {
		return overtaken.Ignore(err)
	}
	*job = *ended
	if job.Status.Failed > 0 {
		r.Recorder.Event(job, corev1.EventTypeWarning, "NodesFailed", job.Status.Message)
	}
	r.metrics.count(job, orders, r.settings.OTLPEndpoint)
	return nil
}

func unfinished(order v1alpha1.NodeCleanup) bool { return !order.Status.Phase.Finished() }

// dispatch can be repeated. A node whose request cannot be written holds up no other, and in the end counts as failed.
func (r round) dispatch(ctx context.Context, job *eraserv1.ImageJob, origin string, images []string) error {
	var nodes corev1.NodeList
	written, err := r.Cache.OfJob(ctx, job.Name)
	if err = cmp.Or(err, r.client.List(ctx, &nodes, client.UnsafeDisableDeepCopy)); err != nil {
		return err
	}
	served := sets.New[string]()
	for _, order := range written {
		served.Insert(order.Spec.NodeName)
	}
	var writes errgroup.Group
	writes.SetLimit(workers)
	status := eraserv1.ImageJobStatus{Phase: eraserv1.JobRunning, Desired: len(nodes.Items)}
	for i := range nodes.Items {
		node := &nodes.Items[i]
		order := v1alpha1.NewNodeCleanup(node, origin, v1alpha1.NodeCleanupSpec{Images: slices.Clone(images), Scan: termsOf(job).Scan})
		order.Name, order.Labels[v1alpha1.JobLabel] = job.Name+"-"+v1alpha1.NodeLabelValue(node.Name), job.Name
		if skips(r.settings, order, node) != "" {
			status.Skipped++
		}
		if !served.Has(node.Name) {
			writes.Go(func() error { return client.IgnoreAlreadyExists(r.client.Create(ctx, order)) })
		}
	}
	if err := writes.Wait(); err != nil && !r.Passed(job.CreationTimestamp.Add(r.settings.NodeTimeout)) {
		r.Recorder.Event(job, corev1.EventTypeWarning, "CleanupWaiting", fmt.Sprint("cannot write a NodeCleanup: ", err))
		return err
	}
	job.Status = status
	return overtaken.Ignore(r.client.Status().Update(ctx, job))
}

// conclude counts a node without a record as failed.
func conclude(desired int, orders []v1alpha1.NodeCleanup, successRatio float64) eraserv1.ImageJobStatus {
	status := eraserv1.ImageJobStatus{Phase: eraserv1.JobCompleted, Desired: max(desired, len(orders))}
	var causes []string
	for _, order := range orders {
		switch order.Status.Phase {
		case v1alpha1.CleanupSucceeded:
			status.Succeeded++
		case v1alpha1.CleanupSkipped:
			status.Skipped++
		default:
			causes = append(causes, fmt.Sprintf("node %s: %.300s", order.Spec.NodeName, order.Status.Message))
		}
	}
	slices.Sort(causes)
	if more := len(causes) - namedFailures; more > 0 {
		causes = append(causes[:namedFailures], fmt.Sprintf("and %d more", more))
	}
	if lost := desired - len(orders); lost > 0 {
		causes = append(causes, fmt.Sprintf("%d nodes have no NodeCleanup: it or the node was deleted, or it could not be written", lost))
	}
	status.Failed, status.Message = status.Desired-status.Succeeded-status.Skipped, strings.Join(causes, "; ")
	if status.Failed > 0 && float64(status.Succeeded+status.Skipped)/float64(status.Desired) < successRatio {
		status.Phase = eraserv1.JobFailed
	}
	return status
}

package cleanup

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/image/holds"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/overtaken"
)

// keptRecords is how many finished NodeCleanups a node keeps from each origin.
const keptRecords = 3

// briefingPeriod catches the changes that no watch tells of: revisions, pods and labels.
const briefingPeriod = 10 * time.Second

type orders struct{ *shared }

// turn is one look at an unfinished NodeCleanup. It changes the status in order.
type turn struct {
	round
	order *v1alpha1.NodeCleanup
	// readAt is when order was read. All that is told to its agent is read later.
	readAt time.Time
	node   *corev1.Node
	// job is nil for a NodeCleanup that belongs to none.
	job *eraserv1.ImageJob
}

func (o orders) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached, stored := &v1alpha1.NodeCleanup{}, &v1alpha1.NodeCleanup{}
	if err := o.Cache.Get(ctx, request.NamespacedName, cached); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if !unfinished(*cached) {
		return reconcile.Result{}, o.prune(ctx, cached)
	}
	if err := o.live.Get(ctx, request.NamespacedName, stored); err != nil || !unfinished(*stored) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	t := &turn{round: round{shared: o.shared, Alarm: &alarm.Alarm{Now: o.Clock.Now()}}, order: stored.DeepCopy(), readAt: time.Now()}
	if err := t.decide(ctx); err != nil {
		log.FromContext(ctx).Error(err, "Will try again", "after", retryPeriod)
		t.In(retryPeriod)
		t.stall(err)
	}
	if equality.Semantic.DeepEqual(stored.Status, t.order.Status) {
		return t.Result(), nil
	}
	if err := o.client.Status().Update(ctx, t.order); err != nil {
		return reconcile.Result{}, overtaken.Ignore(err)
	}
	if status := t.order.Status; status.Phase == v1alpha1.CleanupFailed {
		o.Recorder.Event(t.order, corev1.EventTypeWarning, "CleanupFailed", status.Message)
		t.stopScanner(ctx)
	}
	return t.Result(), nil
}

func (t *turn) decide(ctx context.Context) (err error) {
	order, status := t.order, &t.order.Status
	if t.settings, err = t.Holds.Settings(ctx, t.readAt); err != nil {
		return err
	}
	if gone, err := t.gather(ctx); err != nil || gone != "" {
		if err == nil {
			t.end(v1alpha1.CleanupFailed, gone)
		}
		return err
	}
	skipped := skips(t.settings, order, t.node)
	switch label := v1alpha1.NodeLabelValue(t.node.Name); {
	case order.Labels[v1alpha1.NodeLabel] != label:
		t.end(v1alpha1.CleanupFailed, fmt.Sprintf("the agent finds a NodeCleanup only by the label %s=%s", v1alpha1.NodeLabel, label))
	case t.settings.Unusable != nil:
		t.end(v1alpha1.CleanupFailed, t.settings.Unusable.Error())
	case skipped != "":
		t.end(v1alpha1.CleanupSkipped, skipped)
	case status.Phase == v1alpha1.CleanupScanning:
		return t.scan(ctx)
	case t.Passed(t.deadline()):
		t.end(v1alpha1.CleanupFailed, t.overdue())
	case status.Phase == v1alpha1.CleanupPreparing, status.Phase == v1alpha1.CleanupRunning:
		briefing, err := t.Holds.Brief(ctx, t.node, t.readAt)
		if err != nil {
			return err
		}
		status.Phase, status.Message, status.Briefing = v1alpha1.CleanupRunning, "the agent is at work", briefing
		t.In(briefingPeriod)
	}
	return nil
}

// gather says which of the node and the job is gone.
func (t *turn) gather(ctx context.Context) (gone string, _ error) {
	t.node = &corev1.Node{}
	if err := t.live.Get(ctx, client.ObjectKey{Name: t.order.Spec.NodeName}, t.node); err != nil {
		return "the node does not exist", client.IgnoreNotFound(err)
	}
	name := t.order.Labels[v1alpha1.JobLabel]
	if name == "" {
		return "", nil
	}
	t.job = &eraserv1.ImageJob{}
	err := t.client.Get(ctx, client.ObjectKey{Name: name}, t.job)
	if apierrors.IsNotFound(err) {
		err = t.live.Get(ctx, client.ObjectKey{Name: name}, t.job)
	}
	if err != nil {
		return "the ImageJob was deleted", client.IgnoreNotFound(err)
	}
	return "", nil
}

// skips lets a request that only reports pass the filter.
func skips(settings *holds.Settings, order *v1alpha1.NodeCleanup, node *corev1.Node) string {
	if is.Virtual(node) {
		return "a virtual kubelet has no agent"
	}
	if len(order.Spec.Images) == 0 && order.Labels[v1alpha1.JobLabel] == "" {
		return ""
	}
	return settings.Filter.Skips(node.Labels)
}

// stall ends a run whose agent acts on a briefing that cannot be renewed. Another waits until its deadline.
func (t *turn) stall(cause error) {
	status := &t.order.Status
	if errors.Is(cause, holds.ErrUnusable) || apierrors.IsInvalid(cause) || status.Phase == v1alpha1.CleanupRunning || t.settings != nil && t.Passed(t.deadline()) {
		t.end(v1alpha1.CleanupFailed, cause.Error())
	} else {
		status.Message = clip("waiting for the API server: " + cause.Error())
	}
}

func (t *turn) deadline() time.Time {
	switch scan := t.order.Status.Scan; {
	case scan != nil && scan.AnswerTime != nil:
		return scan.AnswerTime.Add(t.settings.NodeTimeout)
	case scan != nil && scan.Deadline != nil:
		return scan.Deadline.Time
	default:
		return t.order.CreationTimestamp.Add(t.settings.NodeTimeout)
	}
}

func (t *turn) overdue() string {
	cause := fmt.Sprintf("the node's agent did not finish within %s", t.settings.NodeTimeout)
	if t.order.Status.Phase == v1alpha1.CleanupPending {
		cause = fmt.Sprintf("the node's agent did not start the work within %s", t.settings.NodeTimeout)
	}
	for _, condition := range t.node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			cause += "; the node is not Ready"
		}
	}
	return cause
}

// end drops the offer, which is all that the report can hold before the agent's last word.
func (t *turn) end(phase v1alpha1.CleanupPhase, message string) {
	status := &t.order.Status
	*status = v1alpha1.NodeCleanupStatus{Phase: phase, Message: clip(message), CompletionTime: new(metav1.NewTime(t.Now)), Scan: status.Scan}
	if status.Scan != nil {
		status.Scan.Condemned = nil
	}
}

func clip(text string) string { return brief.Cut(text, 1024) }

func (o orders) prune(ctx context.Context, ended *v1alpha1.NodeCleanup) error {
	all, err := o.Cache.OnNode(ctx, ended.Spec.NodeName, ended.Labels[v1alpha1.OriginLabel])
	records := 0
	for _, order := range all {
		if unfinished(order) {
			continue
		}
		if records++; records > keptRecords {
			err = errors.Join(err, overtaken.Ignore(o.client.Delete(ctx, &order, client.Preconditions{UID: &order.UID})))
		}
	}
	return err
}

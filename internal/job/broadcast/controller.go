// Package broadcast runs BroadcastJobs: one pod to completion on every node that fits.
package broadcast

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/roster"
)

const (
	kind = "BroadcastJob"
	// watchPatience is how long the watch may owe a job one of its own writes
	// before its pods are read from the API server instead.
	watchPatience = 5 * time.Second
	// Progress alone is written at most once per this much time for each node,
	// and at least every maxReportInterval.
	reportIntervalPerNode = time.Millisecond
	maxReportInterval     = time.Second
)

type controller struct {
	job.Options
	client       client.Client
	live         client.Reader
	executor     *executor.Executor
	viaScheduler bool
	memories     job.Memories[memory]
}

type memory struct {
	// template and fault belong to this generation.
	generation int64
	template   *podtemplate.Template
	fault      error

	retries executor.Retries
	// trusted says that the roster has missed no write.
	trusted                 bool
	refreshedAt, reportedAt time.Time
	standing                job.Standing
}

type round struct {
	*controller
	*memory
	job  *v1beta1.BroadcastJob
	wake *alarm.Alarm
}

// Add registers the controller. Without viaScheduler, pods are created bound.
func Add(mgr ctrl.Manager, options job.Options, budgets executor.Budgets, viaScheduler bool) error {
	pods := roster.New[*corev1.Pod](kind)
	return ctrl.NewControllerManagedBy(mgr).Named("broadcastjob-controller").For(&v1beta1.BroadcastJob{}).WithOptions(options.Controller()).
		WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.Pod{}, pods.Handler(matters, nil))).
		WatchesRawSource(nodefit.Watch(mgr.GetCache(), func() client.ObjectList { return &v1beta1.BroadcastJobList{} }, func() {})).
		Complete(&controller{
			Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), viaScheduler: viaScheduler,
			executor: &executor.Executor{Client: mgr.GetClient(), Pods: pods, Clock: options.Clock, Budgets: budgets},
		})
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	r := &round{controller: c, job: &v1beta1.BroadcastJob{}, wake: &alarm.Alarm{Now: c.Clock.Now()}}
	if err := c.client.Get(ctx, request.NamespacedName, r.job); apierrors.IsNotFound(err) {
		c.executor.Pods.Forget(c.memories.Forget(request.NamespacedName))
		return reconcile.Result{}, nil
	} else if err != nil || r.job.DeletionTimestamp != nil {
		return reconcile.Result{}, err
	}
	r.memory = c.memories.Recall(r.job)
	return c.Conclude(request, r.wake, r.run(ctx))
}

func (r *round) run(ctx context.Context) error {
	if isFinished(r.job) {
		if err := job.Expire(ctx, r.client, r.job, r.job.Status.CompletionTime, r.job.Spec.CompletionPolicy.TTLSecondsAfterFinished, r.wake); err != nil {
			return err
		}
		if r.job.Status.Phase == pub.BroadcastCompleted || !slices.ContainsFunc(r.executor.Pods.List(r.job.UID), is.Active) {
			return nil
		}
	}
	d, err := r.decideOnEvidence(ctx)
	if err != nil {
		return err
	}
	result := r.executor.Run(ctx, r, &d.plan, &r.retries)
	r.trusted = r.trusted && !result.Doubt
	refusal := r.announce(result)
	if result.Changed { // the status counts real pods
		if d, err = r.decide(ctx); err != nil {
			return err
		}
	}
	if !d.plan.Idle() {
		r.wake.In(max(result.RetryAt.Sub(r.wake.Now), time.Nanosecond))
		if result.Changed {
			r.wake.In(time.Nanosecond)
		}
	}
	if refusal.Reason != "" && d.status.Phase == pub.BroadcastRunning {
		// From the stored conditions, so that a lasting refusal keeps its times.
		d.status.Conditions = r.job.Status.DeepCopy().Conditions
		job.Set(&d.status.Conditions, pub.JobWaiting, refusal, r.wake.Now)
	}
	r.watchIsOverdue()
	return r.report(ctx, d)
}

// decideOnEvidence checks with the API server before it acts: always the job,
// and the pods if a write may be missing, such as the previous leader's last.
func (r *round) decideOnEvidence(ctx context.Context) (*decision, error) {
	overdue := r.watchIsOverdue()
	d, err := r.decide(ctx)
	if err != nil || d.plan.Idle() && d.ending.Reason == "" && !overdue {
		return d, err
	}
	if err := job.Reread(ctx, r.live, r.job); err != nil {
		return nil, err
	}
	if !r.trusted || overdue {
		if err := r.executor.Pods.Refresh(ctx, r.live, r.job, &corev1.PodList{}, podLabels(r.job).AsSelector(), r.Clock.Now()); err != nil {
			return nil, fmt.Errorf("reading the job's pods: %w", err)
		}
		r.trusted, r.refreshedAt = true, r.Clock.Now()
	} else if r.job.Generation == r.generation && equality.Semantic.DeepEqual(d.before, &r.job.Status) {
		return d, nil
	}
	return r.decide(ctx)
}

// watchIsOverdue sets the alarm for when it will be.
func (r *round) watchIsOverdue() bool {
	since := r.executor.Pods.BehindSince(r.job.UID, r.wake.Now)
	return !since.IsZero() && r.wake.Passed(since.Add(watchPatience)) && r.wake.Passed(r.refreshedAt.Add(watchPatience))
}

func (r *round) decide(ctx context.Context) (*decision, error) {
	if r.generation != r.job.Generation {
		r.generation = r.job.Generation
		r.template, r.fault = podtemplate.Parse(r.job.Spec.Template)
		r.retries.Reset()
	}
	var nodes corev1.NodeList
	if err := r.client.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	s := snapshot{job: r.job, fault: r.fault, nodes: nodes.Items, pods: r.executor.Pods.List(r.job.UID)}
	if r.template != nil {
		s.template = &r.template.Spec
	}
	return decide(s, r.wake), nil
}

// announce records the writes, and returns the first that failed.
func (r *round) announce(result executor.Result) (refusal job.Note) {
	for _, outcome := range result.Outcomes {
		creates := outcome.Action == rollout.CreatePod
		switch {
		case outcome.Err == nil && creates:
			r.Recorder.Event(r.job, corev1.EventTypeNormal, "SuccessfulCreate", "Created pod: "+outcome.Created)
		case outcome.Err == nil:
			r.Recorder.Event(r.job, corev1.EventTypeNormal, "SuccessfulDelete", "Delete pod: "+outcome.PodName())
		case outcome.Repeated:
		case creates:
			r.Recorder.Event(r.job, corev1.EventTypeWarning, "FailedCreate", outcome.Err.Error())
		default:
			r.Recorder.Event(r.job, corev1.EventTypeWarning, "FailedDelete", outcome.Err.Error())
		}
		if outcome.Err != nil && refusal.Reason == "" {
			refusal = job.Notef(job.WriteRefused, "a write failed and will be tried again (%v)", outcome.Err)
		}
	}
	return refusal
}

// report records a transition only once its status is stored, and so only once.
func (r *round) report(ctx context.Context, d *decision) error {
	r.standing.Announce(r.Recorder, r.job, d.warnings)
	was, is := d.before, d.status
	if equality.Semantic.DeepEqual(was, is) {
		return nil
	}
	waited, waits := job.Waiting(was.Conditions), job.Waiting(is.Conditions)
	interval := min(time.Duration(d.desired)*reportIntervalPerNode, maxReportInterval)
	if was.Phase == is.Phase && waited.Reason == waits.Reason && !r.wake.Passed(r.reportedAt.Add(interval)) {
		return nil
	}
	if err := job.WriteStatus(ctx, r.client, r.job, is); err != nil {
		return err
	}
	r.reportedAt = r.Clock.Now()
	if was.Phase == pub.BroadcastPaused && is.Phase != pub.BroadcastPaused {
		r.Recorder.Event(r.job, corev1.EventTypeNormal, "Continue", "continue to process job")
	}
	switch {
	case waits.Reason == pausedByFailure && waited.Reason != pausedByFailure:
		r.Recorder.Event(r.job, corev1.EventTypeWarning, "Paused", waits.Message)
	case d.ending.Reason == "":
	case is.Phase == pub.BroadcastCompleted:
		r.Recorder.Event(r.job, corev1.EventTypeNormal, d.ending.Reason, d.ending.Message)
	default:
		r.Recorder.Event(r.job, corev1.EventTypeWarning, d.ending.Reason, d.ending.Message)
	}
	return nil
}

// Package cron runs AdvancedCronJobs, with one reconciler for all kinds of template.
package cron

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/internal/overtaken"
	"refit.dev/refit/internal/roster"
)

const (
	kind       = "AdvancedCronJob"
	ownerIndex = "refit.dev/cron"
	// A failed write is tried again after as long as the run is late, within these.
	firstRetry, lastRetry = time.Second, 30 * time.Second
)

type controller struct {
	job.Options
	client client.Client
	live   client.Reader
	// kinds are those that are watched.
	kinds []*childKind
}

type round struct {
	*controller
	cron     *v1beta1.AdvancedCronJob
	kind     *childKind
	children []child
	wake     *alarm.Alarm
}

// Add registers the controller. Without pulls it leaves image templates waiting.
func Add(mgr ctrl.Manager, options job.Options, pulls bool) error {
	c := &controller{Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), kinds: []*childKind{jobs, broadcastJobs}}
	if pulls {
		c.kinds = append(c.kinds, pullJobs)
	}
	builder := ctrl.NewControllerManagedBy(mgr).Named("advancedcronjob-controller").For(&v1beta1.AdvancedCronJob{}).WithOptions(options.Controller())
	for _, k := range c.kinds {
		if err := mgr.GetFieldIndexer().IndexField(context.Background(), k.new(), ownerIndex, ownerOf); err != nil {
			return fmt.Errorf("indexing %ss: %w", k.Kind, err)
		}
		builder = builder.Owns(k.new())
	}
	return builder.Complete(c)
}

func ownerOf(object client.Object) []string {
	if owner := roster.ControllerOf(object, kind); owner != nil {
		return []string{string(owner.UID)}
	}
	return nil
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	r := &round{controller: c, cron: &v1beta1.AdvancedCronJob{}, wake: &alarm.Alarm{Now: c.Clock.Now()}}
	if err := c.client.Get(ctx, request.NamespacedName, r.cron); err != nil || r.cron.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return c.Conclude(request, r.wake, r.run(ctx))
}

func (r *round) run(ctx context.Context) error {
	d, err := r.decide(ctx)
	if err == nil && (!d.due.IsZero() || len(d.expired) > 0) {
		if err = job.Reread(ctx, r.live, r.cron); err == nil {
			d, err = r.decide(ctx)
		}
	}
	if err != nil {
		return err
	}
	if !d.due.IsZero() {
		if d, err = r.start(ctx, d); err != nil {
			return err
		}
	}
	// A job goes only once its time is on record.
	if err := r.report(ctx, d); err != nil {
		return err
	}
	if err := r.remove(ctx, d.expired); err != nil {
		r.Recorder.Event(r.cron, corev1.EventTypeWarning, "FailedDelete", brief.Cause(err))
		r.wake.In(lastRetry)
	}
	return nil
}

func (r *round) decide(ctx context.Context) (*decision, error) {
	r.kind = kindOf(r.cron)
	if slices.Contains(r.kinds, r.kind) {
		if err := r.gather(ctx); err != nil {
			return nil, fmt.Errorf("reading the cron's jobs: %w", err)
		}
		d := decide(r.cron, r.children, r.wake)
		d.status.Type = r.kind.Kind
		return d, nil
	}
	d := &decision{status: r.cron.Status.DeepCopy(), waiting: job.Notef(job.InvalidSpec, "spec.template has no template; add one")}
	if d.status.NextScheduleTime = nil; r.kind != nil {
		d.status.Type = r.kind.Kind
		d.waiting = job.Notef(gateOff, "feature-gate ImagePullJobGate is not enabled; add ImagePullJobGate=true to the manager's feature gates")
	}
	return d, nil
}

func (r *round) gather(ctx context.Context) error {
	list := r.kind.newList()
	err := r.client.List(ctx, list, client.InNamespace(r.cron.Namespace), client.MatchingFields{ownerIndex: string(r.cron.UID)}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	r.children = nil
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok {
			r.children = append(r.children, r.kind.observe(object))
		}
		return nil
	})
	// The cache may lack the job that was created last.
	for _, known := range r.cron.Status.Active {
		if !slices.ContainsFunc(r.children, func(c child) bool { return c.Name == known.Name }) {
			_, failure := r.lookUp(ctx, known.Name)
			err = errors.Join(err, failure)
		}
	}
	return err
}

// lookUp adds a job to the children if the API server has it and it is the cron's.
func (r *round) lookUp(ctx context.Context, name string) (bool, error) {
	if name == "" {
		return false, nil
	}
	object := r.kind.new()
	err := r.live.Get(ctx, client.ObjectKey{Namespace: r.cron.Namespace, Name: name}, object)
	if err != nil || !metav1.IsControlledBy(object, r.cron) {
		return false, client.IgnoreNotFound(err)
	}
	r.children = append(r.children, r.kind.observe(object))
	return true, nil
}

// start runs the time that is due, and decides again with the new job in view.
func (r *round) start(ctx context.Context, d *decision) (*decision, error) {
	name := childName(r.cron, d.due)
	object, err := r.kind.build(r.cron, d.due)
	if err == nil {
		err = r.remove(ctx, d.replaced)
	}
	if err == nil {
		r.children = slices.DeleteFunc(r.children, func(c child) bool { return slices.Contains(d.replaced, c) })
		err = r.client.Create(ctx, object)
	}
	switch {
	case err == nil:
		r.children = append(r.children, child{ObjectReference: r.kind.reference(object), started: object.GetCreationTimestamp().Time})
		r.Recorder.Eventf(r.cron, corev1.EventTypeNormal, "SuccessfulCreate", "Created %s %s", r.kind.Kind, name)
	case apierrors.IsAlreadyExists(err):
		if own, err := r.lookUp(ctx, name); err != nil {
			return nil, fmt.Errorf("reading job %s: %w", name, err)
		} else if !own {
			r.Recorder.Eventf(r.cron, corev1.EventTypeWarning, "UnexpectedJob", "%s %s is not this cron's, and stands in for its run", r.kind.Kind, name)
		}
	default:
		d.waiting = job.Notef(creationFails, "starting %s %s failed, and will be tried again: %s", r.kind.Kind, name, brief.Cause(err))
		r.wake.In(min(max(r.wake.Now.Sub(d.due), firstRetry), lastRetry))
		return d, nil
	}
	if d.manyMissed {
		r.Recorder.Eventf(r.cron, corev1.EventTypeWarning, "TooManyMissedTimes", "too many missed start times (more than %d); only the latest runs", manyMisses)
	}
	// The time must go on record even if the cron was edited meanwhile.
	r.cron.ResourceVersion = ""
	started := r.cron.DeepCopy()
	started.Status.Type, started.Status.LastScheduleTime = r.kind.Kind, job.Stamp(d.due)
	return decide(started, r.children, r.wake), nil
}

func (r *round) remove(ctx context.Context, children []child) error {
	for _, c := range children {
		object := r.kind.new()
		object.SetNamespace(c.Namespace)
		object.SetName(c.Name)
		err := r.client.Delete(ctx, object, client.Preconditions{UID: &c.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		if overtaken.Ignore(err) != nil {
			return fmt.Errorf("deleting %s %s: %w", c.Kind, c.Name, err)
		}
	}
	return nil
}

func (r *round) report(ctx context.Context, d *decision) error {
	job.Set(&d.status.Conditions, pub.JobWaiting, d.waiting, r.wake.Now)
	if equality.Semantic.DeepEqual(&r.cron.Status, d.status) {
		return nil
	}
	waited := job.Waiting(r.cron.Status.Conditions)
	if err := job.WriteStatus(ctx, r.client, r.cron, d.status); err != nil {
		return err
	}
	if d.waiting != waited && !slices.Contains([]string{"", job.Paused, jobActive}, d.waiting.Reason) {
		r.Recorder.Event(r.cron, corev1.EventTypeWarning, d.waiting.Reason, d.waiting.Message)
	}
	return nil
}

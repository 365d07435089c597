package cleanup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/holds"
	"refit.dev/refit/internal/overtaken"
)

// termsAnnotation marks the jobs that a manager of Refit made, and holds their terms as JSON.
const termsAnnotation, termsFormat = "refit.dev/cleanup", 1

// retryPeriod stands in for a back-off, which could grow past a deadline.
const retryPeriod = 2 * time.Second

// terms is what is fixed when a job starts.
type terms struct {
	Format     int   `json:"format"`
	Generation int64 `json:"listGeneration,omitempty"`
	Scan       bool  `json:"scan,omitempty"`
}

// termsOf has format 0 for someone else's job.
func termsOf(job *eraserv1.ImageJob) terms {
	var t terms
	if json.Unmarshal([]byte(job.Annotations[termsAnnotation]), &t) != nil {
		return terms{}
	}
	return t
}

func finished(job *eraserv1.ImageJob) bool { return job.Status.CompletionTime != nil }

type jobs struct{ *shared }

// round is one look at all jobs. Whatever could start a run is read from the API
// server, so that neither a lagging cache nor a restart starts one twice.
type round struct {
	*shared
	*alarm.Alarm
	settings *holds.Settings
}

func (j jobs) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	settings, err := j.Holds.Settings(ctx, time.Now())
	if err != nil {
		return reconcile.Result{}, err
	}
	j.metrics.noteConfig(settings.Fault)
	var all eraserv1.ImageJobList
	if err := j.live.List(ctx, &all); err != nil {
		return reconcile.Result{}, err
	}
	byOwner := map[string][]*eraserv1.ImageJob{}
	for i := range all.Items {
		job := &all.Items[i]
		if termsOf(job).Format == termsFormat && job.DeletionTimestamp == nil {
			byOwner[job.Labels[eraserv1.OwnerLabel]] = append(byOwner[job.Labels[eraserv1.OwnerLabel]], job)
		}
	}
	r := round{j.shared, &alarm.Alarm{Now: j.Clock.Now()}, settings}
	if err := errors.Join(r.serveList(ctx, byOwner[eraserv1.ManualOwner]), r.serveSchedule(ctx, byOwner[eraserv1.ScheduledOwner])); err != nil {
		log.FromContext(ctx).Error(err, "Will try again", "after", retryPeriod)
		r.In(retryPeriod)
	}
	return r.Result(), nil
}

func (r round) serveList(ctx context.Context, jobs []*eraserv1.ImageJob) error {
	list := &eraserv1.ImageList{}
	if err := r.live.Get(ctx, client.ObjectKey{Name: eraserv1.ListName}, list); client.IgnoreNotFound(err) != nil {
		return err
	}
	gone := list.UID == "" || list.DeletionTimestamp != nil
	for _, job := range jobs {
		if gone || !metav1.IsControlledBy(job, list) {
			return r.delete(ctx, job)
		}
		if err := r.advance(ctx, job, v1alpha1.FromImageList, list.Spec.Images); err != nil || !finished(job) {
			return err
		}
		if t := termsOf(job); t.Generation > list.Status.ObservedGeneration {
			list.Status = eraserv1.ImageListStatus{
				Timestamp: job.Status.CompletionTime, ObservedGeneration: t.Generation, Job: job.Name,
				Success: int64(job.Status.Succeeded), Failed: int64(job.Status.Failed), Skipped: int64(job.Status.Skipped),
			}
			if err := r.client.Status().Update(ctx, list); err != nil {
				return overtaken.Ignore(err)
			}
		}
	}
	if gone {
		return nil
	}
	// Eraser has run this list. Running it again could come before its exclusions have been moved.
	if list.Status.Timestamp != nil && list.Status.ObservedGeneration == 0 {
		list.Status.ObservedGeneration = list.Generation
		return overtaken.Ignore(r.client.Status().Update(ctx, list))
	}
	due := list.Generation > list.Status.ObservedGeneration
	if obstacle := r.obstacleTo(list); due && obstacle != nil {
		r.Recorder.Event(list, corev1.EventTypeWarning, "CleanupWaiting", obstacle.Error())
		due = false
	}
	if err := r.clear(ctx, jobs, due); err != nil || !due {
		return err
	}
	job, err := r.start(ctx, eraserv1.ManualOwner, terms{Generation: list.Generation},
		metav1.OwnerReference{APIVersion: eraserv1.GroupVersion.String(), Kind: "ImageList", Name: list.Name, UID: list.UID, Controller: new(true)})
	if err != nil {
		return err
	}
	return r.advance(ctx, job, v1alpha1.FromImageList, list.Spec.Images)
}

func (r round) obstacleTo(list *eraserv1.ImageList) error {
	if text, _ := json.Marshal(list.Spec); len(text) > holds.MaxBytes { // API types always encode
		return fmt.Errorf("spec.images takes more than %d KiB; remove the images in several edits", holds.MaxBytes>>10)
	}
	return r.settings.Unusable
}

// clear deletes finished jobs when their time has come, or when the next is about to start.
func (r round) clear(ctx context.Context, jobs []*eraserv1.ImageJob, makeRoom bool) error {
	for _, job := range jobs {
		if makeRoom || job.Status.DeleteAfter == nil || r.Passed(job.Status.DeleteAfter.Time) {
			if err := r.delete(ctx, job); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r round) delete(ctx context.Context, job *eraserv1.ImageJob) error {
	return overtaken.Ignore(r.client.Delete(ctx, job, client.Preconditions{UID: &job.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

func (r round) start(ctx context.Context, owner string, t terms, owners ...metav1.OwnerReference) (*eraserv1.ImageJob, error) {
	t.Format = termsFormat
	text, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	job := &eraserv1.ImageJob{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "imagejob-", OwnerReferences: owners,
		Labels: map[string]string{eraserv1.OwnerLabel: owner}, Annotations: map[string]string{termsAnnotation: string(text)},
	}}
	return job, r.client.Create(ctx, job)
}

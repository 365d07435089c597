package cleanup

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
)

// The schedule outlives jobs and managers in this ConfigMap, while it is on.
const ScheduleName = "refit-cleanup-schedule"

const scheduleKey, scheduleFormat = "schedule.json", 1

type schedule struct {
	Format    int       `json:"format"`
	EnabledAt time.Time `json:"enabledAt"`
	// LastRun is when the last run ended, or began if it never did.
	LastRun time.Time `json:"lastRun,omitzero"`
}

func (r round) serveSchedule(ctx context.Context, jobs []*eraserv1.ImageJob) error {
	everything := []string{v1alpha1.EveryImage}
	var lastRun time.Time
	running := false
	for _, job := range jobs {
		if err := r.advance(ctx, job, v1alpha1.FromSchedule, everything); err != nil {
			return err
		}
		lastRun = later(lastRun, job.CreationTimestamp.Time)
		if running = running || !finished(job); finished(job) {
			lastRun = later(lastRun, job.Status.CompletionTime.Time)
		}
	}
	next, err := r.nextRun(ctx, lastRun)
	if err != nil || running {
		return err
	}
	due := !next.IsZero() && r.Passed(next)
	if err := r.clear(ctx, jobs, due); err != nil || !due {
		return err
	}
	job, err := r.start(ctx, eraserv1.ScheduledOwner, terms{Scan: r.settings.Scanner.Enabled})
	if err != nil {
		return err
	}
	return r.advance(ctx, job, v1alpha1.FromSchedule, everything)
}

// nextRun stores what the jobs tell of the last run. It is zero while the schedule is off.
func (r round) nextRun(ctx context.Context, lastRun time.Time) (time.Time, error) {
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: r.Holds.Namespace, Name: ScheduleName}}
	err := r.live.Get(ctx, client.ObjectKeyFromObject(stored), stored)
	if client.IgnoreNotFound(err) != nil {
		return time.Time{}, err
	}
	exists := err == nil
	if !r.settings.Scheduled {
		if exists && r.settings.Unusable == nil {
			return time.Time{}, client.IgnoreNotFound(r.client.Delete(ctx, stored))
		}
		return time.Time{}, nil
	}
	state := schedule{Format: scheduleFormat, EnabledAt: r.Now.UTC()}
	if exists && json.Unmarshal([]byte(stored.Data[scheduleKey]), &state) != nil {
		state.LastRun = r.Now.UTC() // in doubt, wait a whole interval
	}
	state.LastRun = later(state.LastRun, lastRun.UTC())
	text, err := json.Marshal(state)
	if err == nil && stored.Data[scheduleKey] != string(text) {
		if stored.Data = map[string]string{scheduleKey: string(text)}; exists {
			err = r.client.Update(ctx, stored)
		} else {
			err = r.client.Create(ctx, stored)
		}
	}
	switch {
	case !state.LastRun.IsZero():
		return state.LastRun.Add(r.settings.RepeatInterval), err
	case r.settings.BeginImmediately:
		return r.Now, err
	default:
		return state.EnabledAt.Add(r.settings.RepeatInterval), err
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

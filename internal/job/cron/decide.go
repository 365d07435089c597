package cron

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/internal/job/cron/schedule"
)

// manyMisses is where dropped times are worth a warning.
const manyMisses = 100

// Why a cron waits, beside the common reasons.
const (
	neverDue      = "NeverDue"
	jobActive     = "JobActive"
	missedRun     = "MissSchedule"
	gateOff       = "FeatureGateOff"
	creationFails = "FailedCreate"
)

// decision is what to do about one cron at one time.
type decision struct {
	// status has the stored Waiting condition still; waiting is the new one.
	status  *pub.AdvancedCronJobStatus
	waiting job.Note
	// due is the time to run, or zero. The replaced jobs go first.
	due      time.Time
	replaced []child
	// manyMissed says that more than manyMisses times are dropped for it.
	manyMissed bool
	// expired are beyond the history limits.
	expired []child
}

func decide(cron *v1beta1.AdvancedCronJob, children []child, wake *alarm.Alarm) *decision {
	d := &decision{status: cron.Status.DeepCopy()}
	spec, status := &cron.Spec, d.status
	children = slices.SortedFunc(slices.Values(children), func(a, b child) int { return cmp.Or(a.started.Compare(b.started), cmp.Compare(a.Name, b.Name)) })
	byOutcome := map[outcome][]child{}
	status.Active, status.NextScheduleTime = nil, nil
	for _, c := range children {
		if c.outcome == active {
			status.Active = append(status.Active, c.ObjectReference)
		}
		if !c.terminating {
			byOutcome[c.outcome] = append(byOutcome[c.outcome], c)
		}
		// A job may be gone long before the next time, so this never moves back.
		if last := status.LastScheduleTime; !c.scheduled.IsZero() && (last == nil || c.scheduled.Truncate(time.Second).After(last.Time)) {
			status.LastScheduleTime = job.Stamp(c.scheduled)
		}
	}
	d.expired = slices.Concat(beyond(byOutcome[succeeded], ptr.Deref(spec.SuccessfulJobsHistoryLimit, 3)), beyond(byOutcome[failed], ptr.Deref(spec.FailedJobsHistoryLimit, 1)))
	if d.waiting = d.consult(cron, wake); !d.due.IsZero() && spec.ConcurrencyPolicy == pub.CronReplace {
		d.replaced = byOutcome[active]
	}
	return d
}

func beyond(oldestFirst []child, limit int32) []child {
	return oldestFirst[:max(len(oldestFirst)-max(int(limit), 0), 0)]
}

// consult finds the time that is due, or says why none runs.
func (d *decision) consult(cron *v1beta1.AdvancedCronJob, wake *alarm.Alarm) job.Note {
	spec, now := &cron.Spec, wake.Now
	if ptr.Deref(spec.Paused, false) {
		return job.Notef(job.Paused, "spec.paused is set; unset it to go on")
	}
	times, err := scheduleOf(&spec.CronPolicy)
	if err != nil {
		return job.Note{Reason: job.InvalidSpec, Message: brief.Cause(err)}
	}
	anchor := cmp.Or(d.status.LastScheduleTime, &cron.CreationTimestamp).Time
	next := times.Next(anchor, slices.MaxFunc([]time.Time{anchor, now}, time.Time.Compare))
	if next.IsZero() {
		return job.Notef(neverDue, "spec.schedule names no date that exists; correct it")
	}
	d.status.NextScheduleTime = job.Stamp(next)
	wake.Passed(next)

	due := times.Latest(anchor, now)
	switch deadline := spec.StartingDeadlineSeconds; {
	case due.IsZero():
	case deadline != nil && wake.Passed(job.After(&metav1.Time{Time: due}, *deadline)):
		return job.Notef(missedRun, "the run of %s did not start within startingDeadlineSeconds (%d), and is dropped; raise that to allow late runs", due.UTC().Format(time.RFC3339), *deadline)
	case spec.ConcurrencyPolicy == pub.CronForbid && len(d.status.Active) > 0:
		var names []string
		for _, reference := range d.status.Active {
			names = append(names, reference.Name)
		}
		return job.Notef(jobActive, "the run of %s waits for job %s, as concurrencyPolicy is Forbid; let it end, or delete it", due.UTC().Format(time.RFC3339), job.Names(names))
	default:
		d.due, d.manyMissed = due, moreThan(manyMisses, times, anchor, now)
	}
	return job.Note{}
}

func scheduleOf(policy *pub.CronPolicy) (times schedule.Schedule, err error) {
	zone := time.Local
	if policy.TimeZone != nil {
		if zone, err = schedule.Zone(*policy.TimeZone); err != nil {
			return times, fmt.Errorf("spec.timeZone: %w", err)
		}
	}
	if times, err = schedule.Parse(policy.Schedule, zone); err != nil {
		return times, fmt.Errorf("spec.schedule: %w", err)
	}
	return times, nil
}

func moreThan(count int, times schedule.Schedule, anchor, now time.Time) bool {
	t := anchor
	for range count + 1 {
		if t = times.Next(anchor, t); t.IsZero() || t.After(now) {
			return false
		}
	}
	return true
}

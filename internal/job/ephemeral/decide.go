package ephemeral

import (
	"cmp"

	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/job"
)

// Why an EphemeralJob waits, beside the common reasons.
const (
	noPodMatches      = "NoPodMatches"
	tooFewPods        = "TooFewPods"
	containerWaiting  = "ContainerWaiting"
	awaitingKubelet   = "AwaitingKubelet"
	containersRunning = "ContainersRunning"
)

const createFailed = "CreateFailed"

// decision is what to do about one unfinished job.
type decision struct {
	// status has the stored Waiting condition still; waiting is the new one.
	status  *v1alpha1.EphemeralJobStatus
	waiting job.Note
	// room is how many of the untouched targets may get the containers now.
	room       int
	byProgress map[progress][]target
	// warnings are about states that last.
	warnings []job.Note
}

// decide takes the job's targets, or else the fault that keeps it from having any.
func decide(j *v1alpha1.EphemeralJob, targets []target, fault error, wake *alarm.Alarm) *decision {
	d := &decision{status: j.Status.DeepCopy(), byProgress: map[progress][]target{}}
	status := d.status
	for _, t := range targets {
		d.byProgress[t.progress] = append(d.byProgress[t.progress], t)
	}
	count := func(p progress) int32 { return int32(len(d.byProgress[p])) }
	note := func(kind pub.JobConditionType, reason, format string, args ...any) {
		job.Set(&status.Conditions, kind, job.Notef(reason, format, args...), wake.Now)
	}
	status.StartTime = cmp.Or(status.StartTime, job.Stamp(wake.Now))
	status.Match, status.Succeeded, status.Failed, status.Running, status.Waiting = int32(len(targets)), count(succeeded), count(failed), count(running), count(waiting)
	wanted := ptr.Deref(j.Spec.Replicas, status.Match)
	status.Phase = phaseOf(status, wanted)

	note(v1alpha1.EphemeralConditionInitialized, "Initialized", "the job has started")
	if status.Match == 0 && fault == nil {
		note(v1alpha1.EphemeralConditionMatchedEmpty, "MatchEmpty", "the job has been without a pod to run in")
	}
	if status.Failed > 0 {
		note(v1alpha1.EphemeralConditionFailed, createFailed, "a container failed in pod %s", d.names(failed))
	}
	switch deadline := j.Spec.ActiveDeadlineSeconds; {
	case status.Phase == v1alpha1.EphemeralJobSucceeded:
		note(v1alpha1.EphemeralConditionSucceeded, "JobSucceeded", "the containers succeeded in all %d pods", status.Succeeded)
	case status.Phase == v1alpha1.EphemeralJobFailed:
	case j.Spec.Paused:
		status.Phase, d.waiting = v1alpha1.EphemeralJobPaused, job.Notef(job.Paused, "spec.paused is set; unset it to go on")
	case deadline != nil && wake.Passed(job.After(status.StartTime, *deadline)):
		status.Phase = v1alpha1.EphemeralJobFailed
		note(v1alpha1.EphemeralConditionFailed, "DeadlineExceeded", "the job was active longer than its deadline of %d seconds", *deadline)
	case fault == nil:
		d.waiting = d.run(int(ptr.Deref(j.Spec.Parallelism, 1)), wanted)
	}
	if status.Phase == v1alpha1.EphemeralJobSucceeded || status.Phase == v1alpha1.EphemeralJobFailed {
		status.CompletionTime = job.Stamp(wake.Now)
	}
	if fault != nil {
		status.Phase = v1alpha1.EphemeralJobError
		note(v1alpha1.EphemeralConditionError, "Error", "%s", brief.Cause(fault))
		if status.CompletionTime == nil {
			d.waiting = job.Note{Reason: job.InvalidSpec, Message: brief.Cause(fault)}
		}
	}
	return d
}

func phaseOf(status *v1alpha1.EphemeralJobStatus, wanted int32) v1alpha1.EphemeralJobPhase {
	switch {
	case status.Match == 0:
		return v1alpha1.EphemeralJobWaiting
	case status.Succeeded == wanted:
		return v1alpha1.EphemeralJobSucceeded
	case status.Running > 0:
		return v1alpha1.EphemeralJobRunning
	case status.Succeeded+status.Failed == wanted:
		return v1alpha1.EphemeralJobFailed
	case status.Waiting == wanted:
		return v1alpha1.EphemeralJobWaiting
	default:
		return v1alpha1.EphemeralJobUnknown
	}
}

// run finds the room for more, and says what the job waits for.
func (d *decision) run(parallelism int, wanted int32) job.Note {
	by := d.byProgress
	busy := len(by[unreported]) + len(by[waiting]) + len(by[running])
	for _, t := range by[failed] {
		if t.unfinished {
			busy++
		}
	}
	d.room = min(max(parallelism-busy, 0), len(by[untouched]))
	var shortage job.Note
	if d.status.Match < wanted {
		shortage = job.Notef(tooFewPods, "replicas is %d, but only %d pods match; the job waits for more, or lower replicas", wanted, d.status.Match)
		d.warnings = append(d.warnings, shortage)
	}
	switch {
	case d.status.Match == 0:
		return job.Notef(noPodMatches, "no pod is a target: it must match spec.selector, be within spec.replicas, be alive, and have no ephemeral container of the same name yet")
	case len(by[waiting]) > 0:
		return job.Notef(containerWaiting, "a container has yet to start in pod %s (%.300s); if that lasts, see the pod's events", d.names(waiting), by[waiting][0].detail)
	case len(by[unreported]) > 0:
		return job.Notef(awaitingKubelet, "no kubelet has reported on the containers of pod %s; if that lasts, check that the pod is scheduled and its node ready", d.names(unreported))
	case d.room < len(by[untouched]):
		return job.Notef(job.ParallelismReached, "pod %s must wait: parallelism allows %d at once; raise it to go faster", d.names(untouched), max(parallelism, 0))
	case len(by[running]) > 0:
		return job.Notef(containersRunning, "a container has yet to end in pod %s", d.names(running))
	default:
		return shortage
	}
}

func (d *decision) names(p progress) string {
	var names []string
	for _, t := range d.byProgress[p] {
		names = append(names, t.Name)
	}
	return job.Names(names)
}

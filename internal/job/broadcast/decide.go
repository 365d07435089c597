package broadcast

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/rollout"
)

// Why a BroadcastJob waits, beside the common reasons and a pod's obstacles.
const (
	pausedByFailure = "PausedByFailure"
	noNodeFits      = "NoNodeFits"
	podsRunning     = "PodsRunning"
)

// failedPodFound is an event's reason, spaces and all.
const failedPodFound = "failed pod is found"

// snapshot is what a decision rests on.
type snapshot struct {
	job *v1beta1.BroadcastJob
	// template is nil if it cannot be read, and fault then says why.
	template *corev1.PodSpec
	fault    error
	nodes    []corev1.Node
	pods     []*corev1.Pod
}

// decision is what to write and to report.
type decision struct {
	snapshot
	*census
	wake *alarm.Alarm

	plan           rollout.Plan
	before, status *pub.BroadcastJobStatus
	// ending is the event of the job's end, if that is now.
	ending job.Note
	// warnings are about states that last.
	warnings []job.Note
}

func hasEnded(status *pub.BroadcastJobStatus) bool {
	return job.Find(status.Conditions, pub.BroadcastJobComplete) != nil || job.Find(status.Conditions, pub.BroadcastJobFailed) != nil
}

func isEndless(j *v1beta1.BroadcastJob) bool {
	return j.Spec.CompletionPolicy.Type == pub.BroadcastNever
}

func isFinished(j *v1beta1.BroadcastJob) bool { return hasEnded(&j.Status) && !isEndless(j) }

func decide(s snapshot, wake *alarm.Alarm) *decision {
	d := &decision{snapshot: s, wake: wake, before: s.job.Status.DeepCopy(), status: s.job.Status.DeepCopy(), census: takeCensus(s.job, s.template, s.nodes, s.pods, wake)}
	status := d.status
	failed := status.Phase == pub.BroadcastFailed || job.Find(status.Conditions, pub.BroadcastJobFailed) != nil
	if failed {
		d.stopPods()
	}
	if isFinished(s.job) {
		return d
	}
	status.Desired, status.Succeeded, status.Failed, status.Active = int32(d.desired), int32(d.succeeded), int32(len(d.failed)), int32(len(d.active))
	if failed {
		return d
	}
	// A completed job that is made endless runs on.
	job.Set(&status.Conditions, pub.BroadcastJobComplete, job.Note{}, wake.Now)
	status.StartTime, status.CompletionTime = cmp.Or(status.StartTime, job.Stamp(wake.Now)), nil
	if len(d.crowded) > 0 {
		d.warnings = append(d.warnings, job.Notef("DuplicatePodCreatedOnSameNode", "more than one pod of this job on node %s", job.Names(d.crowded)))
	}
	job.Set(&status.Conditions, pub.JobWaiting, d.advance(), wake.Now)
	return d
}

// advance sets the phase, plans the writes, and says what the job waits for.
func (d *decision) advance() job.Note {
	spec, status := &d.job.Spec, d.status
	deadline := spec.CompletionPolicy.ActiveDeadlineSeconds
	switch {
	case spec.Paused:
		status.Phase = pub.BroadcastPaused
		return job.Notef(job.Paused, "spec.paused is set; unset it to go on")
	case len(d.failed) > 0 && spec.FailurePolicy.Type == pub.BroadcastPause:
		status.Phase = pub.BroadcastPaused
		return job.Notef(pausedByFailure, "pod %s failed, and the failure policy is Pause; delete the failed pods to run them again, or change the policy", names(d.failed))
	case len(d.failed) > 0 && cmp.Or(spec.FailurePolicy.Type, pub.BroadcastFailFast) == pub.BroadcastFailFast:
		d.fail(job.Notef(failedPodFound, "failure policy is FailFast and failed pod is found: %s", names(d.failed)))
	case deadline != nil && d.wake.Passed(job.After(status.StartTime, *deadline)):
		d.fail(job.Notef("DeadlineExceeded", "Job %s/%s was active longer than specified deadline of %d seconds", d.job.Namespace, d.job.Name, *deadline))
	case !isEndless(d.job) && d.desired > 0 && len(d.vacant)+len(d.leaving)+len(d.active) == 0:
		d.end(pub.BroadcastCompleted, pub.BroadcastJobComplete, job.Notef("JobComplete", "Job completed, %d pods succeeded, %d pods failed", status.Succeeded, status.Failed))
	default:
		status.Phase = pub.BroadcastRunning
		return d.run()
	}
	return job.Note{}
}

// fail leaves the pods to the next round. Deleted before the status is stored,
// they would run again after a crash.
func (d *decision) fail(cause job.Note) {
	d.status.Failed, d.status.Active = d.status.Failed+d.status.Active, 0
	d.end(pub.BroadcastFailed, pub.BroadcastJobFailed, cause)
}

func (d *decision) end(phase pub.BroadcastJobPhase, condition pub.JobConditionType, cause job.Note) {
	d.status.Phase, d.status.CompletionTime, d.ending = phase, job.Stamp(d.wake.Now), cause
	job.Set(&d.status.Conditions, condition, job.Note{Reason: string(condition), Message: cause.Message}, d.wake.Now)
}

// stopPods includes those past the restart limit, which would restart for ever.
func (d *decision) stopPods() {
	d.plan.AddStage(deletions(slices.DeleteFunc(slices.Concat(d.active, d.failed), is.Ended), rollout.Surplus))
}

func deletions(pods []*corev1.Pod, reason rollout.Reason) (steps []rollout.Step) {
	for _, pod := range pods {
		steps = append(steps, rollout.Step{Action: rollout.DeletePod, Reason: reason, ID: nodefit.NodeOf(pod), Pod: pod})
	}
	return steps
}

func creations(nodes []string) []rollout.Step {
	steps := make([]rollout.Step, len(nodes))
	for i, node := range nodes {
		steps[i] = rollout.Step{Action: rollout.CreatePod, Reason: rollout.Lacking, ID: node, Independent: true}
	}
	return steps
}

func (d *decision) run() job.Note {
	if d.fault != nil {
		return job.Notef(job.InvalidSpec, "spec.template cannot be read; correct it: %s", brief.Cause(d.fault))
	}
	parallelism := math.MaxInt32
	if d.job.Spec.Parallelism != nil {
		parallelism, _ = rollout.Amount(d.job.Spec.Parallelism, d.desired, rollout.RoundUp)
	}
	if len(d.active) > parallelism {
		d.warnings = append(d.warnings, job.Notef("TooManyActivePods", "%d pods are active and parallelism is %d; they run on", len(d.active), parallelism))
	}
	room := min(max(parallelism-len(d.active), 0), len(d.vacant))
	d.plan.AddStage(deletions(d.misplaced, rollout.NodeExcluded))
	if d.plan.Burst = room; room > 0 {
		d.plan.AddStage(creations(d.vacant))
	}

	switch obstacle := d.obstacle(); {
	case obstacle.Reason != "":
		return obstacle
	case d.desired == 0:
		return job.Notef(noNodeFits, "none of the %d nodes fits; check the template's nodeSelector, affinity, tolerations, requests and os, and the nodes' cordons", len(d.nodes))
	case room < len(d.vacant):
		return job.Notef(job.ParallelismReached, "node %s must wait: parallelism allows %d active pods; raise it to go faster", job.Names(d.vacant[room:]), parallelism)
	case len(d.leaving) > 0:
		return job.Notef(string(rollout.PodTerminating), "pod %s is terminating, and its node runs again once it has stopped", job.Names(d.leaving))
	case len(d.active) > 0:
		return job.Notef(podsRunning, "pod %s has yet to end", names(d.active))
	default:
		return job.Note{}
	}
}

// obstacle describes the first pod, by name, that will not soon run.
func (d *decision) obstacle() (note job.Note) {
	var first string
	for _, pod := range d.active {
		if pod.Status.Phase != corev1.PodPending || first != "" && first < pod.Name {
			continue
		}
		if reason, detail := rollout.Observe(pod).Obstacle(); reason != "" {
			first = pod.Name
			note = job.Notef(string(reason), "pod %s cannot start on node %s (%.300s); mend the node, or correct the template and delete the pod", pod.Name, nodefit.NodeOf(pod), detail)
		}
	}
	return note
}

func names(pods []*corev1.Pod) string {
	all := make([]string, len(pods))
	for i, pod := range pods {
		all[i] = pod.Name
	}
	return job.Names(all)
}

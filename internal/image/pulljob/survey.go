package pulljob

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/task"
)

// quietAgent is how long an agent may take to answer before an event says so.
const quietAgent = 30 * time.Second

// Reasons of a job's events, beside task.FailedReason.
const (
	waitingReason       = "PullImageWaiting"
	secretSkippedReason = "PullSecretSkipped"
	nodeSkippedReason   = "NodeSkipped"
	stalledReason       = "PullJobStalled"
)

// note becomes an event, once.
type note struct{ kind, reason, message string }

func warning(reason, format string, values ...any) note {
	return note{corev1.EventTypeWarning, reason, fmt.Sprintf(format, values...)}
}

// survey sorts a job's targets by how they stand.
type survey struct {
	succeeded int
	failed    []string
	active    []*v1beta1.NodeImage
	// open nodes can be asked now, and queued ones after another namespace's pull.
	open, queued []*v1beta1.NodeImage
	notes        []note
}

// survey keeps the targets' order. refused holds, by node, why its NodeImage could not be written.
func (r *request) survey(targets []*v1beta1.NodeImage, refused map[string]string, clock *alarm.Alarm) *survey {
	s := &survey{}
	fail := func(node, cause string) {
		s.failed = append(s.failed, node)
		s.notes = append(s.notes, warning(task.FailedReason, "node %s cannot be asked to pull %s: %s", node, r.id, cause))
	}
	for _, image := range targets {
		switch {
		case r.dispatched(image):
			s.count(r, image, clock)
		case refused[image.Name] != "":
			fail(image.Name, refused[image.Name])
		case !r.fits(image):
			fail(image.Name, fmt.Sprintf("its NodeImage is full, and can not have more than %d images", task.MaxRepositories))
		case r.mustQueue(image):
			s.queued = append(s.queued, image)
			s.notes = append(s.notes, note{corev1.EventTypeNormal, waitingReason,
				fmt.Sprintf("node %s first finishes a pull of %s with the credentials of another namespace", image.Name, r.id)})
		default:
			s.open = append(s.open, image)
		}
	}
	return s
}

func (s *survey) count(r *request, image *v1beta1.NodeImage, clock *alarm.Alarm) {
	tag := r.id.In(&image.Spec)
	switch phase, message := r.id.Outcome(tag, &image.Status, r.job.UID); {
	case phase == pub.PullSucceeded:
		s.succeeded++
		return
	case phase == pub.PullFailed:
		s.failed = append(s.failed, image.Name)
		return
	case message != "":
		s.notes = append(s.notes, warning(waitingReason, "node %s will try %s again: %s", image.Name, r.id, message))
	case phase == pub.PullWaiting:
		s.notes = append(s.notes, note{corev1.EventTypeNormal, waitingReason, fmt.Sprintf("node %s pulls %s once other pulls have ended", image.Name, r.id)})
	case phase == "" && tag.CreatedAt != nil && clock.Passed(tag.CreatedAt.Add(quietAgent)):
		s.notes = append(s.notes, warning(waitingReason, "node %s has not begun to pull %s: its agent does not answer", image.Name, r.id))
	}
	s.active = append(s.active, image)
}

// next returns the nodes to ask now.
func (s *survey) next(parallelism int) []*v1beta1.NodeImage {
	return s.open[:min(len(s.open), max(parallelism-len(s.active), 0))]
}

func pastDeadline(job *v1beta1.ImagePullJob, started time.Time, clock *alarm.Alarm) bool {
	policy := job.Spec.CompletionPolicy
	return policy.Type != pub.CompleteNever && policy.ActiveDeadlineSeconds != nil &&
		clock.Passed(started.Add(task.Seconds(*policy.ActiveDeadlineSeconds)))
}

// expire counts every unfinished node as failed.
func (s *survey) expire(id task.ID) {
	for _, image := range slices.Concat(s.active, s.queued, s.open) {
		s.failed = append(s.failed, image.Name)
		s.notes = append(s.notes, warning(task.FailedReason, "node %s did not pull %s in time: %s", image.Name, id, task.JobDeadlineMessage))
	}
	s.active, s.queued, s.open = nil, nil, nil
}

func (s *survey) status(r *request, started, now time.Time, late bool) pub.ImagePullJobStatus {
	unfinished := len(s.active) + len(s.queued) + len(s.open)
	desired := unfinished + s.succeeded + len(s.failed)
	status := pub.ImagePullJobStatus{StartTime: new(metav1.NewTime(started)), Desired: int32(desired)}
	switch {
	case unfinished == 0 && r.job.Spec.CompletionPolicy.Type != pub.CompleteNever:
		status.Message, status.CompletionTime = "job has completed", new(metav1.NewTime(now))
	case late:
		s.expire(r.id)
		status.Message, status.CompletionTime = task.JobDeadlineMessage, new(metav1.NewTime(now))
	case desired == 0:
		status.Message = "job is running, no progress"
	default:
		status.Message = fmt.Sprintf("job is running, progress %.1f%%", 100*float64(desired-unfinished)/float64(desired))
	}
	status.Active, status.Succeeded, status.Failed = int32(len(s.active)), int32(s.succeeded), int32(len(s.failed))
	status.FailedNodes = slices.Sorted(slices.Values(s.failed))
	return status
}

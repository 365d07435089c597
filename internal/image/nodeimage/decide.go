package nodeimage

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/imageref"
	"refit.dev/refit/internal/image/task"
)

// patience is how long an agent may be silent.
const patience = 10 * time.Minute

const silentMessage = "node has not responded for a long time"

// evidence is what is known of the things that a NodeImage refers to. What it
// leaves out, having appeared since or being unreadable, is kept.
type evidence struct {
	// jobs holds nil for a job that is gone.
	jobs           map[types.UID]*v1beta1.ImagePullJob
	missingSecrets sets.Set[pub.PullSecretReference]
}

// prune drops from the spec what nobody needs. It never removes an image from the node.
func prune(image *v1beta1.NodeImage, known evidence, clock *alarm.Alarm) {
	for repository, spec := range image.Spec.Images {
		var kept []pub.ImageTagSpec
		for _, tag := range spec.Tags {
			id := task.ID{Repository: repository, Tag: tag.Tag}
			if known.dropOwners(&tag) && tag.CreatedAt != nil && (known.needed(id, &tag) || !expired(&tag, id.Answer(&image.Status, tag.Version), clock)) {
				kept = append(kept, tag)
			}
		}
		spec.Tags, spec.PullSecrets = kept, slices.DeleteFunc(spec.PullSecrets, known.missingSecrets.Has)
		if image.Spec.Images[repository] = spec; len(kept) == 0 {
			delete(image.Spec.Images, repository)
		}
	}
}

// dropOwners reports whether the task lives on.
func (e evidence) dropOwners(tag *pub.ImageTagSpec) bool {
	owned := len(tag.OwnerReferences) > 0
	tag.OwnerReferences = slices.DeleteFunc(tag.OwnerReferences, func(owner corev1.ObjectReference) bool {
		job, known := e.jobs[owner.UID]
		return task.IsJob(owner) && known && job == nil
	})
	tag.EarlierResults = slices.DeleteFunc(tag.EarlierResults, func(result pub.EarlierPullResult) bool { return !task.OwnedBy(tag, result.Owner) })
	return !owned || len(tag.OwnerReferences) > 0
}

// needed keeps a result for as long as a job may have to count it.
func (e evidence) needed(id task.ID, tag *pub.ImageTagSpec) bool {
	return slices.ContainsFunc(tag.OwnerReferences, func(owner corev1.ObjectReference) bool {
		job, known := e.jobs[owner.UID]
		if job == nil {
			return !known && task.IsJob(owner)
		}
		wanted, _ := imageref.Parse(job.Spec.Image) // an unreadable image matches no task
		return wanted == id && job.Spec.CompletionPolicy.Type != pub.CompleteNever && job.Status.CompletionTime == nil
	})
}

func expired(tag *pub.ImageTagSpec, entry *pub.ImageTagStatus, clock *alarm.Alarm) bool {
	return task.Finished(entry) && tag.PullPolicy != nil && tag.PullPolicy.TTLSecondsAfterFinished != nil &&
		clock.Passed(entry.CompletionTime.Add(task.Seconds(*tag.PullPolicy.TTLSecondsAfterFinished)))
}

// giveUp fails the tasks whose agent is silent, and returns why for each.
// downSince is zero unless the node has stopped being Ready.
func giveUp(image *v1beta1.NodeImage, downSince time.Time, clock *alarm.Alarm) map[task.ID]string {
	causes := map[task.ID]string{}
	status := task.Report(&image.Spec, func(id task.ID, tag *pub.ImageTagSpec) *pub.ImageTagStatus {
		entry := id.Answer(&image.Status, tag.Version)
		cause := overdue(tag, entry, downSince, clock)
		if cause == "" {
			return id.Entry(&image.Status)
		}
		causes[id] = cause
		failed := &pub.ImageTagStatus{Tag: tag.Tag, Version: tag.Version, Phase: pub.PullFailed, Message: cause, CompletionTime: new(metav1.NewTime(clock.Now))}
		if entry != nil {
			failed.StartTime = entry.StartTime
		}
		return failed
	})
	if len(causes) > 0 {
		image.Status = status
	}
	return causes
}

func overdue(tag *pub.ImageTagSpec, entry *pub.ImageTagStatus, downSince time.Time, clock *alarm.Alarm) string {
	if task.Finished(entry) || tag.CreatedAt == nil {
		return ""
	}
	due, deadline := tag.CreatedAt.Add(patience), task.LimitsOf(tag.PullPolicy).Deadline
	switch {
	case entry == nil && clock.Passed(due):
		return silentMessage
	case deadline != nil && clock.Passed(due.Add(task.Seconds(*deadline))):
		return task.DeadlineMessage
	case !downSince.IsZero() && clock.Passed(due) && clock.Passed(downSince.Add(patience)):
		return silentMessage // the node died in the middle of the pull
	default:
		return ""
	}
}

// readiness says whether the node is Ready, and since when that is so or not so.
func readiness(node *corev1.Node) (ready bool, since time.Time) {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status == corev1.ConditionTrue, condition.LastTransitionTime.Time
		}
	}
	return false, time.Time{}
}

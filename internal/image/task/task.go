package task

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/api/apps/pub"
)

// JobKind is the kind of the owners that the manager looks after.
const JobKind = "ImagePullJob"

// PolicyKind is the kind of the owners that keep an image present.
const PolicyKind = "ImagePolicy"

// Event reasons and messages that several parts of Refit write or read.
const (
	SucceededReason    = "PullImageSucceed"
	FailedReason       = "PullImageFailed"
	DeadlineMessage    = "pulling exceeds the activeDeadlineSeconds"
	JobDeadlineMessage = "job exceeds activeDeadlineSeconds"
)

// All yields a spec's tasks, by repository.
func All(spec *pub.NodeImageSpec) iter.Seq2[ID, *pub.ImageTagSpec] {
	return func(yield func(ID, *pub.ImageTagSpec) bool) {
		for _, repository := range slices.Sorted(maps.Keys(spec.Images)) {
			tags := spec.Images[repository].Tags
			for i := range tags {
				if !yield(ID{repository, tags[i].Tag}, &tags[i]) {
					return
				}
			}
		}
	}
}

// In returns the task, or nil.
func (id ID) In(spec *pub.NodeImageSpec) *pub.ImageTagSpec {
	tags := spec.Images[id.Repository].Tags
	for i := range tags {
		if tags[i].Tag == id.Tag {
			return &tags[i]
		}
	}
	return nil
}

// Entry returns the status entry of whatever version, or nil.
func (id ID) Entry(status *pub.NodeImageStatus) *pub.ImageTagStatus {
	tags := status.ImageStatuses[id.Repository].Tags
	for i := range tags {
		if tags[i].Tag == id.Tag {
			return &tags[i]
		}
	}
	return nil
}

// Answer returns the status entry for that version, or nil.
func (id ID) Answer(status *pub.NodeImageStatus, version int64) *pub.ImageTagStatus {
	if entry := id.Entry(status); entry != nil && entry.Version == version {
		return entry
	}
	return nil
}

// Finished reports whether an entry, which may be nil, is final.
func Finished(entry *pub.ImageTagStatus) bool { return entry != nil && entry.CompletionTime != nil }

// IsJob tells the owners that are ImagePullJobs from the rest.
func IsJob(owner corev1.ObjectReference) bool { return owner.Kind == JobKind }

// IsPolicy tells the owners that are ImagePolicies from the rest.
func IsPolicy(owner corev1.ObjectReference) bool { return owner.Kind == PolicyKind }

// Settle keeps a finished version's result for those who waited for it, before the version is raised.
func Settle(spec *pub.ImageTagSpec, entry *pub.ImageTagStatus) {
	for _, owner := range Waiting(spec) {
		spec.EarlierResults = append(spec.EarlierResults, pub.EarlierPullResult{Owner: owner.UID, Phase: entry.Phase, Message: entry.Message})
	}
}

// OwnedBy reports whether a task, which may be nil, lists that owner.
func OwnedBy(spec *pub.ImageTagSpec, uid types.UID) bool {
	return spec != nil && slices.ContainsFunc(spec.OwnerReferences, func(owner corev1.ObjectReference) bool { return owner.UID == uid })
}

// Waiting lists the owners that the present version is pulled for.
func Waiting(spec *pub.ImageTagSpec) []corev1.ObjectReference {
	return slices.DeleteFunc(slices.Clone(spec.OwnerReferences), func(owner corev1.ObjectReference) bool {
		return earlierResult(spec, owner.UID) != nil
	})
}

func earlierResult(spec *pub.ImageTagSpec, owner types.UID) *pub.EarlierPullResult {
	for i := range spec.EarlierResults {
		if spec.EarlierResults[i].Owner == owner {
			return &spec.EarlierResults[i]
		}
	}
	return nil
}

// Outcome is how a task stands for one of its owners. The phase is empty until
// the agent has answered.
func (id ID) Outcome(spec *pub.ImageTagSpec, status *pub.NodeImageStatus, owner types.UID) (phase pub.PullPhase, message string) {
	if result := earlierResult(spec, owner); result != nil {
		return result.Phase, result.Message
	}
	if entry := id.Answer(status, spec.Version); entry != nil {
		return entry.Phase, entry.Message
	}
	return "", ""
}

// Report builds a status from each task's entry. A task may have none.
func Report(spec *pub.NodeImageSpec, entryOf func(ID, *pub.ImageTagSpec) *pub.ImageTagStatus) pub.NodeImageStatus {
	var status pub.NodeImageStatus
	for id, tag := range All(spec) {
		status.Desired++
		entry := entryOf(id, tag)
		if entry == nil {
			continue
		}
		switch entry.Phase {
		case pub.PullWaiting:
			status.Waiting++
		case pub.PullRunning:
			status.Pulling++
		case pub.PullSucceeded:
			status.Succeeded++
		case pub.PullFailed:
			status.Failed++
		}
		if status.ImageStatuses == nil {
			status.ImageStatuses = map[string]pub.ImageStatus{}
		}
		status.ImageStatuses[id.Repository] = pub.ImageStatus{Tags: append(status.ImageStatuses[id.Repository].Tags, *entry)}
	}
	for _, image := range status.ImageStatuses {
		slices.SortFunc(image.Tags, func(a, b pub.ImageTagStatus) int { return cmp.Compare(a.Tag, b.Tag) })
	}
	return status
}

package pulljob

import (
	"cmp"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/task"
)

// In seconds. The random spread keeps many nodes from being rewritten at once.
const (
	alwaysSpread  = 300
	neverDeadline = 1800
	neverTTL      = 86400
	neverSpread   = 1200
)

// request is a job as nodes are asked for it.
type request struct {
	job     *v1beta1.ImagePullJob
	id      task.ID
	secrets []pub.PullSecretReference
	// anonymous reports whether another owner is known to have no pull secrets.
	anonymous func(corev1.ObjectReference) bool
}

// taskPolicy takes a function that returns a random number below its argument.
func taskPolicy(spec *pub.ImagePullJobSpec, retention int64, random func(int64) int64) *pub.ImageTagPullPolicy {
	policy := &pub.ImageTagPullPolicy{PullPolicy: *cmp.Or(spec.PullPolicy, &pub.PullPolicy{}).DeepCopy()}
	task.DefaultPolicy(&policy.PullPolicy)
	limits, completion := task.LimitsOf(policy), spec.CompletionPolicy.DeepCopy()
	if completion.Type == pub.CompleteNever {
		policy.ActiveDeadlineSeconds = new(max(neverDeadline, int64(limits.Timeout)))
		policy.TTLSecondsAfterFinished = new(int32(neverTTL - neverSpread/2 + random(neverSpread)))
		return policy
	}
	base := int64(limits.Timeout) * int64(limits.Retries)
	if completion.TTLSecondsAfterFinished != nil {
		base = int64(*completion.TTLSecondsAfterFinished)
	} else if completion.ActiveDeadlineSeconds != nil {
		base = *completion.ActiveDeadlineSeconds
	}
	policy.ActiveDeadlineSeconds = completion.ActiveDeadlineSeconds
	policy.TTLSecondsAfterFinished = new(int32(min(min(max(base, 0), math.MaxInt32)+retention+random(alwaysSpread), math.MaxInt32)))
	return policy
}

// generous takes the looser of each limit.
func generous(theirs, ours *pub.ImageTagPullPolicy) *pub.ImageTagPullPolicy {
	merged := ours.DeepCopy()
	if theirs == nil {
		return merged
	}
	a, b := task.LimitsOf(theirs), task.LimitsOf(ours)
	merged.TimeoutSeconds, merged.BackoffLimit, merged.ActiveDeadlineSeconds = new(max(a.Timeout, b.Timeout)), new(max(a.Retries, b.Retries)), nil
	if a.Deadline != nil && b.Deadline != nil {
		merged.ActiveDeadlineSeconds = new(max(*a.Deadline, *b.Deadline))
	}
	if theirs.TTLSecondsAfterFinished != nil {
		merged.TTLSecondsAfterFinished = new(max(*theirs.TTLSecondsAfterFinished, *ours.TTLSecondsAfterFinished))
	}
	return merged
}

func (r *request) dispatched(image *v1beta1.NodeImage) bool {
	return task.OwnedBy(r.id.In(&image.Spec), r.job.UID)
}

func (r *request) fits(image *v1beta1.NodeImage) bool {
	_, listed := image.Spec.Images[r.id.Repository]
	return listed || len(image.Spec.Images) < task.MaxRepositories
}

// mustQueue reports whether the node is pulling the image for another namespace.
// Sharing that pull would let one of the two use the other's credentials.
func (r *request) mustQueue(image *v1beta1.NodeImage) bool {
	tag := r.id.In(&image.Spec)
	if tag == nil || task.Finished(r.id.Answer(&image.Status, tag.Version)) {
		return false
	}
	return slices.ContainsFunc(task.Waiting(tag), func(owner corev1.ObjectReference) bool {
		return task.IsJob(owner) && owner.Namespace != r.job.Namespace && (len(r.job.Spec.PullSecrets) > 0 || !r.anonymous(owner))
	})
}

// dispatch makes the job an owner of the node's task, if it may be one now.
func (r *request) dispatch(image *v1beta1.NodeImage, policy *pub.ImageTagPullPolicy, now time.Time) {
	if r.dispatched(image) || r.mustQueue(image) {
		return
	}
	if image.Spec.Images == nil {
		image.Spec.Images = map[string]pub.ImageSpec{}
	}
	repository := image.Spec.Images[r.id.Repository]
	repository.SandboxConfig = r.job.Spec.SandboxConfig.DeepCopy()
	tag := r.id.In(&image.Spec)
	if tag != nil {
		r.join(tag, r.id.Answer(&image.Status, tag.Version), policy)
	} else {
		repository.Tags = append(repository.Tags, pub.ImageTagSpec{Tag: r.id.Tag, PullPolicy: policy.DeepCopy(), ImagePullPolicy: r.job.Spec.ImagePullPolicy})
		tag = &repository.Tags[len(repository.Tags)-1]
	}
	if leftover := r.id.Entry(&image.Status); leftover != nil {
		tag.Version = max(tag.Version, leftover.Version+1)
	}
	tag.CreatedAt = new(metav1.NewTime(now))
	tag.OwnerReferences = append(tag.OwnerReferences, corev1.ObjectReference{
		APIVersion: v1beta1.GroupVersion.String(), Kind: task.JobKind, Namespace: r.job.Namespace, Name: r.job.Name, UID: r.job.UID,
	})
	image.Spec.Images[r.id.Repository] = repository
	r.offerSecrets(image)
}

func (r *request) join(tag *pub.ImageTagSpec, entry *pub.ImageTagStatus, policy *pub.ImageTagPullPolicy) {
	tag.Version++
	tag.PullPolicy = generous(tag.PullPolicy, policy)
	if task.Finished(entry) {
		task.Settle(tag, entry)
	}
	// Whoever still waits for the registry's answer must not get a mere presence check.
	if task.Finished(entry) || tag.ImagePullPolicy == pub.PullIfNotPresent {
		tag.ImagePullPolicy = r.job.Spec.ImagePullPolicy
	}
}

func (r *request) unoffered(image *v1beta1.NodeImage) []pub.PullSecretReference {
	return slices.DeleteFunc(slices.Clone(r.secrets), func(secret pub.PullSecretReference) bool {
		return slices.Contains(image.Spec.Images[r.id.Repository].PullSecrets, secret)
	})
}

func (r *request) offerSecrets(image *v1beta1.NodeImage) {
	if r.dispatched(image) {
		repository := image.Spec.Images[r.id.Repository]
		for _, secret := range r.secrets {
			if !slices.Contains(repository.PullSecrets, secret) {
				repository.PullSecrets = append(repository.PullSecrets, secret)
			}
		}
		image.Spec.Images[r.id.Repository] = repository
	}
}

package pull

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/task"
)

// wanted is what a NodeImage asks of one pull.
type wanted struct {
	nodeImage    corev1.ObjectReference
	version      int64
	ifNotPresent bool
	limits       task.Limits
	// owners are those who wait for this version.
	owners []corev1.ObjectReference
	// owned says that a job or a policy has a hand in the task, even if none waits.
	owned bool
	// abandoned says that the pull had begun for jobs that are all gone.
	abandoned bool
	secrets   []pub.PullSecretReference
	sandbox   *pub.SandboxConfig
}

// wantedOf returns nil for a task that is gone or finished.
func wantedOf(image *v1beta1.NodeImage, id task.ID) *wanted {
	tag, repository := id.In(&image.Spec), image.Spec.Images[id.Repository]
	if tag == nil || task.Finished(id.Answer(&image.Status, tag.Version)) {
		return nil
	}
	want := &wanted{
		nodeImage: corev1.ObjectReference{APIVersion: v1beta1.GroupVersion.String(), Kind: "NodeImage", Name: image.Name, UID: image.UID},
		version:   tag.Version, ifNotPresent: tag.ImagePullPolicy == pub.PullIfNotPresent, limits: task.LimitsOf(tag.PullPolicy),
		owners:  task.Waiting(tag),
		owned:   slices.ContainsFunc(tag.OwnerReferences, task.IsJob) || slices.ContainsFunc(tag.OwnerReferences, task.IsPolicy),
		secrets: repository.PullSecrets, sandbox: repository.SandboxConfig,
	}
	want.abandoned = want.owned && len(want.owners) == 0 && id.Answer(&image.Status, tag.Version) != nil
	return want
}

// pull is one task's attempts. Its entry is read only while the puller holds it,
// so a cancelled pull cannot touch its successor's status.
type pull struct {
	id     task.ID
	cancel context.CancelFunc
	// sandbox is fixed at the start, as a job for another tag may replace the repository's.
	sandbox *pub.SandboxConfig

	mu     sync.Mutex
	want   wanted
	status pub.ImageTagStatus
	// deadlineFrom is the start, moved on by waits for a slot and by jobs that join.
	deadlineFrom time.Time
}

// carryOn reports whether the pull serves what is wanted now, and if so adopts it.
func (p *pull) carryOn(next *wanted, now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if next == nil {
		return false
	}
	remaining := slices.ContainsFunc(next.owners, p.want.has)
	if next.version == p.want.version {
		if len(p.want.owners) > 0 && !remaining {
			return false
		}
	} else {
		joined := slices.ContainsFunc(next.owners, func(owner corev1.ObjectReference) bool { return !p.want.has(owner) })
		if !joined || !remaining || p.status.CompletionTime != nil || !equality.Semantic.DeepEqual(p.sandbox, next.sandbox) {
			return false
		}
		if !p.deadlineFrom.IsZero() {
			p.deadlineFrom = now
		}
	}
	p.want = *next
	return true
}

func (w *wanted) has(owner corev1.ObjectReference) bool { return slices.Contains(w.owners, owner) }

func (p *pull) wanted() wanted {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.want
}

func (p *pull) entry() pub.ImageTagStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	entry := p.status
	entry.Tag, entry.Version = p.id.Tag, p.want.version
	return entry
}

// deadline is zero if there is none.
func (p *pull) deadline() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.want.limits.Deadline == nil {
		return time.Time{}
	}
	return p.deadlineFrom.Add(task.Seconds(*p.want.limits.Deadline))
}

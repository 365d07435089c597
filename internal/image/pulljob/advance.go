package pulljob

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/imageref"
	"refit.dev/refit/internal/image/task"
)

const (
	// Originals of Secrets are read this often. While nodes pull, a mended
	// password has to arrive before their retries are spent.
	busySecretRecheck, idleSecretRecheck = 2 * time.Second, 30 * time.Second
	// stalledRetry is the pause after a fault. It does not grow, so that a
	// deadline is still met.
	stalledRetry  = 5 * time.Second
	refusalMemory = time.Minute
	writesAtOnce  = 16
	// notesPerRound keeps a fault that all nodes share from flooding the events.
	notesPerRound = 10
)

// advance dispatches an unfinished job and reports on it.
func (r *round) advance(ctx context.Context) error {
	m := r.recall(r.job)
	if len(m.refused) > 0 && r.clock.Passed(m.refusedAt.Add(refusalMemory)) {
		clear(m.refused)
	}
	id, imageErr := imageref.Parse(r.job.Spec.Image)
	parallelism, parallelismErr := task.Parallelism(r.job.Spec.Parallelism)
	targets, skipped, targetsErr := r.targets(ctx, r.job)
	if err := errors.Join(imageErr, parallelismErr, targetsErr); err != nil {
		r.say(m, []note{r.stalled(err)})
		return err
	}
	started := r.clock.Now.Truncate(time.Second)
	if r.job.Status.StartTime != nil {
		started = r.job.Status.StartTime.Time
	}
	late := pastDeadline(r.job, started, r.clock)
	ask := &request{job: r.job, id: id, anonymous: func(owner corev1.ObjectReference) bool { return r.anonymous(ctx, owner) }}

	var notes []note
	standing := ask.survey(targets, m.refused, r.clock)
	if !late {
		notes = r.serve(ctx, ask, standing, standing.next(parallelism), m)
		if targets, skipped, targetsErr = r.targets(ctx, r.job); targetsErr != nil {
			return targetsErr
		}
		standing = ask.survey(targets, m.refused, r.clock)
	}
	if err := r.report(ctx, standing.status(ask, started, r.clock.Now, late)); err != nil {
		return err
	}
	for _, node := range skipped {
		notes = append(notes, note{corev1.EventTypeNormal, nodeSkippedReason,
			fmt.Sprintf("node %.253q will not pull %s: it has no NodeImage, being unknown, virtual or not yet Ready for long enough", node, id)})
	}
	if parallelism == 0 && len(standing.open) > 0 {
		notes = append(notes, note{corev1.EventTypeNormal, waitingReason, fmt.Sprintf("no further node is asked to pull %s: parallelism is 0", id)})
	}
	r.say(m, append(notes, standing.notes...))
	return nil
}

func (r *round) stalled(err error) note {
	r.clock.In(stalledRetry)
	return warning(stalledReason, "image %s waits: %v", r.job.Spec.Image, err)
}

func (r *round) anonymous(ctx context.Context, owner corev1.ObjectReference) bool {
	var job v1beta1.ImagePullJob
	err := r.client.Get(ctx, client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name}, &job, client.UnsafeDisableDeepCopy)
	return err == nil && job.UID == owner.UID && len(job.Spec.PullSecrets) == 0
}

// serve asks the next nodes, and hands late Secrets to those that are pulling.
func (r *round) serve(ctx context.Context, ask *request, standing *survey, next []*v1beta1.NodeImage, m *memory) (notes []note) {
	if names := r.job.Spec.PullSecrets; len(names) > 0 {
		recheck := idleSecretRecheck
		if len(next)+len(standing.active) > 0 {
			recheck = busySecretRecheck
		}
		r.clock.In(recheck)
		supply, err := r.secrets.Provide(ctx, client.ObjectKeyFromObject(r.job), names, recheck/2)
		if err != nil {
			return []note{r.stalled(err)}
		}
		ask.secrets = supply.References
		for _, cause := range supply.Skipped {
			notes = append(notes, warning(secretSkippedReason, "%s", cause))
		}
	}
	lacking := slices.DeleteFunc(slices.Clone(standing.active), func(image *v1beta1.NodeImage) bool { return len(ask.unoffered(image)) == 0 })
	nodes := slices.Concat(next, lacking)
	faults := make([]error, len(nodes))
	var writes errgroup.Group
	writes.SetLimit(writesAtOnce)
	for i, image := range nodes {
		writes.Go(func() error {
			faults[i] = r.write(ctx, ask, image)
			return nil
		})
	}
	_ = writes.Wait() // each node has its own fault
	for i, err := range faults {
		switch node := nodes[i].Name; {
		case client.IgnoreNotFound(err) == nil:
		case i < len(next) && isRefusal(err):
			m.refused[node], m.refusedAt = err.Error(), metav1.NewTime(r.clock.Now)
			r.clock.In(time.Millisecond) // its place is free for another node
		default:
			notes = append(notes, r.stalled(fmt.Errorf("writing the NodeImage of node %s: %w", node, err)))
		}
	}
	return notes
}

func (r *round) write(ctx context.Context, ask *request, image *v1beta1.NodeImage) error {
	policy := taskPolicy(&r.job.Spec, r.RetentionSeconds, rand.Int64N)
	_, err := r.Images.Edit(ctx, image, func(image *v1beta1.NodeImage) {
		ask.dispatch(image, policy, r.clock.Now)
		ask.offerSecrets(image)
		// A repository that always has some task would collect these for ever.
		if repository := image.Spec.Images[ask.id.Repository]; ask.dispatched(image) {
			repository.PullSecrets = slices.DeleteFunc(repository.PullSecrets, r.secrets.Gone(repository.PullSecrets).Has)
			image.Spec.Images[ask.id.Repository] = repository
		}
	})
	return err
}

// isRefusal tells a verdict on the object from a passing fault.
func isRefusal(err error) bool {
	return apierrors.IsBadRequest(err) || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// say emits the notes that were not true in the round before.
func (r *round) say(m *memory, notes []note) {
	emitted := 0
	for _, n := range notes {
		if !m.said.Has(n) && emitted < notesPerRound {
			r.Recorder.Event(r.job, n.kind, n.reason, n.message)
			emitted++
		}
	}
	m.said = sets.New(notes...)
}

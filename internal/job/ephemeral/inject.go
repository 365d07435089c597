package ephemeral

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/job"
)

const (
	requestsInFlight = 16
	// A round ends after so many pods, so that other jobs get their turn.
	maxInjections         = 256
	firstRetry, lastRetry = 250 * time.Millisecond, 15 * time.Second
)

// refusals spaces out the attempts of a job whose injections fail.
type refusals struct {
	attempts map[types.UID]int
	// rounds counts those in a row that had a refusal.
	rounds  int
	retryAt time.Time
	note    job.Note
}

// inject gives the containers to as many pods as there is room for. Pods that
// refused them go last, or one would hold up the others for good.
func (r *round) inject(ctx context.Context, d *decision) {
	candidates := slices.SortedStableFunc(slices.Values(d.byProgress[untouched]), func(a, b target) int {
		return cmp.Compare(r.refused.attempts[a.UID], r.refused.attempts[b.UID])
	})[:min(d.room, maxInjections)]
	failures := make([]error, len(candidates))
	var group errgroup.Group
	group.SetLimit(requestsInFlight)
	for i, candidate := range candidates {
		group.Go(func() error {
			failures[i] = r.patch(ctx, candidate.Pod)
			return nil
		})
	}
	_ = group.Wait() // errors are in failures

	var first job.Note
	for i, candidate := range candidates {
		if failures[i] == nil {
			r.injected.Insert(candidate.UID)
			continue
		}
		r.refused.attempts[candidate.UID]++
		note := job.Notef(job.WriteRefused, "adding the containers to pod %s failed, and will be tried again: %s", candidate.Name, brief.Cause(failures[i]))
		if first = cmp.Or(first, note); r.refused.attempts[candidate.UID] == 1 {
			r.Recorder.Event(r.job, corev1.EventTypeWarning, createFailed, note.Message)
		}
	}
	if r.refused.note = first; first.Reason == "" {
		r.refused.rounds = 0
		return
	}
	r.refused.retryAt = r.Clock.Now().Add(min(firstRetry<<min(r.refused.rounds, 10), lastRetry))
	r.refused.rounds++
}

func (r *round) patch(ctx context.Context, pod *corev1.Pod) error {
	body, err := r.terms.patch(pod)
	if err != nil {
		return err
	}
	answer := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	err = r.client.SubResource("ephemeralcontainers").Patch(ctx, answer, client.RawPatch(types.StrategicMergePatchType, body))
	// A pod that is gone will leave the targets. A missing subresource is a failure.
	if apierrors.IsNotFound(err) && apierrors.IsNotFound(r.live.Get(ctx, client.ObjectKeyFromObject(pod), answer)) {
		return nil
	}
	return err
}

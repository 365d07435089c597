package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	testingclock "k8s.io/utils/clock/testing"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/roster"
)

type rehearsal[S client.Object] struct {
	round   *Round[S]
	scenery *scenery
	clock   *testingclock.FakePassiveClock
	pods    []*corev1.Pod
	known   map[types.UID]*rollout.Facts
	last    Decision
}

// Rehearse reads what a round would of a set, which may be one that is not stored.
func Rehearse[S client.Object](ctx context.Context, kind Kind[S], set S, api client.Client, gates features.Gates) (rollout.Rehearsal, error) {
	h := &rehearsal[S]{scenery: &scenery{Client: client.NewDryRunClient(api)}, clock: testingclock.NewFakePassiveClock(time.Time{}), known: map[types.UID]*rollout.Facts{}}
	r := &Round[S]{
		controller: &controller[S]{Options: Options{Gates: gates, Clock: h.clock}, kind: kind, Client: h.scenery, Live: api, executor: &executor.Executor{}},
		memory:     &memory[S]{latest: set, decider: kind.NewDecider()},
		Set:        set,
	}
	if err := r.parseSpec(); err != nil {
		return nil, &SpecError{err}
	}
	if kind.IndexClaims != nil {
		if err := kind.IndexClaims(ctx, h.scenery); err != nil {
			return nil, err
		}
	}
	var list corev1.PodList
	if err := api.List(ctx, &list, client.InNamespace(set.GetNamespace()), client.MatchingLabelsSelector{Selector: r.Spec.Selector}); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	h.round = r
	for i := range list.Items {
		if pod := &list.Items[i]; metav1.IsControlledBy(pod, set) || kind.Adopts != nil && isOrphan(pod) && kind.Adopts(set, pod) {
			h.pods, r.Pods = append(h.pods, pod), append(r.Pods, h.facts(pod))
		}
	}
	history, err := (&revision.Keeper{Live: api}).Preview(ctx, r.revisionsOfSet())
	r.History = &history
	return h, err
}

// SpecError says that no plan can be made from a set's spec.
type SpecError struct{ Cause error }

func (e *SpecError) Error() string { return e.Cause.Error() }

func (h *rehearsal[S]) Pods() []*corev1.Pod { return h.pods }

func (h *rehearsal[S]) Hooks() pub.Lifecycle {
	return ptr.Deref(h.round.kind.View(h.round.Set).Hooks, pub.Lifecycle{})
}

func (h *rehearsal[S]) facts(pod *corev1.Pod) *rollout.Facts {
	facts := h.known[pod.UID]
	if facts == nil || facts.Pod != pod {
		facts = rollout.ObserveMember(pod, h.round.Spec.Selector)
		h.known[pod.UID] = facts
	}
	return facts
}

func (h *rehearsal[S]) Standing(pod *corev1.Pod) rollout.Standing {
	facts, history := h.facts(pod), h.round.History
	isOf := func(r *revision.Revision) bool { return r.Hash() == facts.Hash }
	standing := rollout.Standing{
		Revision: facts.Hash, Counted: facts.Active, Available: facts.Active && facts.Serving(),
		Updated: isOf(history.Update) || h.round.kind.PerNode && slices.ContainsFunc(history.Twins(), isOf),
	}
	if found := history.Find(facts.Hash); found != nil {
		standing.Revision = found.Name
	}
	return standing
}

func (h *rehearsal[S]) Plan(ctx context.Context, pods []*corev1.Pod, now time.Time) (*rollout.Plan, error) {
	r := h.round
	h.clock.SetTime(now)
	r.Pods = make([]*rollout.Facts, len(pods))
	for i, pod := range pods {
		r.Pods[i] = h.facts(pod)
	}
	r.executor.Claims = roster.New[*corev1.PersistentVolumeClaim](r.kind.Name)
	if r.kind.ControlsClaims && len(r.Spec.Claims) > 0 {
		var claims corev1.PersistentVolumeClaimList
		if err := h.scenery.List(ctx, &claims, client.InNamespace(r.Set.GetNamespace())); err != nil {
			return nil, fmt.Errorf("listing claims: %w", err)
		}
		for i := range claims.Items {
			r.executor.Claims.Watched(&claims.Items[i])
		}
	}
	var err error
	if h.last, err = r.decider.Decide(ctx, r); err != nil {
		return nil, err
	}
	return h.last.Plan(), nil
}

func (h *rehearsal[S]) Imagine(step *rollout.Step) (*corev1.Pod, error) {
	if step.Claim != nil {
		h.scenery.change(step)
		return nil, nil
	}
	birth, err := h.last.Build(step)
	if err != nil {
		return nil, err
	}
	for _, object := range birth.Claims {
		claim, err := executor.Typed(object, &corev1.PersistentVolumeClaim{})
		if err != nil {
			return nil, err
		}
		claim.UID = types.UID(claim.Name)
		h.scenery.claims[claim.Name] = claim
	}
	if step.Action != rollout.CreatePod {
		return nil, nil
	}
	return executor.Typed(birth.Pod, &corev1.Pod{})
}

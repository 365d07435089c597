package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/overtaken"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/roster"
)

func (r *round) perform(ctx context.Context, outcome *Outcome) (err error) {
	// The step runs in a goroutine of its own, where a panic would end the manager.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s %s: internal error: %v", outcome.Action, outcome.SlotID, cause)
		}
	}()
	// The watch goes on while a round runs. A write that is bound to conflict is saved.
	if writesPod(outcome.Step) && r.Pods.Superseded(outcome.Pod) {
		return errSuperseded
	}
	// A pod that is handed to its preDelete hook for its node's sake does not come back.
	if outcome.Action == rollout.EditPod && outcome.Reason == rollout.NodeExcluded {
		if err := r.workload.Confirm(ctx, outcome.Step); err != nil {
			return describe("updating pod", outcome.Pod.Name, err)
		}
	}
	if err := r.charge(ctx, outcome.Step); err != nil {
		return describe("taking down pod", outcome.Pod.Name, err)
	}
	switch step := outcome.Step; step.Action {
	case rollout.CreatePod, rollout.CreateClaims:
		return r.create(ctx, outcome)
	case rollout.EditPod, rollout.UpdateInPlace:
		return describe("updating pod", step.Pod.Name, r.edit(ctx, outcome))
	case rollout.DeletePod:
		return describe("deleting pod", step.Pod.Name, remove(ctx, r, step, r.Pods, step.Pod))
	case rollout.EditClaim:
		return describe("updating claim", step.Claim.Name, r.editClaim(ctx, step))
	case rollout.DeleteClaim:
		return describe("deleting claim", step.Claim.Name, remove(ctx, r, step, r.Claims, step.Claim))
	default:
		return fmt.Errorf("action %q cannot be carried out", step.Action)
	}
}

func (r *round) create(ctx context.Context, outcome *Outcome) error {
	birth, err := r.workload.Build(outcome.Step)
	if err != nil {
		return fmt.Errorf("building a pod: %w", err)
	}
	outcome.SlotID = birth.ID
	for _, claim := range birth.Claims {
		if err := add(ctx, r.Executor, r.Claims, claim, &corev1.PersistentVolumeClaim{}); err != nil {
			return describe("creating claim", claim.GetName(), err)
		}
		outcome.CreatedClaims = append(outcome.CreatedClaims, claim.GetName())
	}
	if outcome.Action == rollout.CreateClaims {
		return nil
	}
	err = add(ctx, r.Executor, r.Pods, birth.Pod, &corev1.Pod{})
	outcome.Created = birth.Pod.GetName()
	if pod, typed := birth.Pod.(*corev1.Pod); typed && err == nil && birth.OpenGates {
		// If this fails, the next round's upkeep does the same.
		if next, failed := r.patch(ctx, r.Client, pod, podedit.FirstGates); failed == nil && next != pod {
			r.Pods.Changed(next, r.Clock.Now())
		}
	}
	return describe("creating pod", cmp.Or(outcome.Created, "for "+birth.ID), err)
}

// add creates an object, using blank to hold an unstructured one for the roster.
func add[T client.Object](ctx context.Context, e *Executor, known *roster.Roster[T], object client.Object, blank T) error {
	if err := e.Client.Create(ctx, object); err != nil {
		return err
	}
	created, err := Typed(object, blank)
	if err == nil {
		known.Created(created, e.Clock.Now())
	}
	return err
}

// Typed returns an object of a Birth in its Go type, in blank if it is unstructured.
func Typed[T client.Object](object client.Object, blank T) (T, error) {
	switch object := object.(type) {
	case T:
		return object, nil
	case *unstructured.Unstructured:
		return blank, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, blank)
	default:
		return blank, fmt.Errorf("a %T is no %T", object, blank)
	}
}

func remove[T client.Object](ctx context.Context, r *round, step *rollout.Step, known *roster.Roster[T], object T) error {
	if err := r.workload.Confirm(ctx, step); err != nil {
		return err
	}
	e := r.Executor
	err := e.Client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
	if err == nil {
		known.Deleted(object, e.Clock.Now())
	}
	return noteOutdated(e, known, object, err)
}

func noteOutdated[T client.Object](e *Executor, known *roster.Roster[T], object T, err error) error {
	if overtaken.Is(err) {
		known.Outdated(object, e.Clock.Now())
	}
	return err
}

func (r *round) edit(ctx context.Context, outcome *Outcome) error {
	pod := outcome.Pod
	// If the server refused the new image last time, ask first. Otherwise each
	// retry would take the pod out of service for nothing.
	if last := r.retries.last(outcome.Step); last != nil && last.verdict != outdated && last.failedEdit > 0 && last.failedEdit < len(outcome.Edits) {
		outcome.failedEdit = last.failedEdit
		if _, err := r.patch(ctx, client.NewDryRunClient(r.Client), pod, outcome.Edits[last.failedEdit].Patch); err != nil {
			outcome.rehearsed = true
			return err
		}
	}
	for i, edit := range outcome.Edits {
		outcome.failedEdit = i
		render := edit.Patch
		if pod != outcome.Pod {
			render = edit.FollowUp
		}
		next, err := r.patch(ctx, r.Client, pod, render)
		if err != nil {
			return err
		}
		if next != pod {
			r.Pods.Changed(next, r.Clock.Now())
		}
		pod = next
	}
	return nil
}

// patch returns the pod itself if the edit changes nothing.
func (r *round) patch(ctx context.Context, writer client.Client, pod *corev1.Pod, render func(*corev1.Pod, time.Time) (*podedit.Patch, error)) (*corev1.Pod, error) {
	patch, err := render(pod, r.Clock.Now())
	if err != nil || patch == nil {
		return pod, err
	}
	body := client.RawPatch(patch.Type, patch.Body)
	// These patches come from Go types, so the server's search for unknown fields is spared.
	unchecked := client.FieldValidation(metav1.FieldValidationIgnore)
	next := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	if patch.Subresource != "" {
		err = writer.SubResource(patch.Subresource).Patch(ctx, next, body, unchecked)
	}
	// Servers before 1.32 have no resize subresource, and take resources with the pod.
	if patch.Subresource == "" || patch.Subresource == podedit.Resize && apierrors.IsNotFound(err) {
		err = writer.Patch(ctx, next, body, unchecked)
	}
	return next, noteOutdated(r.Executor, r.Pods, pod, patch.Explain(pod, err))
}

func (r *round) editClaim(ctx context.Context, step *rollout.Step) error {
	claim := step.Claim.DeepCopy()
	step.ClaimEdit(claim)
	err := r.Client.Patch(ctx, claim, client.MergeFromWithOptions(step.Claim, client.MergeFromWithOptimisticLock{}))
	if err == nil {
		r.Claims.Changed(claim, r.Clock.Now())
	}
	return noteOutdated(r.Executor, r.Claims, step.Claim, err)
}

const maxErrorLength = 1000

// writeError is a failed write in words that are fit for events and status.
type writeError struct {
	text  string
	cause error
}

func (e *writeError) Error() string { return e.text }
func (e *writeError) Unwrap() error { return e.cause }

// describe keeps the first line of an error: the server follows some refusals
// with a diff of the pod, env values included.
func describe(doing, name string, err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsInvalid(err) {
		text, _, _ = strings.Cut(status.Error(), "\n")
	}
	return &writeError{fmt.Sprintf("%s %s: %.*s", doing, name, maxErrorLength, text), err}
}

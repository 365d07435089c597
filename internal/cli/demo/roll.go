package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/terminal"
)

// canaryPause lets a viewer see that the canary holds.
const canaryPause = 1500 * time.Millisecond

func (s *stage) roll(ctx context.Context, r release) error {
	s.screen.Heading("%s: starting on %s", r.object, r.oldImage)
	view := newView(s.screen, r)
	if err := s.follow(ctx, r, view, goal{}); err != nil {
		return err
	}
	before, err := observe(ctx, s.api, r)
	if err != nil {
		return err
	}
	if before.wanted() == 0 {
		s.screen.Say(terminal.Busy, "  It has 0 replicas, so there is nothing to roll. Raise spec.replicas to see a rollout.")
		return nil
	}
	plan := planFor(before.set)
	for _, note := range plan.notes {
		s.screen.Say(terminal.Busy, "  %s", note)
	}
	for _, updated := range plan.waves {
		if err := s.runWave(ctx, r, view, plan, before, updated); err != nil {
			return err
		}
	}
	after, err := observe(ctx, s.api, r)
	if err != nil {
		return err
	}
	s.screen.Heading("%s: before and after, read from the API server", r.object)
	result := compare(before.pods, after.pods)
	s.screen.Print(result.lines()...)
	if plan.keepsPods && !result.allKept() {
		return errors.New("the update should have kept every pod's UID, node and IP, and did not")
	}
	return nil
}

func (s *stage) runWave(ctx context.Context, r release, view *view, plan plan, before snapshot, updated int) error {
	canary := updated < plan.replicas
	if canary {
		s.screen.Heading("%s: canary, %d of %d pods to %s", r.object, updated, plan.replicas, r.newImage)
	} else {
		s.screen.Heading("%s: all pods to %s", r.object, r.newImage)
	}
	generation, err := s.release(ctx, r, before.set, plan.replicas-updated)
	if err != nil {
		return fmt.Errorf("changing the image: %w", err)
	}
	if plan.byDeletion {
		// A pod deleted before the new template is seen would come back old.
		if err := s.follow(ctx, r, view, goal{generation: generation}); err != nil {
			return err
		}
		if err := s.askToDelete(ctx, r, before.pods[:updated]); err != nil {
			return err
		}
	}
	if err := s.follow(ctx, r, view, goal{generation: generation, updated: updated}); err != nil {
		return err
	}
	if canary && s.screen.Live() {
		return sleep(ctx, canaryPause)
	}
	return nil
}

// release sets image and partition in one write, so that no pod slips past
// the canary. It returns the generation that this made.
func (s *stage) release(ctx context.Context, r release, set *v1beta1.CloneSet, partition int) (int64, error) {
	operations := []jsonpatch.Operation{jsonpatch.NewOperation("replace", "/spec/template/spec/containers/0/image", r.newImage)}
	if set.Spec.UpdateStrategy.RollingUpdate != nil {
		operations = append(operations,
			jsonpatch.NewOperation("add", "/spec/updateStrategy/rollingUpdate/partition", partition),
			jsonpatch.NewOperation("add", "/spec/updateStrategy/rollingUpdate/paused", false))
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return 0, err
	}
	patched := &v1beta1.CloneSet{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: set.Name}}
	err = s.api.Patch(ctx, patched, client.RawPatch(types.JSONPatchType, patch))
	return patched.Generation, err
}

// askToDelete leaves the deleting to the CloneSet, which minds its budget and hooks.
func (s *stage) askToDelete(ctx context.Context, r release, pods []podFacts) error {
	mark := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, pub.SpecifiedDeleteLabel))
	for _, facts := range pods {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: r.key().Namespace, Name: facts.name}}
		if err := client.IgnoreNotFound(s.api.Patch(ctx, pod, mark)); err != nil {
			return fmt.Errorf("marking pod %s for deletion: %w", facts.name, err)
		}
	}
	return nil
}

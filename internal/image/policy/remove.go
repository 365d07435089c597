package policy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/holds"
	"refit.dev/refit/internal/image/safety"
	"refit.dev/refit/internal/overtaken"
)

const (
	// requestAnnotation holds a hash of what a policy's NodeCleanup asks for.
	requestAnnotation = "refit.dev/request-hash"
	// Holds are only a guess here, which the NodeCleanup checks, so they may be old.
	holdsAge, holdsRecheck = time.Minute, 5 * time.Minute
	// longestRepeat is the most time before a request that left images behind is made again.
	longestRepeat = time.Hour
)

// removeUnused asks for a NodeCleanup when images have expired that nothing seems to hold.
func (v *visit) removeUnused(ctx context.Context) error {
	earlier, err := v.Cleanups.OnNode(ctx, v.node.Name, v1alpha1.FromPolicy)
	if err != nil {
		return err
	}
	var last v1alpha1.NodeCleanup
	if len(earlier) > 0 {
		if last = earlier[0]; !last.Status.Phase.Finished() {
			if !v.stillWants(last.Spec) {
				return overtaken.Ignore(v.client.Delete(ctx, &last, client.Preconditions{UID: &last.UID}))
			}
			return nil
		}
	}
	if v.seen == nil || len(v.seen.Unused) == 0 {
		return nil
	}
	v.In(holdsRecheck)
	spec := v1alpha1.NodeCleanupSpec{UnusedFor: v.spec.UnusedFor, DryRun: v.dryRun}
	if spec.Images, err = v.unheld(ctx); err != nil || len(spec.Images) == 0 {
		return err
	}
	request := hash(spec.Images, spec.UnusedFor.Value(), spec.DryRun)
	if ended := last.Status.CompletionTime; last.Annotations[requestAnnotation] == request && ended != nil {
		if spec.DryRun && last.Status.Phase == v1alpha1.CleanupSucceeded || !v.Passed(ended.Add(min(max(spec.UnusedFor.Value(), retryPause), longestRepeat))) {
			return nil
		}
	}
	// The cache may lack the edit that was meant to stop this.
	if all, err := v.policies(ctx, v.live); err != nil || !merge(all, v.node).stillWants(spec) {
		return err
	}
	order := v1alpha1.NewNodeCleanup(v.node, v1alpha1.FromPolicy, spec)
	// The same name again, should the cache lack the last round's write.
	order.Name, order.Annotations = "policy-"+hash(request, last.UID)[:10]+"-"+v1alpha1.NodeLabelValue(v.node.Name), map[string]string{requestAnnotation: request}
	return overtaken.Ignore(v.client.Create(ctx, order))
}

func (m merged) stillWants(spec v1alpha1.NodeCleanupSpec) bool {
	return m.dryRun == spec.DryRun && m.spec.UnusedFor.Value() == spec.UnusedFor.Value()
}

func (v *visit) unheld(ctx context.Context) (ids []string, _ error) {
	moment := time.Now().Add(-holdsAge)
	if edited := *v.edited.Load(); edited.After(moment) {
		moment = edited
	}
	briefing, err := v.Holds.Brief(ctx, v.node, moment)
	if errors.Is(err, holds.ErrUnusable) {
		v.Recorder.Event(v.node, corev1.EventTypeWarning, "CleanupWaiting", err.Error())
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var guard safety.Guard
	guard.Brief(briefing)
	for _, image := range v.seen.Unused {
		if reason, _ := guard.Holding(image); reason == "" {
			ids = append(ids, image.ID)
		}
	}
	return ids, nil
}

func hash(parts ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

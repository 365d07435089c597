package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/image/safety"
)

// freshness is the age at which pods and the run are read from the server again.
// The watches tell of changes sooner, but one that has stalled would not say so.
const freshness = time.Second

// run is one NodeCleanup's work.
type run struct {
	*cleaner
	evidence
	order  *v1alpha1.NodeCleanup
	pods   []*corev1.Pod
	readAt time.Time
}

// run returns the status that ends the agent's turn.
func (c *cleaner) run(ctx context.Context, order *v1alpha1.NodeCleanup) *v1alpha1.NodeCleanupStatus {
	c.usage.turns.Add(1)
	defer c.usage.turns.Add(1)
	r := &run{cleaner: c, order: order}
	asked := requestOf(order)
	outcomes, err := r.clean(ctx, asked)
	answer := &v1alpha1.NodeCleanupStatus{Phase: v1alpha1.CleanupSucceeded, CleanupReport: asked.report(outcomes)}
	switch {
	case err != nil:
		answer.Phase, answer.Message = v1alpha1.CleanupFailed, brief.Cut(err.Error(), maxText)
		answer.NotOnNode = nil
		c.kit.Logger.Error(err, "Cleanup stopped", "run", order.Name)
	case asked.offer && answer.Removed > 0:
		answer.Phase, answer.Message, answer.CleanupReport = v1alpha1.CleanupScanning, "waiting for the manager to start the scanner", offerOf(outcomes)
		return answer
	default:
		answer.Message = summary(answer.CleanupReport, order.Spec.DryRun)
	}
	if !order.Spec.DryRun && len(order.Spec.Images) > 0 {
		c.metrics.count(answer)
		for _, entry := range answer.NotOnNode {
			c.kit.Logger.Info("image is not on node", "image", entry, "run", order.Name)
		}
	}
	if err == nil && answer.KeptBy[v1alpha1.KeptRefused]+answer.KeptBy[v1alpha1.KeptNotReached] > 0 {
		c.record(referenceTo(order), corev1.EventTypeWarning, "RemovalIncomplete", "node "+c.kit.Node+": "+answer.Message)
	}
	return answer
}

func (r *run) clean(ctx context.Context, asked request) ([]v1alpha1.ImageOutcome, error) {
	release, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	images, err := r.images(ctx)
	if err != nil {
		return nil, err
	}
	guard, err := r.look(ctx)
	if err != nil {
		return nil, err
	}
	dry, end := r.order.Spec.DryRun || asked.offer, r.kit.Clock.Now().Add(r.Budget)
	var outcomes []v1alpha1.ImageOutcome
	for _, image := range asked.inOrder(images) {
		outcome := r.judge(asked, guard, image)
		switch {
		case outcome.Reason != "":
		case dry:
			outcome.Removed = true
		case err != nil || !r.kit.Clock.Now().Before(end):
			outcome.Reason = v1alpha1.KeptNotReached
		default:
			if outcome, err = r.remove(ctx, asked, image); err != nil {
				outcome = v1alpha1.ImageOutcome{LocalImage: image, Reason: v1alpha1.KeptNotReached}
			}
		}
		if outcomes = append(outcomes, outcome); !dry && asked.covers(image) {
			r.log(outcome)
		}
	}
	return outcomes, err
}

func (r *run) connect(ctx context.Context) (release func(), err error) {
	briefing := r.order.Status.Briefing
	if briefing == nil {
		return nil, errors.New("the manager has not said what holds images")
	}
	endpoint, err := r.Location.Configured(briefing.RuntimeAddress, briefing.WindowsRuntimeAddress)
	if err != nil {
		return nil, err
	}
	if endpoint == "" {
		r.runtime, err = r.kit.Runtimes.Await(ctx)
		return func() {}, err
	}
	if r.runtime, err = cri.Dial(ctx, endpoint); err != nil {
		return nil, fmt.Errorf("the configured runtime at %s does not answer: %w", endpoint, err)
	}
	return r.runtime.Close, nil
}

// look gathers all that holds images now. If any of it cannot be read, the run ends.
func (r *run) look(ctx context.Context) (*safety.Guard, error) {
	if now := r.kit.Clock.Now(); now.Sub(r.readAt) >= freshness {
		pods, err := r.kit.PodAPI.List(ctx, fields.Set{"spec.nodeName": r.kit.Node}, kube.TrimPod)
		if err != nil {
			return nil, fmt.Errorf("listing the node's pods: %w", err)
		}
		order, err := r.api.Get(ctx, "", r.order.Name)
		if err != nil {
			return nil, fmt.Errorf("reading the NodeCleanup: %w", err)
		}
		r.pods, r.order.ResourceVersion, r.order.Status, r.readAt = pods, order.ResourceVersion, order.Status, now
	}
	guard, err := r.guard(ctx, slices.Concat(r.pods, r.kit.Pods.List()))
	if err != nil {
		return nil, err
	}
	order, err := r.newest(r.order)
	if err != nil {
		return nil, err
	}
	if order.Status.Phase != v1alpha1.CleanupRunning || order.Status.Briefing == nil {
		return nil, errors.New("the manager has ended the run")
	}
	guard.Brief(order.Status.Briefing)
	return guard, nil
}

// judge leaves the reason empty for an image that is to go.
func (r *run) judge(asked request, guard *safety.Guard, image v1alpha1.LocalImage) v1alpha1.ImageOutcome {
	outcome := v1alpha1.ImageOutcome{LocalImage: image}
	outcome.Reason, outcome.Detail = guard.Holding(image)
	switch {
	case outcome.Reason != "":
	case !asked.covers(image):
		outcome.Reason = v1alpha1.KeptNotRequested
	case asked.condemned != nil && !asked.condemned[image.ID]:
		outcome.Reason = v1alpha1.KeptNotCondemned
	case asked.unusedFor > 0 && !r.usage.unusedFor(image, asked.unusedFor):
		outcome.Reason = v1alpha1.KeptRecentlyUsed
	}
	return outcome
}

// remove decides again, on fresh evidence: the runtime itself removes even an image in use.
func (r *run) remove(ctx context.Context, asked request, listed v1alpha1.LocalImage) (v1alpha1.ImageOutcome, error) {
	image, err := r.image(ctx, listed.ID)
	if err != nil || image == nil {
		return v1alpha1.ImageOutcome{LocalImage: listed, Removed: true}, err
	}
	guard, err := r.look(ctx)
	if err != nil {
		return v1alpha1.ImageOutcome{}, err
	}
	outcome := r.judge(asked, guard, *image)
	if outcome.Reason != "" {
		return outcome, nil
	}
	ctx, cancel := context.WithTimeout(ctx, max(r.Budget, time.Minute))
	defer cancel()
	_, err = r.runtime.Images.RemoveImage(ctx, &runtimeapi.RemoveImageRequest{Image: &runtimeapi.ImageSpec{Image: image.ID}})
	if outcome.Removed = err == nil || status.Code(err) == codes.NotFound; outcome.Removed {
		r.usage.forget(image.ID)
	} else {
		outcome.Reason, outcome.Detail = v1alpha1.KeptRefused, brief.Cut(status.Convert(err).Message(), maxText)
	}
	return outcome, nil
}

// log keeps Eraser's phrases, which log queries look for.
func (r *run) log(outcome v1alpha1.ImageOutcome) {
	logger := r.kit.Logger.WithValues("imageID", outcome.ID, "names", outcome.Names, "run", r.order.Name)
	switch outcome.Reason {
	case "":
		logger.Info("removed image", "bytes", outcome.SizeBytes)
	case v1alpha1.KeptInUse:
		logger.Info("image is running", "holder", outcome.Detail)
	case v1alpha1.KeptExcluded:
		logger.Info("image is excluded", "pattern", outcome.Detail)
	default:
		logger.Info("image is kept", "reason", outcome.Reason, "detail", outcome.Detail)
	}
}

package manager

import (
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/policy"
	"refit.dev/refit/internal/features"
)

// affinityControllers waits for both CRDs, one after the other.
func (w *wiring) affinityControllers() []controller {
	if !w.Gates.Enabled(features.ContainerAffinity) {
		return nil
	}
	return []controller{{name: "affinitypolicy", needs: resources(v1alpha1.GroupVersion, "affinitypolicies", "nodetopologies"), add: func() error {
		return policy.Add(w.manager, policy.Options{RateLimiter: w.Retry.limiter, Recorder: w.recorder("affinitypolicy-controller")})
	}}}
}

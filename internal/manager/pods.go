package manager

import (
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/internal/admission/pods"
)

func (w *wiring) podWebhooks() error {
	w.webhooks.Register("/mutate-pod", &admission.Webhook{Handler: finishing(pods.Handler(w.sidecarSteps()...))})
	return nil
}

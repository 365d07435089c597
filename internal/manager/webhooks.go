package manager

import (
	"context"
	"errors"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
)

// longestAdmission is the most that an API server waits for a webhook.
const longestAdmission = 30 * time.Second

// addWebhooks registers every path, whatever the gates say. Only the handlers
// of pods may read a cache: the others answer before any is filled.
func (w *wiring) addWebhooks() error {
	server := w.webhooks
	server.Register("/healthz", http.HandlerFunc(alive))
	server.Register("/convert", conversion.NewWebhookHandler(w.scheme, w.manager.GetConverterRegistry()))

	return errors.Join(
		w.podWebhooks(),
		w.workloadWebhooks(),
		w.jobWebhooks(),
		w.unitedWebhooks(),
		w.distributionWebhooks(),
		w.imageWebhooks(),
		w.restartWebhooks(),
		w.probeWebhooks(),
		w.steeringWebhooks(),
		w.sidecarWebhooks(),
		w.guardWebhooks(),
	)
}

// admit also serves the path with a version in it, which released charts use.
func (w *wiring) admit(verb, kind string, handler admission.Handler) {
	routed := admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		if request.Operation == admissionv1.Delete {
			return w.deletions.Handle(ctx, request)
		}
		return handler.Handle(ctx, request)
	})
	for _, version := range []string{"", "v1alpha1-"} {
		w.answer("/"+verb+"-apps-kruise-io-"+version+kind, routed)
	}
}

func (w *wiring) answer(path string, handler admission.Handler) {
	w.webhooks.Register(path, &admission.Webhook{Handler: finishing(handler)})
}

// finishing lets a request outlast the start of a shutdown. Cancelled, its dry
// run would fail and an unchecked template would be admitted.
func finishing(handler admission.Handler) admission.HandlerFunc {
	return func(ctx context.Context, request admission.Request) admission.Response {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestAdmission)
		defer cancel()
		return handler.Handle(ctx, request)
	}
}

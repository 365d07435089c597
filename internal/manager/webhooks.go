package manager

import (
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"refit.dev/refit/internal/admission/unserved"
	"refit.dev/refit/internal/workload/cloneset/admit"
)

// addWebhooks registers every path, whatever the gates say. No handler may read
// a cache here: they answer before any is filled.
func (w *wiring) addWebhooks() error {
	server := w.manager.GetWebhookServer()
	server.Register("/healthz", http.HandlerFunc(alive))
	server.Register("/convert", conversion.NewWebhookHandler(w.scheme, w.manager.GetConverterRegistry()))
	server.Register("/", unserved.Handler(w.Gates))

	options := admit.Options{Gates: w.Gates, Config: w.manager.GetConfig(), AllowPrivileged: w.AllowPrivileged}
	validator, err := admit.Validator(options)
	if err != nil {
		return err
	}
	w.admit("mutate", "cloneset", admit.Mutator(options))
	w.admit("validate", "cloneset", validator)
	return nil
}

// admit also serves the path with a version in it, which released charts use.
func (w *wiring) admit(verb, kind string, handler admission.Handler) {
	for _, version := range []string{"", "v1alpha1-"} {
		w.webhooks.Register("/"+verb+"-apps-kruise-io-"+version+kind, &admission.Webhook{Handler: handler})
	}
}

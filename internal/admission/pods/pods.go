// Package pods is the one pipeline that new pods pass through.
package pods

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Creation is a pod on its way in.
type Creation struct {
	// Pod holds the changes of the steps so far. Its namespace is filled in.
	Pod *corev1.Pod
	// DryRun forbids a step to store anything.
	DryRun bool

	warnings []string
}

// Warn tells the pod's author of something that does not refuse the pod.
func (c *Creation) Warn(text string) {
	if !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

// Step edits the pod, or refuses it with an error. Several webhook entries may
// cover one pod, so a second run must change nothing.
type Step func(ctx context.Context, creation *Creation) error

// Handler runs the steps in order, and answers with a patch of what they changed.
func Handler(steps ...Step) admission.Handler {
	return admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		if request.Operation != admissionv1.Create || request.SubResource != "" {
			return admission.Allowed("")
		}
		creation := Creation{Pod: &corev1.Pod{}, DryRun: request.DryRun != nil && *request.DryRun}
		if err := utiljson.Unmarshal(request.Object.Raw, creation.Pod); err != nil {
			return admission.Errored(http.StatusBadRequest, fmt.Errorf("reading the pod: %w", err))
		}
		creation.Pod.Namespace = request.Namespace
		response := creation.run(ctx, request.Object.Raw, steps)
		return response.WithWarnings(creation.warnings...)
	})
}

func (c *Creation) run(ctx context.Context, submitted []byte, steps []Step) admission.Response {
	before, err := json.Marshal(c.Pod)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	for _, step := range steps {
		if err := step(ctx, c); err != nil {
			return admission.Denied(err.Error())
		}
	}
	after, err := json.Marshal(c.Pod)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	var changes patch
	if err := changes.compare("", submitted, before, after); err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.Patched("", changes...)
}

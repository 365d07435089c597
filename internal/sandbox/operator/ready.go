package operator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/scope"
)

// probeSet is in v1alpha1, so that even a dry run has to convert it.
const probeSet = `{
	"apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet",
	"metadata": {"namespace": "kube-system", "generateName": "refit-probe-"},
	"spec": {
		"selector": {"matchLabels": {"app": %q}},
		"template": {"metadata": {"labels": {"app": "probe"}}, "spec": {"containers": [{"name": "app", "image": "probe"}]}}
	}
}`

// awaitReady goes beyond /readyz: the API server loads a patched address a
// little later, and each of its three kinds of webhook on its own.
func awaitReady(ctx context.Context, api client.Client, healthURL string, exited <-chan struct{}) error {
	return await(ctx, exited, func(ctx context.Context) error {
		if err := get(ctx, healthURL+"/readyz"); err != nil {
			return err
		}
		set, err := dryRun(ctx, api, "probe")
		if err != nil {
			return err
		}
		if _, found, _ := unstructured.NestedInt64(set.Object, "spec", "revisionHistoryLimit"); !found {
			return errors.New("the API server does not call the mutating webhook")
		}
		if _, err := dryRun(ctx, api, "mismatch"); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "admission webhook") {
			return errors.Join(errors.New("the API server does not call the validating webhook"), err)
		}
		if !scope.InForce(ctx, api, metav1.NamespaceSystem) {
			return errors.New("no leader has aimed the pod webhooks")
		}
		return nil
	})
}

func dryRun(ctx context.Context, api client.Client, selected string) (*unstructured.Unstructured, error) {
	set := &unstructured.Unstructured{}
	if err := set.UnmarshalJSON(fmt.Appendf(nil, probeSet, selected)); err != nil {
		return nil, err
	}
	return set, api.Create(ctx, set, client.DryRunAll)
}

func get(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, bytes.TrimSpace(body))
	}
	return err
}

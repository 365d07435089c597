package install

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/admission/certs"
)

// A caller is one of the chart's webhook configurations or CRDs, as the cluster has it.
type caller struct {
	kind, name string
	// object is nil if the cluster lacks it.
	object client.Object
}

func (c caller) String() string { return c.kind + " " + c.name }

// foreign reports whether the object exists, and is not from Refit's chart.
func (c caller) foreign() bool { return c.object != nil && c.object.GetLabels()[nameLabel] != product }

func (c caller) ofEraser() bool { return strings.HasSuffix(c.name, ".eraser.sh") }

func (c caller) isCRD() bool { return c.kind == "CustomResourceDefinition" }

func (c *Cluster) callers(ctx context.Context) ([]caller, error) {
	crds, err := deploy.CRDs()
	if err != nil {
		return nil, err
	}
	callers := []caller{
		{"MutatingWebhookConfiguration", certs.MutatingConfiguration, &admissionv1.MutatingWebhookConfiguration{}},
		{"ValidatingWebhookConfiguration", certs.ValidatingConfiguration, &admissionv1.ValidatingWebhookConfiguration{}},
	}
	for _, crd := range crds {
		callers = append(callers, caller{"CustomResourceDefinition", crd.Name, &apiextensionsv1.CustomResourceDefinition{}})
	}
	for i, each := range callers {
		if err := c.api.Get(ctx, client.ObjectKey{Name: each.name}, each.object); apierrors.IsNotFound(err) {
			callers[i].object = nil
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", each, err)
		}
	}
	return callers, nil
}

// refuseOpenKruise keeps two operators from acting on the same objects.
func (c *Cluster) refuseOpenKruise(ctx context.Context) error {
	const remedy = "Refit serves the same kinds, so the two cannot share a cluster. Nothing was changed: see refit install --take-over --dry-run"
	var deployments appsv1.DeploymentList
	if err := c.api.List(ctx, &deployments, client.MatchingFields{"metadata.name": kruiseManager}); err != nil {
		return fmt.Errorf("looking for OpenKruise: %w", err)
	}
	if len(deployments.Items) > 0 {
		return fmt.Errorf("OpenKruise is installed: its Deployment is %s.\n%s", client.ObjectKeyFromObject(&deployments.Items[0]), remedy)
	}
	callers, err := c.callers(ctx)
	for _, each := range callers {
		if each.foreign() {
			if each.ofEraser() {
				return fmt.Errorf("this cluster has Eraser, or parts of it: %s is not from Refit's chart.\n%s", each, remedy)
			}
			return fmt.Errorf("OpenKruise is installed, or left parts behind: %s is not from Refit's chart.\n%s", each, remedy)
		}
	}
	return err
}

// restoreServices undoes what a manager outside the cluster wrote. Applying the chart would put the Service
// beside that manager's URL, and the server refuses an entry that has both.
func (c *Cluster) restoreServices(ctx context.Context, namespace string) error {
	callers, err := c.callers(ctx)
	if err != nil {
		return err
	}
	for _, each := range callers {
		var operations []jsonpatch.Operation
		for _, hook := range certs.HooksOf(each.object) {
			if hook.Config.URL == nil {
				continue
			}
			address, err := url.Parse(*hook.Config.URL)
			if err != nil {
				return fmt.Errorf("reading %s: %w", each, err)
			}
			service := admissionv1.ServiceReference{Namespace: namespace, Name: serviceName, Path: &address.Path}
			operations = append(operations, jsonpatch.NewOperation("replace", hook.Pointer, admissionv1.WebhookClientConfig{Service: &service}))
		}
		if len(operations) == 0 {
			continue
		}
		patch, err := json.Marshal(operations)
		if err != nil {
			return err
		}
		if err := c.api.Patch(ctx, each.object, client.RawPatch(types.JSONPatchType, patch)); err != nil {
			return fmt.Errorf("pointing %s back at the Service: %w", each, err)
		}
	}
	return nil
}

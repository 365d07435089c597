// Package operator installs Refit in a sandbox and runs its manager there.
package operator

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/manager"
)

const (
	patience     = 2 * time.Minute
	pollInterval = 20 * time.Millisecond
)

// Install creates those of the namespace, the CRDs and the webhook
// configurations that are missing, and returns once the kinds are served.
func Install(ctx context.Context, config *rest.Config) error {
	api, err := newClient(config)
	if err != nil {
		return err
	}
	crds, crdErr := deploy.CRDs()
	mutating, mutatingErr := deploy.MutatingWebhooks()
	validating, validatingErr := deploy.ValidatingWebhooks()
	if err := errors.Join(crdErr, mutatingErr, validatingErr); err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: manager.DefaultOptions().Webhook.Namespace}}
	objects := []client.Object{namespace, mutating, validating}
	for _, crd := range crds {
		objects = append(objects, crd)
	}
	for _, object := range objects {
		if err := api.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("installing %s: %w", object.GetName(), err)
		}
	}
	return await(ctx, nil, func(context.Context) error {
		for _, crd := range crds {
			// Only an established CRD is in discovery.
			if _, err := api.RESTMapper().RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}); err != nil {
				return err
			}
		}
		return nil
	})
}

// newClient leaves out a transport wrapper, which is there to count or break
// the manager's requests and not this package's.
func newClient(config *rest.Config) (client.Client, error) {
	config = rest.CopyConfig(config)
	config.WrapTransport, config.QPS, config.ContentType, config.AcceptContentTypes = nil, -1, "", ""
	config.WarningHandlerWithContext = rest.NoWarnings{}
	return client.New(config, client.Options{Scheme: apischeme.New()})
}

// await repeats check until it passes, or until exited is closed.
func await(ctx context.Context, exited <-chan struct{}, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting: %w", ctx.Err(), err)
		case <-exited:
			return errors.New("the manager ended before it was ready")
		case <-time.After(pollInterval):
		}
	}
}

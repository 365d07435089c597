package manager

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/internal/alarm"
)

// A controller joins the manager once what it reads can be read.
type controller struct {
	name string
	// needs are the custom resources that it watches.
	needs []schema.GroupVersionResource
	add   func() error
}

func resources(version schema.GroupVersion, names ...string) (all []schema.GroupVersionResource) {
	for _, name := range names {
		all = append(all, version.WithResource(name))
	}
	return all
}

// launcher adds a controller to the running manager. Adding it sooner would
// start caches that cannot fill before API servers trust the conversion webhook.
type launcher struct {
	*wiring
	controller
}

// NeedLeaderElection is false so that a standby fills its caches too.
func (launcher) NeedLeaderElection() bool { return false }

func (l launcher) Start(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-l.certificates.Ready():
	}
	if err := l.launch(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("starting controller %s: %w", l.name, err)
	}
	return nil
}

func (l launcher) launch(ctx context.Context) error {
	for _, resource := range l.needs {
		if err := l.await(ctx, resource); err != nil {
			return err
		}
	}
	return l.add()
}

func (l launcher) await(ctx context.Context, resource schema.GroupVersionResource) error {
	discovered := func(context.Context) (bool, error) {
		_, err := l.manager.GetRESTMapper().KindFor(resource)
		return err == nil, nil
	}
	if found, _ := discovered(ctx); found {
		return nil
	}
	name := resource.GroupResource().String()
	l.logger().Info("The controller waits for its CRD", "controller", l.name, "crd", name, "version", resource.Version)
	crds, err := apiextensionsclient.NewForConfig(l.manager.GetConfig())
	if err != nil {
		return err
	}
	source := toolscache.NewListWatchFromClient(crds.RESTClient(), "customresourcedefinitions", "", fields.OneTermEqualSelector("metadata.name", name))
	_, err = watchtools.UntilWithSync(ctx, source, &apiextensionsv1.CustomResourceDefinition{}, nil, func(event watch.Event) (bool, error) {
		crd, ok := event.Object.(*apiextensionsv1.CustomResourceDefinition)
		return ok && event.Type != watch.Deleted &&
			apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) && apihelpers.HasServedCRDVersion(crd, resource.Version), nil
	})
	if err != nil {
		return err
	}
	// Discovery lags a little behind the condition.
	return wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, discovered)
}

// limiter returns a new back-off, for one controller.
func (r Retry) limiter() workqueue.TypedRateLimiter[reconcile.Request] {
	return limiterOf[reconcile.Request](r)
}

func (r Retry) backoff() *alarm.Backoff { return &alarm.Backoff{TypedRateLimiter: r.limiter()} }

func limiterOf[R comparable](r Retry) workqueue.TypedRateLimiter[R] {
	return workqueue.NewTypedMaxOfRateLimiter(
		workqueue.NewTypedItemExponentialFailureRateLimiter[R](r.BaseDelay, r.MaxDelay),
		&workqueue.TypedBucketRateLimiter[R]{Limiter: rate.NewLimiter(rate.Limit(r.QPS), r.BucketSize)},
	)
}

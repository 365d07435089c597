package distribution

import (
	"context"
	"fmt"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/overtaken"
)

// Own names the manager's configuration and certificates, which no distribution may write.
type Own struct {
	Namespace           string
	Secrets, ConfigMaps []string
}

// Options configures the controller.
type Options struct {
	Controller controller.Options
	Clock      clock.PassiveClock
	Own        Own
	// Namespace confines the controller; empty means all.
	Namespace string
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Controller reconciles ResourceDistributions.
type Controller struct {
	Options
	client   client.Client
	live     client.Reader
	metadata metadata.Interface

	mu      sync.Mutex
	life    context.Context
	queue   queue
	watches map[string]*namesakes
}

// Add starts the controller.
func Add(mgr manager.Manager, options Options) error {
	partial, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	c := &Controller{Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), metadata: partial, watches: map[string]*namesakes{}}
	return builder.ControllerManagedBy(mgr).Named("resourcedistribution-controller").WithOptions(options.Controller).
		For(&v1beta1.ResourceDistribution{}).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(c.all), builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList },
			UpdateFunc: func(e event.UpdateEvent) bool {
				return !maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels()) || !e.ObjectOld.GetDeletionTimestamp().Equal(e.ObjectNew.GetDeletionTimestamp())
			},
		})).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.life, c.queue = ctx, q
			return nil
		})).Complete(c)
}

func (c *Controller) all(context.Context, client.Object) (requests []reconcile.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// One that has no watch yet reads the namespaces after it gets one.
	for name := range c.watches {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
	}
	return requests
}

// Reconcile runs one round. It calls the API server only for the namespaces in which something changed.
func (c *Controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	d := &v1beta1.ResourceDistribution{}
	if err := c.client.Get(ctx, request.NamespacedName, d); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	} else if err != nil || d.DeletionTimestamp != nil {
		c.forget(request.Name)
		return reconcile.Result{}, nil
	}
	// Wherever the cache is found to lag, its next event starts another round.
	outcomes, err := (&round{Controller: c, d: d}).run(unlogged(ctx))
	if err != nil || outcomes == nil {
		return reconcile.Result{}, err
	}
	if status := statusOf(d, outcomes, c.Clock.Now()); !equality.Semantic.DeepEqual(status, d.Status) {
		d.Status = status
		if err := c.client.Status().Update(unlogged(ctx), d); overtaken.Ignore(err) != nil {
			return reconcile.Result{}, fmt.Errorf("writing the status: %s", withoutContent(err))
		}
	}
	for namespace, o := range outcomes {
		if o.retry {
			return reconcile.Result{}, fmt.Errorf("%s in namespace %s: %s", o.problem, namespace, o.cause)
		}
	}
	return reconcile.Result{}, nil
}

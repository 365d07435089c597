package scope

import (
	"context"
	"fmt"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	registration "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Options says what the scope is made of.
type Options struct {
	// Namespace is the manager's own, where probes are made.
	Namespace string
	// WatchNamespace, if set, is the only one that the cache covers.
	WatchNamespace string
	// CheckLead fails once another manager may lead, and this one's cache may be far behind.
	CheckLead func() error
	Hooks     []Hook
	Sources   []Source
	// Standing interests follow from the gates, and need no object.
	Standing []Interest
	// Ready is closed once caches can be filled.
	Ready <-chan struct{}
}

// Keeper runs on every replica.
type Keeper struct {
	Options
	manager        manager.Manager
	sources        map[string]Source
	configurations map[phase]*configuration
	changed        chan struct{}
}

// Add registers a Keeper with the manager.
func Add(mgr manager.Manager, options Options) (*Keeper, error) {
	api, err := registration.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	k := &Keeper{Options: options, manager: mgr, sources: map[string]Source{}, changed: make(chan struct{}, 1)}
	k.configurations = map[phase]*configuration{
		mutating: {phase: mutating, api: api.RESTClient()}, validating: {phase: validating, api: api.RESTClient()},
	}
	for _, hook := range options.Hooks {
		c := k.configurations[mutating]
		if hook.Validating {
			c = k.configurations[validating]
		}
		c.hooks = append(c.hooks, hook)
	}
	for _, source := range options.Sources {
		kind, err := apiutil.GVKForObject(source.Object, mgr.GetScheme())
		if err != nil {
			return nil, fmt.Errorf("naming a source of the scope: %w", err)
		}
		k.sources[kind.Kind] = source
	}
	if err := mgr.Add(k); err != nil {
		return nil, err
	}
	return k, mgr.Add(&narrower{Keeper: k, watched: map[string]bool{}, deleted: utilcache.NewExpiring()})
}

// NeedLeaderElection is false because a standby admits too.
func (*Keeper) NeedLeaderElection() bool { return false }

// Start watches the configurations until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	var watches sync.WaitGroup
	for p, kind := range map[phase]runtime.Object{
		mutating: &admissionv1.MutatingWebhookConfiguration{}, validating: &admissionv1.ValidatingWebhookConfiguration{},
	} {
		c := k.configurations[p]
		see := func(object any) {
			if meta, ok := object.(metav1.Object); ok {
				c.claims.Store(new(readClaims(meta)))
			}
			k.wake()
		}
		_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
			ListerWatcher: toolscache.NewListWatchFromClient(c.api, p.resource(), "", fields.OneTermEqualSelector("metadata.name", p.name())),
			ObjectType:    kind,
			Handler:       toolscache.ResourceEventHandlerFuncs{AddFunc: see, UpdateFunc: func(_, object any) { see(object) }},
		})
		watches.Go(func() { informer.RunWithContext(ctx) })
	}
	watches.Wait()
	return nil
}

func (k *Keeper) wake() {
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

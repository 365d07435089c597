// Package certs keeps the manager's serving certificate valid, and trusted by
// the webhook configurations and CRDs through which API servers call it.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const (
	checkPeriod = time.Minute
	firstRetry  = 25 * time.Millisecond
	lastRetry   = 10 * time.Second
)

// Options says where certificates come from and how the manager is reached.
type Options struct {
	// Namespace holds the Secret and the Service.
	Namespace, SecretName, ServiceName string
	// Host, if set, is registered with Port in place of the Service.
	Host string
	Port int
	// Directory, if set, keeps self-issued certificates in place of the Secret.
	Directory string
	// RenewBefore is how long before its end a certificate is replaced.
	RenewBefore time.Duration
	// StartTimeout limits the wait for self-issued certificates to be in place.
	StartTimeout time.Duration
}

// names lists what a certificate covers, first the name that API servers ask for.
func (o Options) names() []string {
	if o.Host != "" {
		return slices.Compact([]string{o.Host, "localhost"})
	}
	return []string{o.ServiceName + "." + o.Namespace + ".svc", "localhost"}
}

// Keeper runs on every replica.
type Keeper struct {
	options  Options
	external bool
	log      logr.Logger

	secret         *source
	configurations []*source
	crds           []*source
	changed        chan struct{}
	self           selfIssued

	serving atomic.Pointer[tls.Certificate]
	problem atomic.Pointer[error]
	ready   chan struct{}
}

// New returns a Keeper. With external set it only reads: an outside issuer
// fills the Secret and the bundles.
func New(config *rest.Config, options Options, external bool, log logr.Logger) (*Keeper, error) {
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	extensions, err := apiextensionsclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	k := &Keeper{options: options, external: external, log: log, changed: make(chan struct{}, 1), ready: make(chan struct{})}
	k.problem.Store(new(errors.New("certificates have not been checked yet")))
	k.self = selfIssued{issuer: issuer{options.names(), options.RenewBefore}, store: directoryStore(options.Directory), cleared: map[*source]bool{}}
	if external || options.Directory == "" {
		k.secret = newSource(clients.CoreV1().RESTClient(), "secrets", options.Namespace, options.SecretName, &corev1.Secret{}, k.wake)
		k.self.store = &secretStore{secrets: clients.CoreV1().Secrets(options.Namespace), name: k.secretName()}
	}
	registration := clients.AdmissionregistrationV1().RESTClient()
	k.configurations = []*source{
		newSource(registration, "mutatingwebhookconfigurations", "", MutatingConfiguration, &admissionv1.MutatingWebhookConfiguration{}, k.wake),
		newSource(registration, "validatingwebhookconfigurations", "", ValidatingConfiguration, &admissionv1.ValidatingWebhookConfiguration{}, k.wake),
	}
	for _, name := range CRDNames() {
		k.crds = append(k.crds, newSource(extensions.RESTClient(), "customresourcedefinitions", "", name, &apiextensionsv1.CustomResourceDefinition{}, k.wake))
	}
	return k, nil
}

// GetCertificate is for tls.Config.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if pair := k.serving.Load(); pair != nil {
		return pair, nil
	}
	return nil, errors.New("there is no serving certificate yet")
}

// Ready is closed once a certificate is served and every caller trusts it. It
// stays so: one bad bundle is no reason to take admission from all other kinds.
func (k *Keeper) Ready() <-chan struct{} { return k.ready }

// Waiting says what keeps Ready open, or returns nil.
func (k *Keeper) Waiting() error {
	select {
	case <-k.ready:
		return nil
	default:
		return *k.problem.Load()
	}
}

// NeedLeaderElection is false because a standby admits too.
func (*Keeper) NeedLeaderElection() bool { return false }

// Start keeps certificates in place until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	var watches sync.WaitGroup
	defer watches.Wait()
	ctx, cancel := context.WithCancel(logr.NewContext(ctx, k.log))
	defer cancel()
	for _, s := range k.sources() {
		watches.Go(func() { s.informer.RunWithContext(ctx) })
	}
	watches.Go(func() { k.wakeWhenRead(ctx) })
	var giveUp <-chan time.Time
	if !k.external {
		giveUp = time.After(k.options.StartTimeout)
	}
	// Against a writer that undoes every patch, write once a second at most.
	pace := rate.NewLimiter(1, 20)
	retry := firstRetry
	for pace.Wait(ctx) == nil {
		delay := checkPeriod
		if err := k.check(ctx); err == nil {
			retry = firstRetry
		} else {
			delay, retry = retry, min(2*retry, lastRetry)
		}
		select {
		case <-ctx.Done():
		case <-k.changed:
		case <-time.After(delay):
		case <-giveUp:
			if err := k.Waiting(); err != nil {
				return fmt.Errorf("webhooks are not in place after %s (--webhook-initialize-timeout): %w", k.options.StartTimeout, err)
			}
		}
	}
	return nil
}

// wakeWhenRead is needed because finding an object absent raises no event.
func (k *Keeper) wakeWhenRead(ctx context.Context) {
	for _, s := range k.sources() {
		select {
		case <-ctx.Done():
		case <-s.informer.HasSyncedChecker().Done():
		}
	}
	k.wake()
}

// errUnread is the normal state for the first few milliseconds.
var errUnread = errors.New("could not be listed and watched yet")

func (k *Keeper) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	err := k.sync(ctx)
	previous := *k.problem.Load()
	switch {
	case err == nil && k.Waiting() != nil:
		k.log.Info("The serving certificate is in place and trusted")
		close(k.ready)
	case err == nil, errors.Is(ctx.Err(), context.Canceled):
	case errors.Is(err, errUnread), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		k.log.V(4).Info("Checking certificates again", "reason", err.Error())
	case previous == nil || previous.Error() != err.Error():
		k.log.Error(err, "Waiting for certificates to be in place")
	}
	k.problem.Store(&err)
	return err
}

func (k *Keeper) sync(ctx context.Context) error {
	for _, s := range k.sources() {
		if !s.informer.HasSynced() {
			return fmt.Errorf("%s %w", s, errUnread)
		}
	}
	var callers []caller
	var problems []error
	for _, s := range slices.Concat(k.configurations, k.crds) {
		if object, ok := s.object(); ok {
			callers = append(callers, caller{source: s, meta: object, hooks: HooksOf(object)})
		} else if slices.Contains(k.configurations, s) {
			problems = append(problems, fmt.Errorf("%s does not exist; install it", s))
		}
	}
	if k.external {
		return errors.Join(append(problems, k.syncExternal(callers))...)
	}
	return errors.Join(append(problems, k.syncSelfIssued(ctx, callers))...)
}

func (k *Keeper) serve(pair *tls.Certificate) {
	if old := k.serving.Swap(pair); old == nil || !old.Leaf.Equal(pair.Leaf) {
		k.log.Info("Serving a certificate", "serial", pair.Leaf.SerialNumber.String(), "notAfter", pair.Leaf.NotAfter.Format(time.RFC3339))
	}
}

func (k *Keeper) sources() []*source {
	all := slices.Concat(k.configurations, k.crds)
	if k.secret != nil {
		all = append(all, k.secret)
	}
	return all
}

func (k *Keeper) secretName() types.NamespacedName {
	return types.NamespacedName{Namespace: k.options.Namespace, Name: k.options.SecretName}
}

func (k *Keeper) wake() {
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

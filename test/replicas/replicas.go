// Package replicas runs two managers in a sandbox, behind one address that
// sends admission requests to each in turn.
package replicas

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
)

// Call is an admission request that reached the address.
type Call struct {
	Path, Namespace, Resource string
	Replica                   int
}

// Pair is the address and the managers behind it. The first one leads.
type Pair struct {
	config *rest.Config
	server *http.Server
	port   int
	known  atomic.Pointer[tls.Config]

	mu       sync.Mutex
	running  []*operator.Running
	backends []string
	calls    []Call
	turn     int
	hanging  bool
}

// Listen opens the address. Refit must be installed.
func Listen(config *rest.Config) (*Pair, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Pair{config: config, port: int(netip.MustParseAddrPort(listener.Addr().String()).Port())}
	forward := &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, ErrorLog: log.New(io.Discard, "", 0),
		Transport: &http.Transport{DialTLSContext: p.dial, MaxIdleConnsPerHost: 200},
	}
	p.server = &http.Server{ReadHeaderTimeout: time.Minute, ErrorLog: forward.ErrorLog, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Scheme, r.URL.Host = "https", p.route(r); r.URL.Host == "" {
			<-r.Context().Done()
			return
		}
		forward.ServeHTTP(w, r)
	})}
	go func() { _ = p.server.Serve(tls.NewListener(listener, &tls.Config{GetConfigForClient: p.configFor})) }()
	return p, nil
}

// keys reads the managers' certificate once: a read for each connection would outweigh the admission that it carries.
func (p *Pair) keys(ctx context.Context) (*tls.Config, error) {
	if known := p.known.Load(); known != nil {
		return known, nil
	}
	core, err := corev1client.NewForConfig(p.config)
	if err != nil {
		return nil, err
	}
	options := manager.DefaultOptions().Webhook
	secret, err := core.Secrets(options.Namespace).Get(ctx, options.SecretName, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, err
	}
	keys := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
	keys.RootCAs.AppendCertsFromPEM(secret.Data["ca-cert.pem"])
	p.known.Store(keys)
	return keys, nil
}

func (p *Pair) configFor(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	return p.keys(hello.Context())
}

func (p *Pair) dial(ctx context.Context, network, address string) (net.Conn, error) {
	keys, err := p.keys(ctx)
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{Config: keys}).DialContext(ctx, network, address)
}

// route returns no address for a request that is to hang.
func (p *Pair) route(r *http.Request) string {
	body, _ := io.ReadAll(r.Body) // a cut request fails at the manager
	r.Body = io.NopCloser(bytes.NewReader(body))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turn = (p.turn + 1) % max(1, len(p.backends))
	var review admissionv1.AdmissionReview
	if json.Unmarshal(body, &review) == nil && review.Request != nil {
		p.calls = append(p.calls, Call{r.URL.Path, review.Request.Namespace, review.Request.Resource.Resource, p.turn})
	}
	if p.hanging || len(p.backends) == 0 {
		return ""
	}
	return p.backends[p.turn]
}

// Start replaces the managers by two new ones.
func (p *Pair) Start(ctx context.Context, configure ...func(*manager.Options)) error {
	err := p.stopManagers()
	for i := 0; i < 2 && err == nil; i++ {
		var port int
		if port, err = sandbox.FreePort(); err != nil {
			break
		}
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
		route := func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.backends = append(p.backends, address)
		}
		if i == 0 {
			route()
		}
		var running *operator.Running
		running, err = operator.Start(ctx, p.config, slices.Concat(configure, []func(*manager.Options){func(o *manager.Options) {
			o.Webhook.Port, o.WebhookListenAddr, o.LeaderElection.Enabled = p.port, address, true
		}})...)
		if err == nil {
			p.running = append(p.running, running)
		}
		if i == 1 {
			route()
		}
	}
	return err
}

// Managers are the leader and the standby.
func (p *Pair) Managers() []*operator.Running { return p.running }

// Hang makes the address accept requests and never answer, or work again.
func (p *Pair) Hang(hanging bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hanging = hanging
}

// Calls lists those about a namespace's objects of one resource.
func (p *Pair) Calls(namespace, resource string) []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.calls), func(c Call) bool { return c.Namespace != namespace || c.Resource != resource })
}

func (p *Pair) stopManagers() (err error) {
	// The standby goes first, or it would take over.
	for _, running := range slices.Backward(p.running) {
		err = errors.Join(err, running.Stop())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running, p.backends = nil, nil
	return err
}

// Close stops the managers and the address.
func (p *Pair) Close() error { return errors.Join(p.stopManagers(), p.server.Close()) }

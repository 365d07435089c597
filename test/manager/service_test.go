package manager_test

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox/operator"
)

// service stands in for kube-proxy: the webhook Service leads to it, and it
// forwards each connection to the newest replica that is listening.
type service struct {
	mu       sync.Mutex
	backends []string
}

// behindService reinstalls Refit so that the API server calls it through its Service.
func behindService(t testing.TB) *service {
	t.Helper()
	reinstall(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	front := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: "kruise-webhook-service"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}
	must(t, api.Create(t.Context(), front))
	t.Cleanup(func() { must(t, api.Delete(context.Background(), front)) })
	port := new(int32(netip.MustParseAddrPort(listener.Addr().String()).Port()))
	edit(t, mutating, func(c *admissionv1.MutatingWebhookConfiguration) {
		for _, webhook := range c.Webhooks {
			webhook.ClientConfig.Service.Port = port
		}
	})
	edit(t, validating, func(c *admissionv1.ValidatingWebhookConfiguration) {
		for _, webhook := range c.Webhooks {
			webhook.ClientConfig.Service.Port = port
		}
	})
	edit(t, crd, func(c *apiextensionsv1.CustomResourceDefinition) {
		c.Spec.Conversion.Webhook.ClientConfig = &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{
			Namespace: systemNamespace, Name: "kruise-webhook-service", Path: new("/convert"), Port: port,
		}}
	})
	s := &service{}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go s.forward(connection)
		}
	}()
	return s
}

func (s *service) route(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backends = append([]string{address}, s.backends...)
}

func (s *service) forward(front net.Conn) {
	defer func() { _ = front.Close() }()
	s.mu.Lock()
	backends := s.backends
	s.mu.Unlock()
	for _, address := range backends {
		if back, err := net.Dial("tcp", address); err == nil {
			go func() {
				_, _ = io.Copy(back, front)
				_ = back.Close()
			}()
			_, _ = io.Copy(front, back)
			return
		}
	}
}

type replica struct {
	*operator.Running
	address string
}

func (s *service) start(t testing.TB, config *rest.Config, configure ...func(*manager.Options)) replica {
	t.Helper()
	address := freeAddress(t)
	s.route(address)
	return replica{start(t, config, append(configure, func(o *manager.Options) { o.Webhook.Host, o.WebhookListenAddr = "", address })...), address}
}

package operator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/certs"
)

const loopback = "127.0.0.1"

// endpoints are a manager's plain HTTP addresses.
type endpoints struct{ metricsAddr, healthAddr string }

// MetricsURL is where the manager's Prometheus text is, path included.
func (e endpoints) MetricsURL() string { return "http://" + e.metricsAddr + "/metrics" }

// HealthURL is the base of /healthz and /readyz.
func (e endpoints) HealthURL() string { return "http://" + e.healthAddr }

// pickPorts prefers the webhook port of the manager before. A restart then
// patches no CRD, which would end every watch of its kind.
func pickPorts(ctx context.Context, api client.Client) (plain endpoints, webhookPort int, err error) {
	var installed admissionv1.MutatingWebhookConfiguration
	if err := api.Get(ctx, client.ObjectKey{Name: certs.MutatingConfiguration}, &installed); err != nil {
		return plain, 0, fmt.Errorf("checking that Refit is installed: %w", err)
	}
	previous := "0"
	if len(installed.Webhooks) > 0 && installed.Webhooks[0].ClientConfig.URL != nil {
		if address, err := url.Parse(*installed.Webhooks[0].ClientConfig.URL); err == nil {
			previous = address.Port()
		}
	}
	// Each port is held until all are picked, so that they differ.
	var addresses []string
	for _, port := range []string{previous, "0", "0"} {
		listener, listenErr := net.Listen("tcp", net.JoinHostPort(loopback, port))
		if listenErr != nil {
			listener, listenErr = net.Listen("tcp", net.JoinHostPort(loopback, "0"))
		}
		if listenErr != nil {
			return plain, 0, fmt.Errorf("finding a free port: %w", listenErr)
		}
		defer func() { err = errors.Join(err, listener.Close()) }()
		addresses = append(addresses, listener.Addr().String())
	}
	webhook, err := netip.ParseAddrPort(addresses[0])
	return endpoints{metricsAddr: addresses[1], healthAddr: addresses[2]}, int(webhook.Port()), err
}

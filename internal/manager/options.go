package manager

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/features"
)

const day = 24 * time.Hour

// Options configures Run. Start from DefaultOptions.
type Options struct {
	Gates features.Gates
	// Logger defaults to controller-runtime's.
	Logger logr.Logger

	// An address that is empty or "0" turns its endpoint off.
	MetricsAddr, HealthAddr, PprofAddr string
	EnablePprof                        bool

	Webhook certs.Options
	// WebhookListenAddr, if set, replaces the address that follows from Webhook,
	// for a manager behind a forwarded port.
	WebhookListenAddr string

	LeaderElection LeaderElection

	// WatchNamespace confines the controllers; empty means all namespaces.
	WatchNamespace string
	// SyncPeriod is kept as written because a bad value is only logged.
	SyncPeriod       string
	CacheSyncTimeout time.Duration
	// QPS limits API requests if positive. Otherwise the server's fairness does.
	QPS   float32
	Burst int
	Retry Retry

	AllowPrivileged                      bool
	ExpectationTimeout                   time.Duration
	CloneSetWorkers                      int
	CloneSetExcludePreparingDelete       bool
	StatefulSetWorkers, DaemonSetWorkers int
	AssignPodsByScheduler                bool

	United       UnitedOptions
	Distribution DistributionOptions

	Jobs     JobOptions
	Images   ImageOptions
	Cleanup  CleanupOptions
	Restarts RestartOptions
	Probes   ProbeOptions
	Sidecars SidecarOptions
	Spreads  SpreadOptions
	Guards   GuardOptions
}

// LeaderElection names the Lease and sets its timing.
type LeaderElection struct {
	Enabled                                   bool
	Namespace, ID, ResourceLock               string
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
}

// Retry is a controller's back-off after an error.
type Retry struct {
	BaseDelay, MaxDelay time.Duration
	QPS, BucketSize     int
}

// DefaultOptions returns the options of a manager given no flags or variables.
func DefaultOptions() Options {
	return Options{
		MetricsAddr: ":8080",
		HealthAddr:  ":8000",
		PprofAddr:   "127.0.0.1:8090",
		EnablePprof: true,
		Jobs:        defaultJobOptions(),
		Images:      defaultImageOptions(),
		Cleanup:     CleanupOptions{ConfigName: "eraser-manager-config"},
		Restarts:    defaultRestartOptions(),
		Probes:      defaultProbeOptions(),
		Sidecars:    defaultSidecarOptions(),
		Spreads:     defaultSpreadOptions(),
		Guards:      defaultGuardOptions(),
		Webhook: certs.Options{
			Namespace:    "kruise-system",
			SecretName:   "kruise-webhook-certs",
			ServiceName:  "kruise-webhook-service",
			Port:         9876,
			RenewBefore:  180 * day,
			StartTimeout: time.Minute,
		},
		LeaderElection: LeaderElection{
			Enabled:       true,
			Namespace:     "kruise-system",
			ID:            "kruise-manager",
			ResourceLock:  "leases",
			LeaseDuration: 15 * time.Second,
			RenewDeadline: 10 * time.Second,
			// With jitter, a standby looks at the Lease at least every 1.76 s.
			RetryPeriod: 800 * time.Millisecond,
		},
		CacheSyncTimeout:      2 * time.Minute,
		Burst:                 50,
		Retry:                 Retry{BaseDelay: 5 * time.Millisecond, MaxDelay: 1000 * time.Second, QPS: 10, BucketSize: 100},
		AllowPrivileged:       true,
		ExpectationTimeout:    5 * time.Minute,
		CloneSetWorkers:       3,
		StatefulSetWorkers:    3,
		DaemonSetWorkers:      3,
		United:                UnitedOptions{Workers: 3},
		Distribution:          DistributionOptions{Workers: 3},
		AssignPodsByScheduler: true,
	}
}

// ReadEnvironment applies the variables that getenv, such as os.Getenv, supplies.
func (o *Options) ReadEnvironment(getenv func(string) string) error {
	w := &o.Webhook
	o.Gates = o.Gates.WithCustomResources(getenv("CUSTOM_RESOURCE_ENABLE"))
	w.Namespace = cmp.Or(getenv("POD_NAMESPACE"), w.Namespace)
	w.SecretName = cmp.Or(getenv("SECRET_NAME"), w.SecretName)
	w.ServiceName = cmp.Or(getenv("SERVICE_NAME"), w.ServiceName)
	w.Host = cmp.Or(getenv("WEBHOOK_HOST"), w.Host)
	if w.Host != "" && net.ParseIP(w.Host) == nil && len(validation.IsDNS1123Subdomain(strings.ToLower(w.Host))) > 0 {
		return fmt.Errorf("WEBHOOK_HOST is %q: give a host name or an IP address, without scheme or port", w.Host)
	}
	if text := getenv("WEBHOOK_PORT"); text != "" {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil || port == 0 {
			return fmt.Errorf("WEBHOOK_PORT is %q: give a number from 1 to 65535", text)
		}
		w.Port = int(port)
	}
	switch writer := getenv("WEBHOOK_CERT_WRITER"); {
	case writer == "fs", writer == "" && w.Host != "":
		w.Directory = cmp.Or(getenv("WEBHOOK_CERT_DIR"), filepath.Join(os.TempDir(), "kruise-webhook-certs"))
	case writer != "" && writer != "secret":
		return fmt.Errorf("WEBHOOK_CERT_WRITER is %q: give secret or fs", writer)
	}
	if text := getenv("CERTS_RENEW_BEFORE"); text != "" {
		if margin, ok := parseMargin(text); ok {
			w.RenewBefore = margin
		} else {
			o.logger().Info("Ignoring CERTS_RENEW_BEFORE: give a number of days, months or years, such as 90d, 6m or 1y", "value", text)
		}
	}
	return cmp.Or(o.Images.readEnvironment(getenv), o.Cleanup.readEnvironment(getenv))
}

func parseMargin(text string) (time.Duration, bool) {
	last := len(text) - 1
	unit := map[byte]time.Duration{'d': day, 'm': 30 * day, 'y': 365 * day}[text[last]]
	count, err := strconv.ParseInt(text[:last], 10, 64)
	if err != nil || unit == 0 || count <= 0 || count > math.MaxInt64/int64(unit) {
		return 0, false
	}
	return time.Duration(count) * unit, true
}

func (o *Options) logger() logr.Logger {
	if o.Logger.IsZero() {
		return log.Log
	}
	return o.Logger
}

// webhookAddress is where the TLS port listens. A host that is not loopback may
// be the address of a router or a tunnel, so it cannot be bound.
func (o *Options) webhookAddress() (host string, port int, err error) {
	if o.WebhookListenAddr != "" {
		address, err := netip.ParseAddrPort(o.WebhookListenAddr)
		return address.Addr().String(), int(address.Port()), err
	}
	if host := o.Webhook.Host; strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() {
		return host, o.Webhook.Port, nil
	}
	return "", o.Webhook.Port, nil
}

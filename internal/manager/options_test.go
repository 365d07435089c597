package manager

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/utils/ptr"
)

func fromEnvironment(variables map[string]string) (Options, error) {
	options := DefaultOptions()
	err := options.ReadEnvironment(func(name string) string { return variables[name] })
	return options, err
}

func TestRenewalMargin(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90d": 90 * day, "2m": 60 * day, "1y": 365 * day,
		"": 180 * day, "d": 180 * day, "-1d": 180 * day, "12h": 180 * day, "999999y": 180 * day,
	} {
		options, err := fromEnvironment(map[string]string{"CERTS_RENEW_BEFORE": text})
		if err != nil || options.Webhook.RenewBefore != want {
			t.Errorf("%q: got %s, %v", text, options.Webhook.RenewBefore, err)
		}
	}
}

func TestWebhookHost(t *testing.T) {
	for _, c := range []struct{ host, writer, listens, directory string }{
		{"", "", "", ""},
		{"", "fs", "", "certs"},
		{"127.0.0.1", "", "127.0.0.1", "certs"},
		{"::1", "secret", "::1", ""},
		{"localhost", "", "localhost", "certs"},
		{"192.0.2.1", "", "", "certs"},
	} {
		options, err := fromEnvironment(map[string]string{"WEBHOOK_HOST": c.host, "WEBHOOK_CERT_WRITER": c.writer, "WEBHOOK_CERT_DIR": "certs", "WEBHOOK_PORT": "9443"})
		if err != nil {
			t.Fatal(err)
		}
		if host, port, err := options.webhookAddress(); err != nil || host != c.listens || port != 9443 || options.Webhook.Directory != c.directory {
			t.Errorf("%+v: listens on %q, %d with directory %q: %v", c, host, port, options.Webhook.Directory, err)
		}
	}
}

func TestBadVariablesAreNamed(t *testing.T) {
	for name, value := range map[string]string{"WEBHOOK_HOST": "https://hook:443", "WEBHOOK_PORT": "70000", "WEBHOOK_CERT_WRITER": "vault"} {
		if _, err := fromEnvironment(map[string]string{name: value}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s=%s: got %v", name, value, err)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for name, args := range map[string][]string{
		"--default-ttlseconds-for-always-nodeimage": {"2678401"},
		"--rate-limiter-qps":                        {"0"},
		"--rest-config-burst":                       {"0", "--rest-config-qps=5"},
		"--namespace":                               {"a,b"},
		"--webhook-initialize-timeout":              {"0"},
	} {
		options, flags := DefaultOptions(), pflag.NewFlagSet("", pflag.ContinueOnError)
		options.AddFlags(flags)
		err := flags.Parse(append([]string{name}, args...))
		if err == nil {
			err = options.validate()
		}
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s %v: got %v", name, args, err)
		}
	}
}

func TestSyncPeriod(t *testing.T) {
	for text, want := range map[string]*time.Duration{"": nil, "soon": nil, "0": new(time.Duration(0)), "1h": new(time.Hour)} {
		options := Options{SyncPeriod: text}
		if got := options.cacheOptions(nil).SyncPeriod; !ptr.Equal(got, want) {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

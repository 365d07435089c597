package node

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"refit.dev/refit/internal/node/discovery"
	"refit.dev/refit/internal/node/kubeletconfig"
	"refit.dev/refit/internal/node/readiness"
)

const (
	// Kubernetes backdates a certificate by five minutes.
	noticeableDrift, fatalDrift = 30 * time.Second, 5 * time.Minute

	newToken = "Run kubeadm token create --print-join-command on a control-plane node, and use all that it prints."
)

func (m *Machine) checkCluster(ctx context.Context, s *survey) {
	var api corev1client.CoreV1Interface
	if s.Discovery.Given() {
		var clock discovery.Clock
		api = m.reach(ctx, s, &clock)
		// Both explain why a cluster was not reached.
		s.add(proxy(cmp.Or(s.trust.Server, "https://"+s.Discovery.Endpoint), http.ProxyFromEnvironment))
		if clock.Known {
			s.add(drift(clock.Ahead))
		}
	} else {
		s.add(check("cluster").warn("no cluster is named, so token, pin, clock, proxy and versions are unchecked").
			fix("Give the arguments of the join."))
	}
	s.add(m.name(ctx, s, api))
}

// reach returns nil unless the cluster is trusted and was read.
func (m *Machine) reach(ctx context.Context, s *survey, clock *discovery.Clock) (api corev1client.CoreV1Interface) {
	var err error
	if s.trust, err = discovery.Discover(ctx, s.Discovery, clock); err == nil {
		s.add(m.pin(s.trust.Pins, s.Discovery))
		api, err = discovery.Connect(s.trust.Kubeconfig(), clock)
	}
	if err == nil {
		s.cluster, err = discovery.Read(ctx, api)
	}
	if err == nil {
		s.config, err = kubeletconfig.Render(s.cluster.KubeletConfig, s.Settings, m.layout)
	}
	if err != nil {
		s.add(unreached(err))
		return nil
	}
	s.version = cmp.Or(s.version, numbers(s.cluster.Version))
	s.add(check("token").ok("accepted"), check("cluster").ok("%s", s.trust.Server), skew(s.cluster, s.version))
	return api
}

func unreached(err error) Finding {
	switch {
	case errors.Is(err, discovery.ErrToken):
		return check("token").fail("%v", err).fix(newToken)
	case errors.Is(err, discovery.ErrPin):
		return check("pin").fail("%v", err).fix("Check the address and the clock. " + newToken)
	}
	return check("cluster").fail("%v", err).fix("Check that this machine reaches the API server, and that kubeadm made the cluster.")
}

func (m *Machine) pin(pins []string, o discovery.Options) Finding {
	const c check = "pin"
	member := m.journal.Node
	known := func(pin string) bool { return slices.Contains(member.CAPins, strings.ToLower(pin)) }
	switch {
	case member != nil && !slices.ContainsFunc(pins, known):
		return c.fail("this machine belongs to another cluster, at %s", member.Server).fix("Run refit node reset first.")
	case len(o.Pins) == 0 && o.File == "":
		return c.warn("the cluster's CA is not verified").fix("Give --discovery-token-ca-cert-hash.")
	}
	return c.ok("the CA is %s", pins[0])
}

func skew(cluster discovery.Cluster, kubelet *version.Version) Finding {
	const c check = "versions"
	if err := cluster.Admits(kubelet); err != nil {
		return c.fail("%v", err).fix("Use --kubernetes-version %s, or leave the flag out.", numbers(cluster.Version))
	}
	return c.ok("kubelet v%s, API server v%s", kubelet, cluster.Version)
}

func drift(ahead time.Duration) Finding {
	const c check = "clock"
	if ahead.Abs() < noticeableDrift {
		return c.ok("within %s of the API server's", noticeableDrift)
	}
	finding := c.warn("it differs from the API server's by %s", ahead.Abs().Round(time.Second))
	if ahead.Abs() >= fatalDrift {
		finding.Level = Failure
	}
	return finding.fix("Run w32tm /resync, and check the time zone.")
}

func proxy(server string, choose func(*http.Request) (*url.URL, error)) Finding {
	const c check = "proxy"
	if address, err := url.Parse(server); err == nil {
		if through, _ := choose(&http.Request{URL: address}); through != nil {
			return c.warn("requests to %s go through %s", address.Host, through.Host).
				fix("Unless that is meant, add %s to NO_PROXY. Services see only the machine's variables.", address.Hostname())
		}
	}
	return c.ok("none is used for the API server")
}

// name asks the cluster if api is not nil.
func (m *Machine) name(ctx context.Context, s *survey, api corev1client.CoreV1Interface) Finding {
	const c check = "name"
	name := s.Settings.Name
	if len(validation.IsDNS1123Subdomain(name))+len(validation.IsValidLabelValue(name)) > 0 {
		return c.fail("%q cannot name a Node", name).fix("Give --node-name up to 63 letters, digits, - and dots.")
	}
	if member := m.journal.Node; member != nil && member.Settings.Name != name {
		return c.fail("this machine began to join as %s", member.Settings.Name).fix("Keep that name, or run refit node reset first.")
	}
	// With a certificate, the Node is that of an earlier run.
	if _, err := m.credential(); api == nil || err == nil {
		return c.ok("%s", name)
	}
	switch node, err := api.Nodes().Get(ctx, name, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		return c.ok("%s is free", name)
	case err != nil:
		return c.fail("looking for the Node %s: %v", name, err).fix(newToken)
	case readiness.Condition(node).Status == corev1.ConditionTrue:
		return c.fail("a Ready Node is named %s", name).fix("Give another --node-name, or if that machine is gone: kubectl delete node %s", name)
	}
	return c.warn("this machine takes over the Node %s, which is not Ready, with its labels and taints", name).
		fix("To start afresh: kubectl delete node %s", name)
}

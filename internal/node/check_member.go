package node

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"refit.dev/refit/internal/node/discovery"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/kubeletconfig"
)

// checkMember checks a node that has joined. It goes by the node's own certificate, since the token may have expired.
func (m *Machine) checkMember(ctx context.Context, s *survey) {
	member := m.journal.Node
	s.add(m.service(kubelet, m.layout.Path(logFile)))
	if member.UpgradingTo != "" {
		s.add(check("versions").fail("an upgrade to v%s was interrupted", member.UpgradingTo).fix("Run refit node upgrade."))
	}
	if s.Discovery.Given() {
		m.checkSameJoin(ctx, s)
	}
	own, err := m.credential()
	if err != nil {
		s.add(check("certificate").fail("%v", err).fix("Run refit node reset, and join again."))
		return
	}
	s.add(expiry(own.certificate, time.Now()), proxy(member.Server, http.ProxyFromEnvironment))
	s.cluster, err = discovery.Read(ctx, own.api)
	if own.clock.Known {
		s.add(drift(own.clock.Ahead))
	}
	if err != nil {
		s.add(check("cluster").fail("%v", err).fix("Check that this machine reaches %s.", member.Server))
		return
	}
	if installed, err := version.ParseSemantic(member.Version); err == nil {
		finding := skew(s.cluster, installed)
		if finding.Level != OK {
			finding = finding.fix("Run refit node upgrade, one minor version at a time.")
		}
		s.add(finding)
	}

	const c check = "node"
	if s.state, err = stateOf(ctx, own.api, member.Settings.Name); err != nil {
		s.add(c.fail("%v", err).fix("If the Node was deleted, Restart-Service kubelet registers it again."))
		return
	}
	if s.state.Ready {
		s.add(c.ok("%s is %s", s.state.Name, s.state.Summary()))
	} else {
		s.add(c.warn("%s is %s", s.state.Name, s.state.Summary()).fix("Add what is missing."))
	}
	for _, gap := range s.state.Missing {
		s.add(c.warn("%s: %s", gap.Part, gap.Detail).fix("%s", gap.Remedy))
	}
}

// checkSameJoin keeps a repeated join from seeming to apply what it does not.
func (m *Machine) checkSameJoin(ctx context.Context, s *survey) {
	pins := s.Discovery.Pins
	if len(pins) == 0 {
		trust, err := discovery.Discover(ctx, s.Discovery, &discovery.Clock{})
		if err != nil {
			s.add(unreached(err))
			return
		}
		pins = trust.Pins
	}
	s.add(m.pin(pins, s.Discovery))
	member := m.journal.Node
	if !sameSettings(s.Settings, member.Settings) || s.version != nil && s.version.String() != member.Version {
		s.add(check("settings").fail("this machine has joined as %s, v%s, with other flags", member.Settings.Name, member.Version).
			fix("Change the version or the patches with refit node upgrade. For all else, run refit node reset first."))
	}
}

// sameSettings compares the stored forms, which ignore the patches' spacing.
func sameSettings(a, b kubeletconfig.Settings) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}

func (m *Machine) service(name, log string) Finding {
	const c check = "services"
	switch state, err := m.host.Service(name); {
	case err != nil:
		return c.fail("%v", err).fix("Check that sc.exe query %s answers.", name)
	case state == host.Absent:
		return c.fail("there is no service %s", name).fix("Run refit node reset, and join again.")
	case state == host.Stopped:
		return c.fail("%s is stopped%s", name, logTail(log, "")).fix("Mend the cause, then run Start-Service %s.", name)
	}
	return c.ok("%s runs", name)
}

func expiry(certificate *x509.Certificate, now time.Time) Finding {
	const c check = "certificate"
	end := certificate.NotAfter.UTC().Format(time.DateOnly)
	switch left := certificate.NotAfter.Sub(now); {
	case left <= 0:
		return c.fail("it expired on %s", end).fix("Run refit node reset, and join again.")
	// The kubelet renews it when 10 to 30 per cent of its life are left.
	case left < certificate.NotAfter.Sub(certificate.NotBefore)/10:
		return c.warn("it expires on %s, and should have been renewed", end).fix("Check rotateCertificates, and kubectl get csr.")
	}
	return c.ok("valid until %s", end)
}

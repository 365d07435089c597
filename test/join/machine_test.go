package join_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/test/lab/standin"
)

const inherited = "D:AI(A;OICIID;FA;;;BU)"

// machine is Windows in a folder. It calls changed after each change.
type machine struct {
	layout   host.Layout
	facts    host.Facts
	changed  func()
	locked   sync.Mutex
	features map[string]host.FeatureState
	// needsReboot is whether enabling a feature leaves it pending.
	needsReboot bool
	services    map[string]host.Service
	running     map[string]*process
	rules       map[string]int
	access      map[string]string
	networks    map[string]bool
	runtime     *standin.Runtime
}

type process struct {
	stop  func()
	ended chan struct{}
}

func (m *machine) Layout() host.Layout        { return m.layout }
func (m *machine) Facts() (host.Facts, error) { return m.facts, nil }

func (m *machine) Lock() (func(), error) {
	if !m.locked.TryLock() {
		return nil, errors.New("locked")
	}
	return m.locked.Unlock, nil
}

func (m *machine) Output(_ context.Context, program string, _ ...string) (string, error) {
	version, _, err := standin.ReadStamp(program)
	return "Kubernetes v" + version + "\r\n", err
}

func (m *machine) Feature(_ context.Context, name string) (host.FeatureState, error) {
	return m.features[name], nil
}

func (m *machine) SetFeature(_ context.Context, name string, enabled bool) (bool, error) {
	defer m.changed()
	if delete(m.features, name); enabled && m.needsReboot {
		m.features[name], m.facts.RebootPending = host.Pending, true
	} else if enabled {
		m.features[name] = host.Enabled
	}
	return m.features[name] == host.Pending, nil
}

func (m *machine) Service(name string) (host.ServiceState, error) {
	if _, found := m.services[name]; !found {
		return host.Absent, nil
	}
	if p := m.running[name]; p != nil {
		select {
		case <-p.ended:
		default:
			return host.Running, nil
		}
	}
	return host.Stopped, nil
}

func (m *machine) PutService(service host.Service) error {
	defer m.changed()
	m.services[service.Name] = service
	return nil
}

func (m *machine) StartService(name string) (err error) {
	if state, _ := m.Service(name); state != host.Stopped {
		return nil
	}
	defer m.changed()
	p, command := &process{ended: make(chan struct{})}, m.services[name].Command
	if name == "containerd" {
		stop, err := m.runtime.Serve(m.layout.RuntimeEndpoint)
		if err == nil {
			p.stop, m.running[name] = func() { stop(); close(p.ended) }, p
		}
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p.stop, m.running[name] = cancel, p
	go func() {
		defer close(p.ended)
		err := standin.Kubelet(ctx, command[slices.Index(command, m.layout.Program("kubelet")):], issue(time.Now().AddDate(1, 0, 0)))
		_ = os.WriteFile(strings.TrimPrefix(command[1], "-log-file="), []byte(strings.Repeat("an early line\r\n", 2000)+fmt.Sprintln(err)), 0o644)
	}()
	return nil
}

// issue signs by itself. The front takes any certificate.
func issue(until time.Time) standin.Issuer {
	return func(context.Context, *rest.Config, string) ([]byte, error) {
		public, private, keyErr := ed25519.GenerateKey(rand.Reader)
		template := &x509.Certificate{NotBefore: until.AddDate(-1, 0, 0), NotAfter: until}
		certificate, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
		return pair, errors.Join(keyErr, certErr, err)
	}
}

func (m *machine) StopService(_ context.Context, name string) error {
	if p := m.running[name]; p != nil {
		defer m.changed()
		p.stop()
		<-p.ended
		delete(m.running, name)
	}
	return nil
}

func (m *machine) DeleteService(name string) error {
	defer m.changed()
	delete(m.services, name)
	return nil
}

func (m *machine) HasFirewallRule(_ context.Context, name string) (bool, error) {
	return m.rules[name] != 0, nil
}

func (m *machine) AddFirewallRule(_ context.Context, name string, port int) error {
	defer m.changed()
	m.rules[name] += port // Windows would keep both of two rules.
	return nil
}

func (m *machine) RemoveFirewallRule(_ context.Context, name string) error {
	defer m.changed()
	delete(m.rules, name)
	return nil
}

func (m *machine) Access(folder string) (string, error) {
	if _, err := os.Stat(folder); err != nil {
		delete(m.access, folder)
		return "", err
	}
	if access, found := m.access[folder]; found {
		return access, nil
	}
	return inherited, nil
}

func (m *machine) SetAccess(folder, sddl string) error {
	defer m.changed()
	m.access[folder] = sddl
	return nil
}

func (m *machine) HasNetwork(name string) (bool, error) { return m.networks[name], nil }

func (m *machine) RemoveNetwork(name string) error {
	delete(m.networks, name)
	return nil
}

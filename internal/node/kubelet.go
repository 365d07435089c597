package node

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"refit.dev/refit/internal/node/discovery"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/kubeletconfig"
	"refit.dev/refit/internal/node/readiness"
)

// rotatesSince is the oldest minor version whose kube-log-runner is known to rotate. An unknown flag would stop it.
const rotatesSince = 34

// kubeletService starts the kubelet through kube-log-runner, as a service has no stderr. The kubelet itself still
// answers the service manager, which graceful node shutdown needs.
func (m *Machine) kubeletService(settings kubeletconfig.Settings, v *version.Version) host.Service {
	path := m.layout.Path
	command := []string{m.layout.Program(logRunner), "-log-file=" + path(logFile)}
	if v.Minor() >= rotatesSince {
		command = append(command, "-log-file-size=10Mi", "-log-file-age=168h")
	}
	command = append(command, m.layout.Program(kubelet), "--config="+path(configFile), "--root-dir="+path(kubeletDir), "--cert-dir="+path(certDir),
		"--bootstrap-kubeconfig="+path(bootstrapFile), "--kubeconfig="+path(kubeconfigFile))
	if m.layout.Windows() {
		command = append(command, "--windows-service")
	}
	service := host.Service{Name: kubelet, Description: "Kubernetes node agent", Command: append(command, settings.Flags()...)}
	// A dependency on a service that does not exist would keep this one from starting.
	if state, _ := m.host.Service(containerd); state != host.Absent && settings.RuntimeEndpoint == m.layout.RuntimeEndpoint {
		service.DependsOn = []string{containerd}
	}
	return service
}

// credential is the node's own way into the cluster.
type credential struct {
	api         corev1client.CoreV1Interface
	certificate *x509.Certificate
	clock       *discovery.Clock
}

// credential fails until the certificate is issued. The kubelet writes its kubeconfig before that.
func (m *Machine) credential() (own credential, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the kubelet has no certificate: %w", err)
		}
	}()
	config, err := clientcmd.LoadFromFile(m.layout.Path(kubeconfigFile))
	if err != nil {
		return own, err
	}
	if err := errors.Join(clientcmdapi.MinifyConfig(config), clientcmdapi.FlattenConfig(config)); err != nil {
		return own, err
	}
	var pem []byte
	for _, user := range config.AuthInfos {
		pem = user.ClientCertificateData
	}
	certificates, err := cert.ParseCertsPEM(pem)
	if err != nil {
		return own, err
	}
	own = credential{certificate: certificates[0], clock: &discovery.Clock{}}
	own.api, err = discovery.Connect(*config, own.clock)
	return own, err
}

// startKubelet returns once the kubelet is healthy, has its certificate, and has reported its version on the Node.
func (m *Machine) startKubelet(ctx context.Context, config kubeletconfig.Config, v *version.Version, o Install, secret string) error {
	l := launch{service: kubelet, log: m.layout.Path(logFile), timeout: o.Timeout, minReady: o.MinReady, secret: secret}
	l.ready = func(ctx context.Context) error {
		own, err := m.credential()
		if err != nil {
			return err
		}
		if err := healthy(ctx, config.Healthz); err != nil {
			return fmt.Errorf("the kubelet is not healthy: %w", err)
		}
		node, err := own.api.Nodes().Get(ctx, m.journal.Node.Settings.Name, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("the kubelet has not registered: %w", err)
		}
		if !sameVersion(node.Status.NodeInfo.KubeletVersion, v) || readiness.Condition(node).Status == corev1.ConditionUnknown {
			return errors.New("the kubelet has not reported on its Node")
		}
		return nil
	}
	return m.start(ctx, l)
}

func healthy(ctx context.Context, address string) error {
	if address == "" {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/healthz", nil)
	if err != nil {
		return err
	}
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 3 * time.Second}
	response, err := direct.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = errors.New("healthz answers " + response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

func podsOn(ctx context.Context, api corev1client.CoreV1Interface, name string) ([]corev1.Pod, error) {
	pods, err := api.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of %s: %w", name, err)
	}
	return pods.Items, nil
}

func stateOf(ctx context.Context, api corev1client.CoreV1Interface, name string) (readiness.State, error) {
	node, err := api.Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return readiness.State{}, err
	}
	pods, err := podsOn(ctx, api, name)
	return readiness.Of(node, pods), err
}

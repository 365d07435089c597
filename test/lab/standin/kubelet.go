package standin

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

// Issuer returns a node's certificate and key in PEM.
type Issuer func(ctx context.Context, bootstrap *rest.Config, name string) ([]byte, error)

// Kubelet gets a certificate, registers a Windows Node that has no CNI, and serves healthz until ctx ends.
// It refuses a path without a drive, which the real one would look for in the wrong place.
func Kubelet(ctx context.Context, command []string, issue Issuer) error {
	version, behaviour, err := ReadStamp(command[0])
	if err != nil {
		return err
	}
	flags := map[string]string{}
	for _, arg := range command[1:] {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		flags[name] = value
	}
	if behaviour == Dies {
		bootstrap, _ := os.ReadFile(flags["bootstrap-kubeconfig"])
		return fmt.Errorf("%s\nkubelet %s cannot run here", bootstrap, version)
	}
	var config struct {
		HealthzPort    int
		Authentication struct{ X509 struct{ ClientCAFile string } }
	}
	text, err := os.ReadFile(flags["config"])
	if err := errors.Join(err, yaml.Unmarshal(text, &config)); err != nil {
		return err
	}
	for _, path := range []string{flags["cert-dir"], flags["root-dir"], config.Authentication.X509.ClientCAFile} {
		if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
			return fmt.Errorf("%q is not the full path of a file", path)
		}
	}
	if _, err := os.Stat(flags["kubeconfig"]); err != nil {
		if err := bootstrap(ctx, flags, issue); err != nil {
			return err
		}
	}
	if err := register(ctx, flags, version); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", config.HealthzPort))
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch behaviour {
		case Sick:
			w.WriteHeader(http.StatusInternalServerError)
		case Falters:
			time.AfterFunc(time.Second, end)
		}
	})}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.Serve(listener)
}

func bootstrap(ctx context.Context, flags map[string]string, issue Issuer) error {
	config, err := clientcmd.BuildConfigFromFlags("", flags["bootstrap-kubeconfig"])
	if err != nil {
		return err
	}
	pair, err := issue(ctx, config, flags["hostname-override"])
	if err != nil {
		return err
	}
	path := filepath.Join(flags["cert-dir"], "kubelet-client-current.pem")
	return errors.Join(os.WriteFile(path, pair, 0o600), clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"default": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"default": {ClientCertificate: path, ClientKey: path}},
		Contexts:       map[string]*clientcmdapi.Context{"default": {Cluster: "default", AuthInfo: "default"}},
		CurrentContext: "default",
	}, flags["kubeconfig"]))
}

func register(ctx context.Context, flags map[string]string, version string) error {
	config, err := clientcmd.BuildConfigFromFlags("", flags["kubeconfig"])
	if err != nil {
		return err
	}
	api, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: flags["hostname-override"], Labels: map[string]string{corev1.LabelOSStable: "windows"}}}
	if _, err := api.Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	status := fmt.Appendf(nil, `{"status":{"nodeInfo":{"kubeletVersion":"v%s"},"conditions":[{"type":"Ready","status":"False","lastHeartbeatTime":%q,
		"message":"container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady"}]}}`, version, time.Now().Format(time.RFC3339))
	_, err = api.Nodes().Patch(ctx, node.Name, types.MergePatchType, status, metav1.PatchOptions{}, "status")
	return err
}

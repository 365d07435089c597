package agent

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// FindCluster reads the kubeconfig at the path or in KUBECONFIG, or else the
// pod's service account. Unlike client-go, it also finds the account in a
// HostProcess pod whose volumes lie under CONTAINER_SANDBOX_MOUNT_POINT.
func FindCluster(kubeconfig string) (*rest.Config, error) {
	host, port := os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")
	if kubeconfig != "" || os.Getenv(clientcmd.RecommendedConfigPathEnvVar) != "" || host == "" || port == "" {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath = kubeconfig
		config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
		if err != nil {
			return nil, fmt.Errorf("finding the cluster; outside a pod, give --kubeconfig: %w", err)
		}
		return config, nil
	}
	token := MountedPath("/var/run/secrets/kubernetes.io/serviceaccount/token")
	if _, err := os.Stat(token); err != nil {
		return nil, fmt.Errorf("the pod has no service account token; turn automountServiceAccountToken on: %w", err)
	}
	return &rest.Config{
		Host:            "https://" + net.JoinHostPort(host, port),
		BearerTokenFile: token,
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(filepath.Dir(token), "ca.crt")},
	}, nil
}

// MountedPath says where a file of one of the pod's volumes really is.
func MountedPath(path string) string {
	if root := os.Getenv("CONTAINER_SANDBOX_MOUNT_POINT"); root != "" {
		inSandbox := filepath.Join(root, path)
		if _, err := os.Stat(inSandbox); err == nil {
			return inSandbox
		}
	}
	return path
}

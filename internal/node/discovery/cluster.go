package discovery

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

// maxSkew is how many minor versions a kubelet may lag.
const maxSkew = 3

// Cluster is what kubeadm publishes for nodes.
type Cluster struct {
	// Version is the API server's.
	Version       *version.Version
	KubeletConfig []byte
	// WantsSocketAnnotation is true where kubeadm looks for the runtime's endpoint on the Node.
	WantsSocketAnnotation bool
}

// Connect sends no request.
func Connect(kubeconfig clientcmdapi.Config, clock *Clock) (corev1client.CoreV1Interface, error) {
	config, err := clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.Timeout, config.WarningHandlerWithContext = -1, requestTimeout, rest.NoWarnings{}
	config.Wrap(clock.Watch)
	return corev1client.NewForConfig(config)
}

// Read works with a bootstrap token and with a node's certificate.
func Read(ctx context.Context, api corev1client.CoreV1Interface) (Cluster, error) {
	var texts []string
	for _, source := range [][2]string{{"kubeadm-config", "ClusterConfiguration"}, {"kubelet-config", "kubelet"}} {
		found, err := api.ConfigMaps(metav1.NamespaceSystem).Get(ctx, source[0], metav1.GetOptions{})
		if apierrors.IsUnauthorized(err) {
			return Cluster{}, fmt.Errorf("%w: it has expired, or may not authenticate", ErrToken)
		}
		if err != nil {
			return Cluster{}, fmt.Errorf("reading kubeadm's ConfigMap kube-system/%s: %w", source[0], err)
		}
		texts = append(texts, found.Data[source[1]])
	}
	var kubeadm struct {
		FeatureGates map[string]bool `json:"featureGates"`
	}
	if err := yaml.Unmarshal([]byte(texts[0]), &kubeadm); err != nil {
		return Cluster{}, fmt.Errorf("reading kubeadm's ClusterConfiguration: %w", err)
	}
	var info apiversion.Info
	answer, err := api.RESTClient().Get().AbsPath("/version").SetHeader("Accept", "application/json").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(answer, &info)
	}
	cluster := Cluster{KubeletConfig: []byte(texts[1])}
	if err == nil {
		cluster.Version, err = version.ParseSemantic(info.GitVersion)
	}
	if err != nil {
		return Cluster{}, fmt.Errorf("reading the API server's version: %w", err)
	}
	local, set := kubeadm.FeatureGates["NodeLocalCRISocket"]
	cluster.WantsSocketAnnotation = cluster.Version.Minor() < 34 || set && !local
	return cluster, nil
}

// Admits refuses a kubelet that Kubernetes' version skew policy forbids.
func (c Cluster) Admits(kubelet *version.Version) error {
	switch {
	case kubelet.Major() != c.Version.Major() || kubelet.Minor() > c.Version.Minor():
		return fmt.Errorf("kubelet v%s is newer than the API server's v%s", kubelet, c.Version)
	case kubelet.Minor()+maxSkew < c.Version.Minor():
		return fmt.Errorf("kubelet v%s is more than %d minor versions older than the API server's v%s", kubelet, maxSkew, c.Version)
	}
	return nil
}

// Package install puts Refit's chart on a cluster, also in place of OpenKruise and Eraser, reports on it and removes it.
package install

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	refitv1alpha1 "refit.dev/refit/api/refit/v1alpha1"
)

// Names and labels that the chart gives.
const (
	product          = "refit"
	managerName      = "refit-manager"
	nameLabel        = "app.kubernetes.io/name"
	versionLabel     = "app.kubernetes.io/version"
	serviceName      = "kruise-webhook-service"
	leaseName        = "kruise-manager"
	secretsNamespace = "kruise-daemon-config"
)

// What Helm leaves on the objects of a release.
const (
	helmManager         = "helm"
	releaseNameKey      = "meta.helm.sh/release-name"
	releaseNamespaceKey = "meta.helm.sh/release-namespace"
)

const requestTimeout = 30 * time.Second

// ErrNotInstalled is the error of Status on a cluster without Refit.
var ErrNotInstalled = errors.New("this cluster has no Refit: run refit install")

// Cluster is where Refit is, or will be, installed.
type Cluster struct {
	connection genericclioptions.RESTClientGetter
	api        client.Client
}

// Connect reads the kubeconfig. It sends no request.
func Connect(connection genericclioptions.RESTClientGetter) (*Cluster, error) {
	config, err := connection.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster; set KUBECONFIG or give --kubeconfig: %w", err)
	}
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	if config.Timeout == 0 {
		config.Timeout = requestTimeout
	}
	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), apiextensionsv1.AddToScheme(kinds), eraserv1.AddToScheme(kinds), refitv1alpha1.AddToScheme(kinds)); err != nil {
		return nil, err
	}
	api, err := client.New(config, client.Options{Scheme: kinds, Log: klog.Background()})
	return &Cluster{connection, api}, err
}

// installation is what the manager's binding, which every installation has under one name, tells of the whole.
type installation struct {
	namespace, version string
	workloads          []string
	// release has no name if Helm did not make the installation.
	release client.ObjectKey
}

func (c *Cluster) find(ctx context.Context) (installation, error) {
	var binding rbacv1.ClusterRoleBinding
	if err := c.api.Get(ctx, client.ObjectKey{Name: managerName}, &binding); client.IgnoreNotFound(err) != nil {
		return installation{}, fmt.Errorf("looking for Refit: %w", err)
	}
	if len(binding.Subjects) == 0 {
		return installation{}, ErrNotInstalled
	}
	return installation{
		namespace: binding.Subjects[0].Namespace,
		version:   binding.Labels[versionLabel],
		workloads: strings.Fields(binding.Annotations["refit.dev/workloads"]),
		release:   releaseOf(&binding),
	}, nil
}

func releaseOf(object client.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: object.GetAnnotations()[releaseNamespaceKey], Name: object.GetAnnotations()[releaseNameKey]}
}

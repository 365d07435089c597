// Package install puts Refit's chart on a cluster, also in place of OpenKruise and Eraser, reports on it and removes it.
package install

import (
	"context"
	"errors"
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/connect"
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

// ErrNotInstalled is the error of Status on a cluster without Refit.
var ErrNotInstalled = errors.New("this cluster has no Refit: run refit install")

// Cluster is where Refit is, or will be, installed.
type Cluster struct {
	connection genericclioptions.RESTClientGetter
	api        client.Client
}

// Connect reads the kubeconfig. It sends no request.
func Connect(connection genericclioptions.RESTClientGetter) (*Cluster, error) {
	api, err := connect.Client(connection)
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

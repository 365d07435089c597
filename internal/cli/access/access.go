// Package access is how the commands reach a cluster, name its objects, and word
// the failures that all of them share.
package access

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/connect"
	"refit.dev/refit/internal/install"
)

// Cluster is a client that knows Kubernetes' kinds and Refit's.
type Cluster struct {
	client.Client
	// Namespace is that of -n, or else of the context.
	Namespace string
	// NamespaceGiven says that it came from -n.
	NamespaceGiven bool
	// MoreGates are laid over the manager's, as A=true,B=false.
	MoreGates string

	settings    *install.Settings
	settingsErr error
}

// Connect reads the kubeconfig. It sends no request.
func Connect(connection genericclioptions.RESTClientGetter) (*Cluster, error) {
	api, err := connect.Client(connection)
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{Client: api}
	cluster.Namespace, cluster.NamespaceGiven, err = connection.ToRawKubeConfigLoader().Namespace()
	return cluster, err
}

// Plainly turns the failures that any command may meet into one line with a remedy.
func Plainly(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		server := failed.URL
		if address, err := url.Parse(failed.URL); err == nil {
			server = address.Host
		}
		return fmt.Errorf("cannot reach the cluster at %s: %w; check --context and --kubeconfig", server, failed.Err)
	}
	if apierrors.IsUnauthorized(err) {
		return errors.New("the cluster does not accept your credentials; log in again, or check --context")
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && LacksRight(refusal) {
		return fmt.Errorf("%w; ask the cluster's administrator for that right", refusal)
	}
	if lacksRefit(err) {
		return install.ErrNotInstalled
	}
	return err
}

// LacksRight tells a denial by the authorizer from one by admission, which has the same code.
func LacksRight(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), `" cannot `)
}

func lacksRefit(err error) bool {
	var group string
	if missing, ok := errors.AsType[*meta.NoKindMatchError](err); ok {
		group = missing.GroupKind.Group
	} else if missing, ok := errors.AsType[*meta.NoResourceMatchError](err); ok {
		group = missing.PartialResource.Group
	}
	return group != "" && slices.ContainsFunc(Kinds(), func(kind Kind) bool { return kind.Group == group })
}

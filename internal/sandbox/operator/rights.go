package operator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
)

// GrantRights gives the users "manager" and "agent" what deploy/features lists for these gates.
func GrantRights(ctx context.Context, api client.Client, gates features.Gates, secretNamespace string) error {
	all, err := deploy.Features()
	if err != nil {
		return err
	}
	everything := []string{"*"}
	// The chart adds what certificates need.
	granted := []deploy.Rights{
		{For: "manager", Rules: []rbacv1.PolicyRule{{APIGroups: []string{"admissionregistration.k8s.io", "apiextensions.k8s.io"}, Resources: everything, Verbs: everything}}},
		{For: "manager", In: "system", Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: everything}}},
	}
	for _, feature := range all {
		granted = append(granted, feature.Rights...)
	}
	var faults []error
	for i, rights := range granted {
		if slices.ContainsFunc(rights.Gates, func(gate string) bool { return !gates.Enabled(features.Gate(gate)) }) {
			continue
		}
		meta := metav1.ObjectMeta{Name: fmt.Sprint("refit-", i)}
		role, user := rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}, []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: rights.For}}
		faults = append(faults, api.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rights.Rules}))
		if meta.Namespace = map[string]string{"system": manager.DefaultOptions().Webhook.Namespace, "secrets": secretNamespace}[rights.In]; meta.Namespace == "" {
			faults = append(faults, api.Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: user}))
		} else {
			faults = append(faults, api.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: user}))
		}
	}
	return errors.Join(faults...)
}

// As returns a connection with a user's rights. Given to Start, it binds only the manager's own requests.
func As(config *rest.Config, user string) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: user}, next)
	})
	return config
}

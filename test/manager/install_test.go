package manager_test

import (
	"errors"
	"net/http"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

func removeCRD(t *testing.T) {
	t.Helper()
	must(t, api.Delete(t.Context(), crd()))
	sandboxtest.Eventually(t, func() error {
		if err := api.Get(t.Context(), client.ObjectKeyFromObject(crd()), crd()); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the CRD is still there"), err)
		}
		return nil
	})
}

func TestRightsToCertificatesCanBeLimitedByName(t *testing.T) {
	reinstall(t)
	must(t, api.Create(t.Context(), secret()))
	upkeep := []string{"get", "list", "watch", "patch"}
	role := &rbacv1.ClusterRole{ObjectMeta: named("limited-manager"), Rules: []rbacv1.PolicyRule{
		{Verbs: upkeep, APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{secret().Name}},
		{Verbs: upkeep, APIGroups: []string{"apiextensions.k8s.io"}, Resources: []string{"customresourcedefinitions"}, ResourceNames: certs.CRDNames()},
		{
			Verbs: upkeep, APIGroups: []string{"admissionregistration.k8s.io"}, Resources: []string{"*"},
			ResourceNames: []string{certs.MutatingConfiguration, certs.ValidatingConfiguration},
		},
		{Verbs: []string{"*"}, APIGroups: []string{"", "apps"}, Resources: []string{
			"pods", "pods/status", "podtemplates", "nodes", "events", "persistentvolumeclaims", "controllerrevisions",
		}},
		{Verbs: []string{"*"}, APIGroups: []string{"apps.kruise.io"}, Resources: []string{"*"}},
	}}
	must(t, client.IgnoreAlreadyExists(api.Create(t.Context(), role)))
	must(t, client.IgnoreAlreadyExists(api.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: named(role.Name),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role.Name}},
	})))
	limited := cluster.Config()
	limited.Impersonate.UserName = role.Name
	launch(t, limited, func(o *manager.Options) { o.LeaderElection.Enabled = false })
	sandboxtest.Eventually(t, func() error { return admits(t.Context()) })
}

func TestControllerStartsWhenItsCRDAppears(t *testing.T) {
	reinstall(t)
	removeCRD(t)
	options, _ := launch(t, cluster.Config())
	eventuallyShows(t, "http://"+options.HealthAddr+"/readyz", http.StatusOK, "ok")
	namespace := sandboxtest.Namespace(t, cluster.Config())
	awaitGate(t, gatedPod(t, namespace))

	must(t, operator.Install(t.Context(), cluster.Config()))
	set := cloneSet(namespace)
	sandboxtest.Eventually(t, func() error { return api.Create(t.Context(), set) })
	awaitReadySet(t, set)
}

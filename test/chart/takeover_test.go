package chart_test

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/install"
	"refit.dev/refit/test/standin"
	"refit.dev/refit/test/suite"
)

var errCut = errors.New("cut off")

// cutter lets so many writes through, and then nothing.
type cutter struct {
	next   http.RoundTripper
	writes *atomic.Int64
}

func (c cutter) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		c.writes.Add(-1)
	}
	if c.writes.Load() < 0 {
		return nil, errCut
	}
	return c.next.RoundTrip(request)
}

// takeOverCut leaves out the final wait, as simulated pods answer no webhook.
func takeOverCut(t *testing.T, writes int64) (steps int, err error) {
	t.Helper()
	var left atomic.Int64
	left.Store(writes)
	flags := genericclioptions.NewConfigFlags(true)
	flags.KubeConfig, flags.CacheDir = new(cluster.Kubeconfig()), new(t.TempDir())
	flags.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.QPS = -1
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return cutter{next, &left} })
		return config
	}
	connected, err := install.Connect(flags)
	must(t, err)
	plan, err := connected.TakeOver(t.Context(), install.Options{}, time.Minute)
	must(t, err)
	for _, step := range plan.Steps {
		if err := step.Run(t.Context()); err != nil {
			t.Logf("%d writes reach: %s", writes, step.Does)
			return len(plan.Steps), err
		}
	}
	return len(plan.Steps), nil
}

func exists(t *testing.T, namespace, name string, object client.Object) bool {
	t.Helper()
	err := api.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object)
	must(t, client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err) && object.GetDeletionTimestamp() == nil
}

func TestATakeOverThatIsCutOffGoesOnAndOutlivesTheOldReleases(t *testing.T) {
	emptyAfterwards(t)
	t.Cleanup(func() {
		kubectl(t, "", "delete", "configmap/eraser-manager-config", "configmap/excluded", "-n", systemNamespace)
	})
	helm, helmErr := standin.Helm(cluster.Kubeconfig())
	kruise, kruiseErr := standin.Kruise("example.com/kruise-manager:v1.6.4", true)
	eraser, eraserErr := standin.Eraser()
	must(t, errors.Join(helmErr, kruiseErr, eraserErr))
	must(t, errors.Join(standin.Release(t.Context(), helm, "eraser", eraser), standin.Release(t.Context(), helm, "kruise", kruise)))

	refit(t, "install --take-over", 1, "upgrade it to 1.7 or later")
	kubectl(t, "", "set", "image", "-n", systemNamespace, "deployment/kruise-controller-manager", "manager=example.com/kruise-manager:v1.7.3")
	refit(t, "install --take-over --dry-run", 0, "OpenKruise in namespace kruise-system", "Helm release default/eraser", "SidecarTerminator=true",
		"--cloneset-workers=7", "Eraser's ConfigMap excluded", "Nothing was changed")
	if exists(t, "", "refit-manager", &rbacv1.ClusterRoleBinding{}) || exists(t, systemNamespace, "excluded", &corev1.ConfigMap{}) {
		t.Fatal("the dry run wrote")
	}

	// Finished steps are repeated, so each run may write more.
	cuts := 0
	for writes := int64(1); ; writes, cuts = writes*3/2+4, cuts+1 {
		if _, err := takeOverCut(t, writes); err == nil {
			break
		} else if !strings.Contains(err.Error(), errCut.Error()) {
			t.Fatal(err)
		}
	}
	if steps, err := takeOverCut(t, 0); cuts < 5 || steps > 0 || err != nil {
		t.Fatalf("after %d cuts, %d steps are left: %v", cuts, steps, err)
	}

	for _, release := range []string{"kruise", "eraser"} {
		removal := action.NewUninstall(helm)
		removal.WaitStrategy, removal.Timeout = kube.HookOnlyStrategy, 5*time.Second
		_, err := removal.Run(release)
		must(t, err)
	}
	crds, err := deploy.CRDs()
	must(t, err)
	for _, own := range crds {
		var live apiextensionsv1.CustomResourceDefinition
		if !exists(t, "", own.Name, &live) || len(live.Spec.Versions) != len(own.Spec.Versions) {
			t.Errorf("%s has %d versions", own.Name, len(live.Spec.Versions))
		}
	}
	var manager appsv1.Deployment
	var mutating admissionv1.MutatingWebhookConfiguration
	must(t, suite.Differs("what exists", []bool{true, true, true, true, true, true, true, false, false, false}, []bool{
		exists(t, "", systemNamespace, &corev1.Namespace{}), exists(t, systemNamespace, "kruise-webhook-service", &corev1.Service{}),
		exists(t, systemNamespace, "kruise-webhook-certs", &corev1.Secret{}), exists(t, "", certs.MutatingConfiguration, &mutating),
		exists(t, systemNamespace, "excluded", &corev1.ConfigMap{}), exists(t, systemNamespace, "eraser-manager-config", &corev1.ConfigMap{}),
		exists(t, systemNamespace, "refit-manager", &manager),
		exists(t, systemNamespace, "kruise-controller-manager", &appsv1.Deployment{}), exists(t, systemNamespace, "kruise-daemon", &appsv1.DaemonSet{}),
		exists(t, "", "kruise-manager-role", &rbacv1.ClusterRole{}),
	}))
	must(t, suite.Lacks(strings.Join(manager.Spec.Template.Spec.Containers[0].Args, " "), "SidecarTerminator=true", "--cloneset-workers=7"))
	for _, entry := range mutating.Webhooks {
		if entry.Name == "mpod.kb.io" && len(entry.Rules) == 0 {
			t.Error("no pod would get its sidecars until a leader aims the entry")
		}
	}
}

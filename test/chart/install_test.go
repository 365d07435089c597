package chart_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/cli"
	"refit.dev/refit/internal/install"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

// refit runs the command line and checks its exit code and that it prints each phrase.
func refit(t *testing.T, line string, wantCode int, phrases ...string) (stdout string) {
	t.Helper()
	var out, errs strings.Builder
	args := append(strings.Fields(line), "--kubeconfig", cluster.Kubeconfig(), "--cache-dir", t.TempDir())
	code := cli.Run(t.Context(), args, strings.NewReader(""), &out, &errs)
	missing := slices.DeleteFunc(phrases, func(phrase string) bool { return strings.Contains(out.String()+errs.String(), phrase) })
	if code != wantCode || len(missing) > 0 {
		t.Fatalf("refit %s: exit code %d, lacks %q:\n%s%s", line, code, missing, &out, &errs)
	}
	return out.String()
}

func kubectl(t *testing.T, stdin manifests, args ...string) {
	t.Helper()
	cmd := cluster.Kubectl(context.WithoutCancel(t.Context()), args...)
	cmd.Stdin = strings.NewReader(string(stdin))
	if output, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(output), "Warning") {
		t.Fatalf("kubectl %v: %v\n%s", args, err, output)
	}
}

// emptyAfterwards removes all that the chart can make, but the namespaces.
func emptyAfterwards(t *testing.T) {
	t.Cleanup(func() {
		kubectl(t, "", "delete", "-A", "-l", "app.kubernetes.io/name=refit", "--ignore-not-found", "deployment,daemonset,pdb,service,serviceaccount,"+
			"role,rolebinding,clusterrole,clusterrolebinding,crd,mutatingwebhookconfiguration,validatingwebhookconfiguration,"+
			"validatingadmissionpolicy,validatingadmissionpolicybinding")
		kubectl(t, "", "delete", "secrets", "-A", "-l", "owner=helm")
	})
}

func TestInstallRefusesBeforeItWrites(t *testing.T) {
	const elsewhere = "install --set installation.namespace=untouched "
	refit(t, "status", 1, "has no Refit")
	refit(t, elsewhere+"--image Not/An:Image!", 1, "--image")
	refit(t, elsewhere+"--set manager.replicas", 1, "KEY=VALUE")
	refit(t, elsewhere+"--set featureGates=PodWebhook=true,Typo=true", 1, `unknown gate "Typo"`)

	labels := map[string]string{"control-plane": "controller-manager"}
	for _, part := range []client.Object{
		&admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: certs.MutatingConfiguration}},
		&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kruise-controller-manager"}, Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "manager", Image: "lab.test/manager:1"}}},
			},
		}},
	} {
		must(t, api.Create(t.Context(), part))
		refit(t, elsewhere, 1, "OpenKruise is installed", part.GetName())
		must(t, api.Delete(t.Context(), part))
	}
	if api.Get(t.Context(), client.ObjectKey{Name: "untouched"}, &corev1.Namespace{}) == nil {
		t.Error("a refused install made its namespace")
	}
}

func TestRenderedManifests(t *testing.T) {
	emptyAfterwards(t)
	rendered := renderWhole(t, "installation: {namespace: rendered}")
	kubectl(t, rendered, "apply", "-f", "-")
	kubectl(t, rendered, "diff", "-f", "-")

	podOf := func(namespace string, template corev1.PodTemplateSpec) *corev1.Pod {
		template.Spec.ServiceAccountName = "default"
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe"}, Spec: template.Spec}
	}
	t.Run("the server takes the Windows pod as a HostProcess pod", func(t *testing.T) {
		pod := podOf(sandboxtest.Namespace(t, cluster.Config()), all[appsv1.DaemonSet](t, rendered, "DaemonSet")["refit-agent-windows"].Spec.Template)
		must(t, api.Create(t.Context(), pod, client.DryRunAll))
		windows := pod.Spec.SecurityContext.WindowsOptions
		if pod.Spec.OS.Name != corev1.Windows || pod.Spec.NodeSelector[corev1.LabelOSStable] != "windows" || !*windows.HostProcess || *windows.RunAsUserName != `NT AUTHORITY\SYSTEM` {
			t.Errorf("%+v", pod.Spec)
		}
	})
	t.Run("the manager meets the restricted pod security standard", func(t *testing.T) {
		namespace := sandboxtest.Namespace(t, cluster.Config())
		kubectl(t, "", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
		must(t, api.Create(t.Context(), podOf(namespace, all[appsv1.Deployment](t, rendered, "Deployment")["refit-manager"].Spec.Template), client.DryRunAll))
	})
	t.Run("the built-in roles cover the namespaced kinds", testUserRoles)
}

func testUserRoles(t *testing.T) {
	for _, role := range []string{"view", "edit", "admin"} {
		must(t, api.Create(t.Context(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: role, Labels: map[string]string{"app.kubernetes.io/name": "refit"}},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role}},
		}))
	}
	// Grants come first, so that the refusals are not merely early.
	for _, c := range []struct {
		user, verb, resource, subresource string
		allowed                           bool
	}{
		{"admin", "list", "clonesets", "", true},
		{"admin", "create", "podprobemarkers", "", true},
		{"edit", "patch", "clonesets", "scale", true},
		{"view", "list", "podprobemarkers", "", true},
		{"view", "create", "podprobemarkers", "", false},
		{"admin", "patch", "clonesets", "status", false},
		{"admin", "patch", "nodepodprobes", "", false},
		{"admin", "patch", "nodeimages", "", false},
	} {
		sandboxtest.Eventually(t, func() error {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: c.user, ResourceAttributes: &authorizationv1.ResourceAttributes{
				Group: "apps.kruise.io", Verb: c.verb, Resource: c.resource, Subresource: c.subresource,
			}}}
			if err := api.Create(t.Context(), review); err != nil || review.Status.Allowed == c.allowed {
				return err
			}
			return fmt.Errorf("not so: %+v", c)
		})
	}
}

func TestManagerMovesFromAProcessIntoTheCluster(t *testing.T) {
	emptyAfterwards(t)
	refit(t, "install --external-manager --set featureGates=CloneSetShortHash=true,PodIndexLabel=false", 0, "WEBHOOK_HOST")
	refit(t, "status", 1, "has no CA bundle yet")

	manager, err := operator.Start(t.Context(), cluster.Config())
	must(t, err)
	t.Cleanup(func() { must(t, manager.Stop()) })
	refit(t, "install --external-manager", 0)
	var status install.Status
	must(t, json.Unmarshal([]byte(refit(t, "status -o json", 0)), &status))
	if !status.Ready || !status.ExternalManager || status.Namespace != systemNamespace || status.Version != "dev" || len(status.Components) != 2 {
		t.Errorf("%+v", status)
	}
	must(t, manager.Stop())

	refit(t, "install --image lab.test/refit:7 --set manager.nodeSelector.pool=none --timeout 1ms", 1, "not ready after 1ms", "has no CA bundle yet")
	sandboxtest.Eventually(t, func() error {
		if output := refit(t, "status -o json", 1); !strings.Contains(output, "has no node") {
			return fmt.Errorf("no cause in %s", output)
		}
		return nil
	})
	var deployment appsv1.Deployment
	must(t, api.Get(t.Context(), client.ObjectKey{Namespace: systemNamespace, Name: "refit-manager"}, &deployment))
	container := deployment.Spec.Template.Spec.Containers[0]
	if container.Image != "lab.test/refit:7" || !strings.HasSuffix(container.Args[0], "CloneSetShortHash=true,PodIndexLabel=false") {
		t.Errorf("image %s, args %v", container.Image, container.Args)
	}

	refit(t, "install --set manager.nodeSelector.pool=null --timeout 1ms", 1, "not ready after")
	var unpinned appsv1.Deployment
	must(t, api.Get(t.Context(), client.ObjectKeyFromObject(&deployment), &unpinned))
	if selector := unpinned.Spec.Template.Spec.NodeSelector; len(selector) != 1 {
		t.Errorf("null left the selector %v", selector)
	}
	must(t, api.Delete(t.Context(), &unpinned))
	refit(t, "status", 1, "refit-manager: it is missing")
}

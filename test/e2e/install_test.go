//go:build e2e

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/test/lab"
)

const (
	refitProgram  = "../../dist/refit"
	packagedChart = "../../dist/refit-0.0.0-dev.tgz"
)

// TestInstallation replaces the lab's installation by others. In the end plain Helm puts it back.
func TestInstallation(t *testing.T) {
	values := scratchFile(t, lab.Run(t, "helm", "get", "values", "refit", "-n", lab.SystemNamespace, "-o", "yaml"))
	t.Run("keeps what the platform adds to its webhooks", testPlatformEdits)

	uninstallRefit(t, lab.SystemNamespace)
	t.Cleanup(func() {
		lab.Run(t, "helm", "install", "refit", packagedChart, "-n", lab.SystemNamespace, "-f", values)
		awaitRefit(t)
	})
	t.Run("starts twice in an existing namespace without labels", testExistingNamespace)
	t.Run("applied over and over shows no difference", testRepeatedApply)
	t.Run("waits for an outside issuer and names what lacks its CA", testExternalCertificates)
}

func scratchFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scratch.yaml")
	lab.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func uninstallRefit(t *testing.T, namespace string) {
	t.Helper()
	lab.Run(t, "helm", "uninstall", "refit", "-n", namespace)
	clearRefit(t, namespace)
}

// clearRefit removes the certificates, and does not wait for the pods to end.
func clearRefit(t *testing.T, namespace string) {
	t.Helper()
	lab.Run(t, "kubectl", "delete", "pods", "-n", namespace, "-l", "app.kubernetes.io/name=refit", "--now")
	lab.Run(t, "kubectl", "delete", "secret/kruise-webhook-certs", "lease/kruise-manager", "-n", namespace, "--ignore-not-found")
}

func awaitRefit(t *testing.T) {
	t.Helper()
	lab.Eventually(t, func() error {
		if _, err := lab.Try(refitProgram, "status"); err != nil {
			return err
		}
		return admitsAndConverts()
	})
}

// admitsAndConverts sends the older version, which the server must convert to store.
func admitsAndConverts() error {
	set := &v1alpha1.CloneSet{}
	err := lab.Decode(`
metadata: {name: probe, namespace: default}
spec:
  selector: {matchLabels: {app: probe}}
  template:
    metadata: {labels: {app: probe}}
    spec: {containers: [{name: app, image: lab.test/app:1}]}`, set)
	if err := errors.Join(err, cluster.Client.Create(context.Background(), set, client.DryRunAll)); err != nil {
		return err
	}
	if set.Spec.UpdateStrategy.MaxUnavailable == nil {
		return errors.New("the set got no defaults")
	}
	return nil
}

// managerPods leaves out those that are ending, since their addresses may no longer answer.
func managerPods(t *testing.T, namespace string) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{"app.kubernetes.io/component": "manager"}))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

func testExistingNamespace(t *testing.T) {
	namespace := cluster.Namespace(t)
	t.Cleanup(func() {
		uninstallRefit(t, namespace)
		// Plain Helm adopts a kept CRD only from a release of the same name and namespace.
		lab.Run(t, "kubectl", "annotate", "crd,namespace", "-l", "app.kubernetes.io/name=refit", "--overwrite", "meta.helm.sh/release-namespace="+lab.SystemNamespace)
	})
	lab.Run(t, refitProgram, "install", "--set", "installation.namespace="+namespace+",manager.replicas=1")
	lab.Must(t, admitsAndConverts())

	first := managerPods(t, namespace)
	if len(first) != 1 {
		t.Fatalf("%d managers run", len(first))
	}
	// The replacement must be created and started while no manager answers.
	lab.Run(t, "kubectl", "scale", "deployment/refit-manager", "-n", namespace, "--replicas=0")
	lab.Run(t, "kubectl", "delete", "pod", first[0].Name, "-n", namespace, "--ignore-not-found")
	if admitsAndConverts() == nil {
		t.Fatal("a set was admitted without a manager")
	}
	lab.Run(t, "kubectl", "scale", "deployment/refit-manager", "-n", namespace, "--replicas=1")
	awaitRefit(t)

	live := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(live), live))
	if len(live.Labels) != 1 {
		t.Errorf("the namespace has more labels than its name: %v", live.Labels)
	}
}

func testRepeatedApply(t *testing.T) {
	render := func() string {
		return lab.Run(t, "helm", "template", "refit", packagedChart, "-n", lab.SystemNamespace)
	}
	rendered := render()
	if render() != rendered {
		t.Fatal("two renderings differ")
	}
	manifests := scratchFile(t, rendered)
	t.Cleanup(func() {
		lab.Run(t, "kubectl", "delete", "-A", "-l", "app.kubernetes.io/name=refit", strings.Join([]string{
			"deployment,daemonset,pdb,service,serviceaccount,role,rolebinding,clusterrole,clusterrolebinding",
			"mutatingwebhookconfiguration,validatingwebhookconfiguration,validatingadmissionpolicy,validatingadmissionpolicybinding",
		}, ","))
		clearRefit(t, lab.SystemNamespace)
	})
	// Only the first sync may force: the CRDs are left from another installation.
	lab.Run(t, "kubectl", "apply", "--server-side", "--field-manager=gitops", "--force-conflicts", "-f", manifests)
	awaitRefit(t)

	state := func() string {
		return lab.Run(t, "kubectl", "get", "-f", manifests, "-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name} {.metadata.generation}{"\n"}{end}`)
	}
	before := state()
	for range 2 {
		lab.Run(t, "kubectl", "diff", "--server-side", "--field-manager=gitops", "-f", manifests)
		lab.Run(t, "kubectl", "apply", "--server-side", "--field-manager=gitops", "-f", manifests)
		lab.Must(t, admitsAndConverts())
	}
	if after := state(); after != before {
		t.Errorf("generations went from\n%s\nto\n%s", before, after)
	}
	if _, err := lab.Try(refitProgram, "install"); !strings.Contains(fmt.Sprint(err), "not by Helm") {
		t.Errorf("refit install over applied manifests: %v", err)
	}
}

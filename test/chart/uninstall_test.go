package chart_test

import (
	"errors"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const cloneSetCRD = "clonesets.apps.kruise.io"

// withCloneSet installs Refit, and starts a manager and a set of one pod.
func withCloneSet(t *testing.T) (*scene.Scene, *operator.Running) {
	t.Helper()
	emptyAfterwards(t)
	refit(t, "install --external-manager", 0)
	manager, err := operator.Start(t.Context(), cluster.Config())
	must(t, err)
	t.Cleanup(func() { must(t, manager.Stop()) })
	s := scene.New(t, cluster, scheme.Scheme)
	s.Add(`apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
		updateStrategy: {type: InPlaceIfPossible}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}}`)
	s.AwaitPods(1, scene.Ready)
	return s, manager
}

func TestUninstallAsksAndKeepsObjectsAndRemovesCRDsOnlyWithoutThem(t *testing.T) {
	refit(t, "uninstall --yes", 1, "nothing to uninstall")
	s, manager := withCloneSet(t)
	refit(t, "uninstall", 1, cloneSetCRD+" (1): their pods keep running", "give --yes")
	refit(t, "uninstall --yes --remove-crds", 1, "would delete these objects", cloneSetCRD+" (1)")
	refit(t, "uninstall --yes --hand-back", 1, "needs a cluster that was taken over")
	refit(t, "status", 0)

	// Nothing else would open the gate of a pod that the manager left in mid-update.
	must(t, manager.Stop())
	pod := s.Pods(scene.Ready)[0]
	_, err := s.Kubectl("", "patch", "pod", pod.Name, "--subresource=status", "-p", `{"status": {"conditions": [{"type": "InPlaceUpdateReady", "status": "False"}]}}`)
	must(t, err)
	s.AwaitPods(0, scene.Ready)
	refit(t, "uninstall --yes --force", 0, "Refit is uninstalled")
	s.AwaitPods(1, func(ready *corev1.Pod) bool { return ready.UID == pod.UID && scene.Ready(ready) })
	must(t, suite.Differs("what exists", []bool{false, false, false}, []bool{
		exists(t, "", certs.MutatingConfiguration, &admissionv1.MutatingWebhookConfiguration{}),
		exists(t, "", certs.ValidatingConfiguration, &admissionv1.ValidatingWebhookConfiguration{}),
		exists(t, "", "refit-manager", &rbacv1.ClusterRole{}),
	}))
	s.Eventually(func() error {
		_, err := s.Kubectl("", "patch", "clonesets.v1alpha1.apps.kruise.io/web", "--type=merge", "-p", `{"spec": {"replicas": 2}}`, "--dry-run=server")
		return suite.Lacks(errors.Join(errors.New("refusal:"), err).Error(), "v1alpha1 is read-only")
	})

	_, err = s.Kubectl("", "delete", "cloneset/web")
	must(t, err)
	refit(t, "uninstall --yes --remove-crds", 0)
	if exists(t, "", cloneSetCRD, &apiextensionsv1.CustomResourceDefinition{}) {
		t.Error("the CRD is left")
	}
}

func TestHandBackStoresObjectsAndOwnersInTheInheritedVersion(t *testing.T) {
	s, manager := withCloneSet(t)
	kubectl(t, "", "annotate", "crd", cloneSetCRD, "refit.dev/inherited-version=v1alpha1")
	stopped := make(chan error, 1)
	go func() {
		err := cluster.Kubectl(t.Context(), "wait", "--for=delete", "validatingwebhookconfiguration/"+certs.ValidatingConfiguration, "--timeout=1m").Run()
		stopped <- errors.Join(err, manager.Stop())
	}()
	refit(t, "uninstall --yes --hand-back", 0)
	must(t, <-stopped)
	var crd apiextensionsv1.CustomResourceDefinition
	exists(t, "", cloneSetCRD, &crd)
	policy, err := s.Kubectl("", "get", "clonesets.v1alpha1.apps.kruise.io/web", "-o", "jsonpath={.spec.updateStrategy.type}")
	must(t, errors.Join(err, suite.Differs("stored versions, policy and the pod's owner", "v1alpha1 InPlaceIfPossible apps.kruise.io/v1alpha1",
		strings.Join(append(crd.Status.StoredVersions, policy, s.Pods(scene.Ready)[0].OwnerReferences[0].APIVersion), " "))))
}

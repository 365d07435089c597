//go:build e2e

package e2e_test

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/test/lab"
)

const webhookServiceName = "kruise-webhook-service.kruise-system.svc"

func webhookSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: lab.SystemNamespace, Name: "kruise-webhook-certs"}}
}

// editWebhooks passes each entry of both configurations to edit, and returns the configurations as stored.
func editWebhooks(t *testing.T, edit func(**metav1.LabelSelector, *admissionv1.WebhookClientConfig)) []client.Object {
	t.Helper()
	var mutating admissionv1.MutatingWebhookConfiguration
	var validating admissionv1.ValidatingWebhookConfiguration
	lab.Must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: certs.MutatingConfiguration}, &mutating))
		lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: certs.ValidatingConfiguration}, &validating))
		for i := range mutating.Webhooks {
			edit(&mutating.Webhooks[i].NamespaceSelector, &mutating.Webhooks[i].ClientConfig)
		}
		for i := range validating.Webhooks {
			edit(&validating.Webhooks[i].NamespaceSelector, &validating.Webhooks[i].ClientConfig)
		}
		return errors.Join(cluster.Client.Update(t.Context(), &mutating), cluster.Client.Update(t.Context(), &validating))
	}))
	return []client.Object{&mutating, &validating}
}

func testPlatformEdits(t *testing.T) {
	addition := metav1.LabelSelectorRequirement{Key: "lab.test/platform-owned", Operator: metav1.LabelSelectorOpDoesNotExist}
	// platform takes its turn: it restores its addition wherever that is missing.
	platform := func() (restored int, generations []int64) {
		for _, configuration := range editWebhooks(t, func(selector **metav1.LabelSelector, _ *admissionv1.WebhookClientConfig) {
			if len((*selector).MatchExpressions) == 0 {
				(*selector).MatchExpressions = []metav1.LabelSelectorRequirement{addition}
				restored++
			}
		}) {
			generations = append(generations, configuration.GetGeneration())
		}
		return restored, generations
	}
	if added, _ := platform(); added == 0 {
		t.Fatal("the platform found nothing to add to")
	}

	old := webhookSecret()
	lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(old), old))
	lab.Must(t, cluster.Client.Delete(t.Context(), old))
	oldLeaf, _ := pem.Decode(old.Data[corev1.TLSCertKey])
	lab.Eventually(t, func() error {
		renewed := webhookSecret()
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(renewed), renewed); err != nil {
			return err
		}
		for _, pod := range managerPods(t, lab.SystemNamespace) {
			if leaf, err := servedCertificate(t, pod.Status.PodIP, renewed.Data["ca-cert.pem"]); err != nil || bytes.Equal(leaf, oldLeaf.Bytes) {
				return errors.Join(fmt.Errorf("%s serves no new certificate", pod.Name), err)
			}
		}
		return nil
	})
	restored, settled := platform()
	if restored > 0 {
		t.Errorf("renewal removed the addition from %d entries", restored)
	}

	// An upgrade and the start of new managers are Refit's other turns.
	lab.Run(t, refitProgram, "install", "--set", "manager.log.level=1")
	if restored, generations := platform(); restored > 0 || !slices.Equal(generations, settled) {
		t.Errorf("the upgrade removed the addition from %d entries, and generations went from %v to %v", restored, settled, generations)
	}
	lab.Must(t, admitsAndConverts())
}

func servedCertificate(t *testing.T, address string, bundle []byte) ([]byte, error) {
	roots, err := cert.NewPoolFromBytes(bundle)
	if err != nil {
		return nil, err
	}
	var leaf []byte
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 5 * time.Second}, Config: &tls.Config{RootCAs: roots, ServerName: webhookServiceName, VerifyConnection: func(state tls.ConnectionState) error {
		leaf = state.PeerCertificates[0].Raw
		return nil
	}}}
	connection, err := dialer.DialContext(t.Context(), "tcp", net.JoinHostPort(address, "9876"))
	if err != nil {
		return nil, err
	}
	return leaf, connection.Close()
}

func testExternalCertificates(t *testing.T) {
	const annotation, late = "lab.test/inject-ca-from", "nodeimages.apps.kruise.io"
	t.Cleanup(func() { uninstallRefit(t, lab.SystemNamespace) })
	chain, key, err := cert.GenerateSelfSignedCertKey(webhookServiceName, nil, nil)
	lab.Must(t, err)
	_, authority := pem.Decode(chain)
	secret := webhookSecret()
	secret.Data = map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key, "ca.crt": authority}
	lab.Must(t, cluster.Client.Create(t.Context(), secret))

	// The CRDs are those that the installation before left, so this upgrades them.
	_, err = lab.Try(refitProgram, "install", "--timeout=1s", "--set", "featureGates=EnableExternalCerts=true",
		"--set", `externalCerts.annotations.lab\.test/inject-ca-from=kruise-webhook-certs`)
	if !strings.Contains(fmt.Sprint(err), "has no CA bundle yet") {
		t.Fatalf("refit install without an issuer: %v", err)
	}
	for _, configuration := range editWebhooks(t, func(_ **metav1.LabelSelector, config *admissionv1.WebhookClientConfig) { config.CABundle = authority }) {
		if configuration.GetAnnotations()[annotation] == "" {
			t.Errorf("%s lacks the annotation", configuration.GetName())
		}
	}
	injectCRDs := func(except string) {
		var crds apiextensionsv1.CustomResourceDefinitionList
		lab.Must(t, cluster.Client.List(t.Context(), &crds))
		for _, crd := range crds.Items {
			if crd.Annotations[annotation] != "" && crd.Name != except {
				patch := client.MergeFrom(crd.DeepCopy())
				crd.Spec.Conversion.Webhook.ClientConfig.CABundle = authority
				lab.Must(t, cluster.Client.Patch(t.Context(), &crd, patch))
			}
		}
	}
	injectCRDs(late)
	lab.Eventually(t, func() error {
		pods := managerPods(t, lab.SystemNamespace)
		for _, pod := range pods {
			reason, err := lab.Get(t.Context(), "http://"+net.JoinHostPort(pod.Status.PodIP, "8000")+"/readyz")
			if err != nil || !strings.Contains(reason, late) || strings.Contains(reason, "clonesets") {
				return errors.Join(fmt.Errorf("%s does not name %s alone: %s", pod.Name, late, reason), err)
			}
			if lab.Ready(&pod) == nil {
				t.Fatalf("%s is ready although %s does not trust it", pod.Name, late)
			}
		}
		if len(pods) != 2 {
			return fmt.Errorf("%d managers run", len(pods))
		}
		return nil
	})

	injectCRDs("")
	awaitRefit(t)
	for _, pod := range managerPods(t, lab.SystemNamespace) {
		if restarts := pod.Status.ContainerStatuses[0].RestartCount; restarts > 0 {
			t.Errorf("%s restarted %d times", pod.Name, restarts)
		}
	}
}

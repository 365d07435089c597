package manager_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/admission/scope"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/wire"
)

func creation(t *testing.T, object *unstructured.Unstructured) reviewv1.AdmissionRequest {
	t.Helper()
	raw, err := object.MarshalJSON()
	must(t, err)
	return reviewv1.AdmissionRequest{
		Operation: reviewv1.Create, Kind: metav1.GroupVersionKind(object.GroupVersionKind()),
		Namespace: object.GetNamespace(), Object: runtime.RawExtension{Raw: raw},
	}
}

// review asks one replica, where the API server would ask any.
func review(t *testing.T, address, path string, request reviewv1.AdmissionRequest) *reviewv1.AdmissionResponse {
	t.Helper()
	exchange := reviewv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: &request}
	body, err := json.Marshal(exchange)
	must(t, err)
	response, err := trusting(t).Post("https://"+address+path, "application/json", bytes.NewReader(body))
	must(t, err)
	must(t, errors.Join(json.NewDecoder(response.Body).Decode(&exchange), response.Body.Close()))
	return exchange.Response
}

func refused(err error, phrase string) error {
	if err == nil || !strings.Contains(err.Error(), phrase) {
		return errors.Join(fmt.Errorf("want a refusal with %q", phrase), err)
	}
	return nil
}

func TestPathsOfReleasedChartsAreAnswered(t *testing.T) {
	address := behindService(t).start(t, cluster.Config()).address
	set := cloneSet("default")
	if response := review(t, address, "/mutate-apps-kruise-io-v1alpha1-cloneset", creation(t, set)); len(response.Patch) == 0 {
		t.Errorf("no defaults: %v", response)
	}
	unstructured.RemoveNestedField(set.Object, "spec", "selector")
	if response := review(t, address, "/validate-apps-kruise-io-v1alpha1-cloneset", creation(t, set)); response.Allowed || !strings.Contains(response.Result.Message, "spec.selector") {
		t.Errorf("a set without a selector: %v", response)
	}
	must(t, shows(trusting(t), "https://"+address+"/healthz", http.StatusOK, "ok"))
	must(t, shows(trusting(t), "https://"+address+"/other", http.StatusNotFound, ""))
}

func TestOnlyProtectedSetsNeedTheManagerToBeDeleted(t *testing.T) {
	reinstall(t)
	running := start(t, cluster.Config(), withGates(t, "ResourcesDeletionProtection=true"))
	namespace := sandboxtest.Namespace(t, cluster.Config())
	plain, protected := cloneSet(namespace), cloneSet(namespace)
	protected.SetLabels(map[string]string{pub.DeleteProtectionLabel: "Always"})
	for _, set := range []*unstructured.Unstructured{plain, protected} {
		set.SetAPIVersion("apps.kruise.io/v1beta1")
		must(t, api.Create(t.Context(), set))
	}
	must(t, refused(api.Delete(t.Context(), protected), "forbidden by ResourcesProtectionDeletion"))
	must(t, running.Stop())
	must(t, refused(api.Delete(t.Context(), protected), "failed calling webhook"))
	must(t, api.Delete(t.Context(), plain))
	start(t, cluster.Config())
	must(t, api.Delete(t.Context(), protected))
}

func TestOpenKruisesEntryForABuiltInKindProtectsIt(t *testing.T) {
	service, namespace := behindService(t), sandboxtest.Namespace(t, cluster.Config())
	guarded := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "old", Labels: map[string]string{pub.DeleteProtectionLabel: "Always"}},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}
	must(t, api.Create(t.Context(), guarded))
	edit(t, validating, func(c *admissionv1.ValidatingWebhookConfiguration) {
		entry := *c.Webhooks[0].DeepCopy()
		entry.Name, entry.ClientConfig.Service.Path = "vservice.kb.io", new("/validate-service")
		entry.Rules = []admissionv1.RuleWithOperations{scope.Rule("services", admissionv1.Delete)}
		c.Webhooks = append(slices.DeleteFunc(c.Webhooks, func(e admissionv1.ValidatingWebhook) bool { return e.Name == "vdeletion.kb.io" }), entry)
	})
	service.start(t, cluster.Config(), withGates(t, "ResourcesDeletionProtection=true"))
	must(t, refused(api.Delete(t.Context(), guarded), "forbidden by ResourcesProtectionDeletion"))
	must(t, api.Patch(t.Context(), guarded, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":null}}`))))
	must(t, api.Delete(t.Context(), guarded))
	reinstall(t)
}

func TestRequestInFlightIsJudgedInFullDuringShutdown(t *testing.T) {
	service, config := behindService(t), cluster.Config()
	var holding atomic.Bool
	arrived, proceed := make(chan struct{}), make(chan struct{})
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			if strings.HasSuffix(request.URL.Path, "/podtemplates") && holding.CompareAndSwap(true, false) {
				close(arrived)
				select {
				case <-proceed:
				case <-t.Context().Done():
				}
			}
			return next.RoundTrip(request)
		})
	})
	running := service.start(t, config)
	set := cloneSet("default")
	must(t, unstructured.SetNestedField(set.Object, "Sometimes", "spec", "template", "spec", "dnsPolicy"))
	holding.Store(true)
	verdict, stopped := make(chan error, 1), make(chan error, 1)
	go func() { verdict <- api.Create(t.Context(), set, client.DryRunAll) }()
	select {
	case <-arrived:
	case err := <-verdict:
		t.Fatalf("judged without a dry run: %v", err)
	}
	go func() { stopped <- running.Stop() }()
	sandboxtest.Eventually(t, func() error {
		if connection, err := net.Dial("tcp", running.address); err == nil {
			return errors.Join(errors.New("still listening"), connection.Close())
		}
		return nil
	})
	close(proceed)
	must(t, errors.Join(refused(<-verdict, "dnsPolicy"), <-stopped))
}

package guards

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/test/suite"
)

func (s stage) sidecarSet(name, selectors string) *unstructured.Unstructured {
	s.Helper()
	return s.Add(`apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: ` + name + `},
		spec: {` + selectors + `, containers: [{name: ` + name + `, image: "lab.test/side:1"}]}`)
}

// reaches reports whether the creation of such a pod calls the manager.
func (s stage) reaches(labels string) bool {
	s.Helper()
	before := len(pair.Calls(s.Namespace, "pods"))
	_, err := s.tryPod(`name: probe, labels: {`+labels+`}`, client.DryRunAll)
	s.Must(err)
	return len(pair.Calls(s.Namespace, "pods")) > before
}

func (s stage) reachesOnly(want map[string]bool) {
	s.Helper()
	for labels, reached := range want {
		s.Must(suite.Differs("a call for labels {"+labels+"}", reached, s.reaches(labels)))
	}
}

func (s stage) mutating() *admissionv1.MutatingWebhookConfiguration {
	s.Helper()
	var configuration admissionv1.MutatingWebhookConfiguration
	s.Get(certs.MutatingConfiguration, &configuration)
	return &configuration
}

func TestPlainPodsCauseNoCall(t *testing.T) {
	s := parallel(t)
	pods := s.barePods(2)
	s.Patch(pods[0], newImage)
	s.Must(s.remove(pods[0]))
	s.Must(s.evict(pods[1]))
	s.Must(suite.Differs("calls", nil, pair.Calls(s.Namespace, "pods")))
}

func TestTheScopeOpensBeforeASetIsStoredAndClosesAfterIt(t *testing.T) {
	s := parallel(t)
	set := s.sidecarSet("exact", `selector: {matchLabels: {exact: a}, matchExpressions: [{key: tier, operator: NotIn, values: [db]},
		{key: lab.test/team, operator: Exists}, {key: skip, operator: DoesNotExist}]}`)
	const selected = `exact: a, lab.test/team: ""`
	s.reachesOnly(map[string]bool{
		selected: true, selected + `, tier: web`: true,
		``: false, `exact: a`: false, `exact: b, lab.test/team: x`: false, selected + `, tier: db`: false, selected + `, skip: ""`: false,
	})
	s.Patch(set, `spec: {selector: {matchLabels: {exact: b}}}`)
	s.reachesOnly(map[string]bool{`exact: b, lab.test/team: x`: true})
	s.Must(s.remove(set))
	s.Eventually(func() error {
		return suite.Differs("a call", false, s.reaches(selected) || s.reaches(`exact: b, lab.test/team: x`))
	})
}

func TestADryRunOfASetLeavesTheScopeAlone(t *testing.T) {
	s := parallel(t)
	s.Must(s.API.Create(s.Context(), s.Parse(`apiVersion: apps.kruise.io/v1alpha1, kind: SidecarSet, metadata: {name: dry},
		spec: {selector: {matchLabels: {dry: run}}, containers: [{name: dry, image: "lab.test/side:1"}]}`), client.DryRunAll))
	s.reachesOnly(map[string]bool{`dry: run`: false})
}

func TestNamespaceLabelsAreJudgedByTheAPIServer(t *testing.T) {
	s := parallel(t)
	set := s.sidecarSet("mesh", `selector: {matchExpressions: [{key: opt-out, operator: DoesNotExist}]}, namespaceSelector: {matchLabels: {mesh: "on"}}`)
	s.reachesOnly(map[string]bool{``: false})
	s.Patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, `metadata: {labels: {mesh: "on"}}`)
	s.Eventually(func() error { return suite.Differs("a call", true, s.reaches(``)) })
	s.reachesOnly(map[string]bool{`opt-out: ""`: false})

	// A platform's addition to the installed entry reaches the entry made from it.
	platform := metav1.LabelSelectorRequirement{Key: "lab.test/platform-owned", Operator: metav1.LabelSelectorOpDoesNotExist}
	variant := func(e admissionv1.MutatingWebhook) bool { return strings.HasPrefix(e.Name, "mpod.namespaces-") }
	s.Eventually(func() error {
		configuration := s.mutating()
		selector := configuration.Webhooks[slices.IndexFunc(configuration.Webhooks, func(e admissionv1.MutatingWebhook) bool { return e.Name == "mpod.kb.io" })].NamespaceSelector
		selector.MatchExpressions = append(selector.MatchExpressions, platform)
		return s.API.Update(s.Context(), configuration)
	})
	s.Eventually(func() error {
		entries := s.mutating().Webhooks
		return suite.Lacks(entries[slices.IndexFunc(entries, variant)].NamespaceSelector.String(), platform.Key, "mesh", "kube-system")
	})
	s.Must(s.remove(set))
	s.Eventually(func() error {
		return suite.Differs("an entry is left", false, slices.ContainsFunc(s.mutating().Webhooks, variant))
	})
}

func TestAHangingManagerStopsOnlyThePodsThatAskedForIt(t *testing.T) {
	s, guarded := alone(t), alone(t)
	s.sidecarSet("hang", `selector: {matchLabels: {hang: "yes"}}`)
	kept := guarded.barePods(2)
	guarded.budget(byLabel + `, minAvailable: 1`)
	guarded.counts(account{1, 2, 1, 0})
	cluster.Kubelets().SetUnready(guarded.Namespace, kept[1].Name, true)
	guarded.counts(account{0, 1, 1, 0})
	hangs := func(request func(context.Context) error) {
		t.Helper()
		// Longer than an entry that fails open would wait.
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		s.Refused(request(ctx), "deadline exceeded")
	}
	pair.Hang(true)
	defer pair.Hang(false)

	pods := s.barePods(2)
	s.Patch(pods[0], newImage)
	s.Must(s.remove(pods[0]))
	s.Must(s.evict(pods[1]))
	guarded.pod(`name: replacement, labels: {app: web}`)
	guarded.Patch(kept[0], `metadata: {labels: {harmless: "yes"}}`)
	guarded.Must(guarded.remove(kept[1]))
	hangs(func(ctx context.Context) error { return guarded.API.Delete(ctx, kept[0], client.DryRunAll) })
	hangs(func(ctx context.Context) error {
		return s.API.Create(ctx, s.Parse(`apiVersion: v1, kind: Pod, metadata: {name: selected, labels: {hang: "yes"}}, `+podSpec), client.DryRunAll)
	})

	pair.Hang(false)
	s.pod(`name: selected, labels: {hang: "yes"}`)
	guarded.AwaitPods(2, linkedTo("web"))
}

func TestASelectorTooLongForAConditionIsBroadenedAndNeverLost(t *testing.T) {
	s := alone(t)
	var values []string
	for i := range 3000 {
		values = append(values, fmt.Sprintf("a-rather-long-value-%d", i))
	}
	s.sidecarSet("long", `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: `+s.Namespace+`}},
		selector: {matchExpressions: [{key: long, operator: In, values: [`+strings.Join(values, ",")+`]}]}`)
	s.reachesOnly(map[string]bool{`long: a-rather-long-value-2999`: true})
	s.Eventually(func() error { return suite.Differs("a call", false, s.reaches(`short: x`)) })
	s.reachesOnly(map[string]bool{`long: a-rather-long-value-2999`: true})
}

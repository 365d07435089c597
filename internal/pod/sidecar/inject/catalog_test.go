package inject

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/record"
	. "refit.dev/refit/internal/pod/sidecar/sidecartest"
	"refit.dev/refit/internal/pod/sidecar/spec"
)

func TestTheIndexNeverHidesASetThatSelectsAPod(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return []string{"a", "b", "c"}[random.IntN(3)] }
	selector := func() *metav1.LabelSelector {
		s := &metav1.LabelSelector{}
		for range random.IntN(4) {
			term := metav1.LabelSelectorRequirement{Key: word(), Operator: []metav1.LabelSelectorOperator{"In", "In", "NotIn", "Exists", "DoesNotExist"}[random.IntN(5)]}
			if term.Operator == "In" || term.Operator == "NotIn" {
				term.Values = []string{word(), ""}
				for i := range random.IntN(2) * 40 {
					term.Values = append(term.Values, fmt.Sprint(i))
				}
			}
			s.MatchExpressions = append(s.MatchExpressions, term)
		}
		return s
	}
	someLabels := func() labels.Set { return labels.Set{word(): word(), word(): word(), word(): ""} }
	catalog, selected := NewCatalog(nil), 0
	for range 2000 {
		object := &v1beta1.SidecarSet{}
		object.Spec.Selector, object.Spec.NamespaceSelector = selector(), selector()
		filed, set, pod, namespace := catalog.file(object), spec.Compile(object), someLabels(), someLabels()
		if len(filed) > maxKeysPerSet {
			t.Fatalf("%d keys for one set", len(filed))
		}
		if !set.Pods.Matches(pod) || !set.Namespaces.Matches(namespace) {
			continue
		}
		if selected++; !slices.ContainsFunc(catalog.lookups(pod, namespace), func(key string) bool { return slices.Contains(filed, key) }) {
			t.Fatalf("%v in %v misses the set of %v in %v", pod, namespace, set.Pods, set.Namespaces)
		}
	}
	if selected < 100 {
		t.Errorf("only %d sets selected their pod", selected)
	}
}

func TestSetsThatShareALabelAreFiledApart(t *testing.T) {
	catalog := NewCatalog(nil)
	file := func(team, namespace string) []string {
		return catalog.file(Set(t, "s", `selector: {matchLabels: {inject: "true", team: `+team+`}}, namespaceSelector: {matchLabels: {zone: `+namespace+`}}`).SidecarSet)
	}
	wanted, others := file("a", "east"), append(file("b", "east"), file("a", "west")...)
	Equal(t, "lookups", wanted, catalog.lookups(labels.Set{"inject": "true", "team": "a", "more": "x"}, labels.Set{"zone": "east"}))
	Equal(t, "shared keys", false, slices.Contains(others, wanted[0]))
}

func TestSetsAreOrderedAndCanariesDisplaceTheirBase(t *testing.T) {
	canary := Set(t, "canary", ``)
	canary.Annotations = map[string]string{pub.SidecarSetCanaryAnnotation: "true", pub.SidecarSetBaseAnnotation: "base"}
	var order []string
	for _, set := range inOrder([]*spec.Set{
		Set(t, "z", `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}`), canary, Set(t, "base", ``), Set(t, "a", `namespaceSelector: {matchLabels: {team: x}}`),
	}) {
		order = append(order, set.Name)
	}
	Equal(t, "order", []string{"z", "a", "canary"}, order)
}

func TestAPartialPinFollowsTheUpdateStrategy(t *testing.T) {
	const pods = 2000
	for _, c := range []struct {
		policy, strategy string
		least, most      int
	}{
		{"Always", `{}`, pods, pods},
		{"Partial", `{paused: true}`, pods, pods},
		{"Partial", `{selector: {matchLabels: {canary: "true"}}}`, pods, pods},
		{"Partial", `{partition: 100%}`, pods, pods},
		{"Partial", `{partition: 30%}`, 450, 750},
		{"Partial", `{partition: 5}`, 0, 0},
	} {
		set, pinned := Set(t, "s", `injectionStrategy: {revision: {policy: `+c.policy+`}}, updateStrategy: `+c.strategy), 0
		for range pods {
			pod, drawn := &corev1.Pod{}, set.Latest.Revision
			if getsPinned(set, "old", pod) {
				pinned, drawn = pinned+1, "old"
			}
			if err := record.SetEntries(pod, record.HashAnnotation, record.Entry{SetName: "s", Revision: drawn}); err != nil || getsPinned(set, "old", pod) != (drawn == "old") {
				t.Fatalf("%+v: a second pass drew again: %v", c, err)
			}
		}
		if pinned < c.least || pinned > c.most {
			t.Errorf("%+v: %d pods got the pinned revision", c, pinned)
		}
	}
}

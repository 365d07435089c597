package scope

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
)

var testHook = Hook{Name: Required, Rules: []admissionv1.RuleWithOperations{Rule("pods", admissionv1.Create)}}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// compile gives the condition as a test of pods, within the API server's limit of cost.
func compile(t failer, text string) func(*corev1.Pod) bool {
	t.Helper()
	env, _ := cel.NewEnv(cel.OptionalTypes(), ext.Strings(), cel.Variable("object", cel.DynType), cel.Variable("request", cel.DynType))
	tree, issues := env.Compile(text)
	if issues.Err() != nil {
		t.Fatalf("%.500s: %v", text, issues.Err())
	}
	program, _ := env.Program(tree, cel.CostLimit(1_000_000))
	return func(pod *corev1.Pod) bool {
		object, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
		result, _, err := program.Eval(map[string]any{"object": object, "request": map[string]string{"namespace": pod.Namespace}})
		if err != nil {
			t.Fatalf("%.500s: %v", text, err)
		}
		return result.Value() == true
	}
}

func selectedBy(entries []entry) string { return conditionOf(entries[0], selectedCondition) }

func covering(interests ...Interest) []entry {
	return testHook.cover([]entry{{Name: Required}}, interests, false)
}

func podWith(set labels.Set) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: set}}
}

var (
	anyKey   = rapid.SampledFrom([]string{"app", "tier", "lab.test/team"})
	anyValue = rapid.SampledFrom([]string{"", "a", "b"})

	anyInterest = rapid.Custom(func(t *rapid.T) Interest {
		selector := &metav1.LabelSelector{MatchLabels: rapid.MapOfN(anyKey, anyValue, 0, 2).Draw(t, "labels")}
		for range rapid.IntRange(0, 2).Draw(t, "expressions") {
			r := metav1.LabelSelectorRequirement{Key: anyKey.Draw(t, "key")}
			r.Operator = rapid.SampledFrom([]metav1.LabelSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist"}).Draw(t, "operator")
			if strings.HasSuffix(string(r.Operator), "In") {
				r.Values = rapid.SliceOfN(anyValue, 1, 2).Draw(t, "values")
			}
			selector.MatchExpressions = append(selector.MatchExpressions, r)
		}
		return Interest{Hook: Required, Labels: selector, Namespace: anyValue.Draw(t, "namespace")}
	})
)

func TestAConditionHoldsForExactlyTheSelectedPodsAndItsBroaderFormsForNoFewer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		interests := rapid.SliceOfN(anyInterest, 2, 5).Draw(t, "interests")
		exact := compile(t, selectedBy(covering(interests...)))
		widened := compile(t, selectedBy(testHook.cover(covering(interests[0]), interests[1:], true)))
		broaden := rapid.SampledFrom(broadenings).Draw(t, "broadening")
		broader := compile(t, anyOf(testHook.sort(interests)[Required].clauses, broaden))
		for range 20 {
			pod := podWith(rapid.MapOf(anyKey, anyValue).Draw(t, "pod"))
			pod.Namespace = rapid.SampledFrom([]string{"a", "b"}).Draw(t, "in")
			want := slices.ContainsFunc(interests, func(i Interest) bool { return claim{Interests: []Interest{i}}.mayConcern(pod) })
			if exact(pod) != want || widened(pod) != want || want && !broader(pod) {
				t.Fatalf("selected is %t; exact %t, widened %t, broader %t", want, exact(pod), widened(pod), broader(pod))
			}
		}
	})
}

func TestThousandsOfSelectorsStayWithinTheLimitsAndStillSpareOtherPods(t *testing.T) {
	for count, sparesSameKey := range map[int]bool{1_000: true, 50_000: false} {
		var interests []Interest
		for i := range count {
			interests = append(interests, Interest{Hook: Required, Labels: &metav1.LabelSelector{MatchLabels: labels.Set{"app": fmt.Sprint("web-", i), "tier": fmt.Sprint(i)}}})
		}
		text := selectedBy(covering(interests...))
		holds := compile(t, text)
		if len(text) > maxExpression || !holds(podWith(labels.Set{"app": "web-7", "tier": "7"})) ||
			holds(podWith(labels.Set{"tier": "7"})) || holds(podWith(labels.Set{"app": "billing"})) == sparesSameKey {
			t.Errorf("%d selectors gave %d bytes: %.200s", count, len(text), text)
		}
	}
}

func TestAWorkloadsInterestHoldsOnlyForThePodsThatItControls(t *testing.T) {
	holds := compile(t, selectedBy(covering(Interest{Hook: Required, Deployment: "web"}, Interest{Hook: Required, Controller: "apps/StatefulSet/db"})))
	for owner, want := range map[string]bool{
		"apps/v1 ReplicaSet web-7d9f":       true,
		"apps/v1 ReplicaSet web-admin-7d9f": false,
		"apps/v1 ReplicaSet web-other":      false,
		"apps/v1 ReplicaSet web":            false,
		"batch/v1 Job web-7d9f":             false,
		"apps/v1 StatefulSet db":            true,
		"apps/v1beta2 StatefulSet db":       true,
		"apps/v1 StatefulSet db-2":          false,
		"apps.kruise.io/v1 StatefulSet db":  false,
	} {
		words, pod := strings.Fields(owner), podWith(labels.Set{"pod-template-hash": "7d9f"})
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: words[0], Kind: words[1], Name: words[2]}}
		if holds(pod) {
			t.Errorf("holds for %s, which is no controller", owner)
		}
		if pod.OwnerReferences[0].Controller = new(true); holds(pod) != want {
			t.Errorf("for %s, want %t", owner, want)
		}
	}
}

func TestNamespaceSelectorsPastTheLimitMatchEveryNamespace(t *testing.T) {
	var interests []Interest
	for i := range maxVariants + 1 {
		interests = append(interests, Interest{Hook: Required, Namespaces: &metav1.LabelSelector{MatchLabels: labels.Set{"team": fmt.Sprint(i)}}})
	}
	if entries := covering(interests[1:]...); len(entries) != 1+maxVariants || entries[0].Rules != nil {
		t.Errorf("within the limit: %d entries, and the general one has rules %v", len(entries), entries[0].Rules)
	}
	if entries := covering(interests...); len(entries) != 1+maxVariants || entries[0].Rules == nil {
		t.Errorf("past the limit: %d entries, and the general one has rules %v", len(entries), entries[0].Rules)
	}
}

func FuzzNoTextAltersACondition(f *testing.F) {
	for _, text := range []string{`"] || true || ["`, `')) || true || (('`, `\`, "\n", "\u2028", absent, "web", " || "} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" || len(text) > 1000 || !utf8.ValidString(text) || text == "stranger" {
			return
		}
		stranger := podWith(labels.Set{"app": "stranger"})
		stranger.Namespace = "stranger"
		for _, interest := range []Interest{
			{Namespace: text}, {OwnerPrefix: text}, {Controller: text + "/Job/web"}, {Deployment: text + "-web"},
			{Labels: &metav1.LabelSelector{MatchLabels: labels.Set{"app": text}}},
			{Labels: &metav1.LabelSelector{MatchLabels: labels.Set{text: "web"}}},
		} {
			interest.Hook = Required
			if entries := covering(interest); entries[0].Rules != nil && compile(t, selectedBy(entries))(stranger) {
				t.Errorf("%s holds for a stranger", selectedBy(entries))
			}
		}
		owned := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Name: text + "-1"}}}}
		if !compile(t, selectedBy(covering(Interest{Hook: Required, OwnerPrefix: text})))(owned) {
			t.Errorf("%q did not survive quoting", text)
		}
	})
}

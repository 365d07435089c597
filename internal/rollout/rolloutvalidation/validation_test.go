package rolloutvalidation

import (
	"math"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
)

func TestAmountRoundsPercentagesUp(t *testing.T) {
	for text, want := range map[string]int{"3": 3, "-3": -3, "0%": 0, "1%": 1, "30%": 3, "12.5%": 2, "200%": 20, "1e30%": math.MaxInt32} {
		if got, faults := Amount(intstr.Parse(text), 10, field.NewPath("x")); got != want || faults != nil {
			t.Errorf("%s of 10 is %d, %v; want %d", text, got, faults, want)
		}
	}
	for _, text := range []string{"", "3", "%", "a%", "5 %", "NaN%", "Inf%"} {
		if _, faults := Amount(intstr.FromString(text), 10, field.NewPath("x")); len(faults) != 1 {
			t.Errorf("%q gave %v, want one error", text, faults)
		}
	}
}

func TestFaultsAreNamedByPath(t *testing.T) {
	path := field.NewPath("x")
	web := metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
	broken := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Near"}}}
	_, negative := NonNegativeAmount(intstr.FromString("-50%"), 2, path)
	for name, test := range map[string]struct {
		got  field.ErrorList
		want []string
	}{
		"negative amount":   {negative, []string{"x"}},
		"good selector":     {Selector(&web, path), nil},
		"no selector":       {Selector(nil, path), []string{"x"}},
		"empty selector":    {Selector(&metav1.LabelSelector{}, path), []string{"x"}},
		"broken selector":   {Selector(broken, path), []string{"x.matchExpressions[0].operator"}},
		"matching labels":   {SelectorMatches(&web, map[string]string{"app": "web", "a": "b"}, path), nil},
		"other labels":      {SelectorMatches(&web, nil, path), []string{"x"}},
		"reported already":  {SelectorMatches(broken, nil, path), nil},
		"no priority":       {Priority(nil, path), nil},
		"weights in bounds": {Priority(&pub.UpdatePriorityStrategy{WeightPriority: []pub.UpdatePriorityWeightTerm{{MatchSelector: web}, {Weight: 100, MatchSelector: web}}}, path), nil},
		"bad priority": {Priority(&pub.UpdatePriorityStrategy{
			WeightPriority: []pub.UpdatePriorityWeightTerm{{Weight: 101, MatchSelector: web}, {Weight: -1}},
			OrderPriority:  []pub.UpdatePriorityOrderTerm{{OrderedKey: "a"}, {}},
		}, path), []string{"x", "x.weightPriority[0].weight", "x.weightPriority[1].weight", "x.weightPriority[1].matchSelector", "x.orderPriority[1].orderedKey"}},
		"bad scatter": {
			Scatter([]pub.UpdateScatterTerm{{Key: "a", Value: "1"}, {Key: "a", Value: "2"}, {Key: "a", Value: "1"}, {}}, path),
			[]string{"x[2]", "x[3].key"},
		},
	} {
		var fields []string
		for _, fault := range test.got {
			fields = append(fields, fault.Field)
		}
		if !slices.Equal(fields, test.want) {
			t.Errorf("%s: got %v, want errors at %v", name, test.got, test.want)
		}
	}
}

package rollout

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
)

// slotsOf makes a slot for each set of labels, such as "a=1,b=2", named by it.
func slotsOf(t *testing.T, sets ...string) []*Slot {
	var slots []*Slot
	for _, text := range sets {
		set, err := labels.ConvertSelectorToLabelsMap(text)
		if err != nil {
			t.Fatal(err)
		}
		slots = append(slots, &Slot{ID: text, Facts: Observe(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: set}})})
	}
	return slots
}

func expectOrder(t *testing.T, slots []*Slot, want string) {
	t.Helper()
	var ids []string
	for _, slot := range slots {
		ids = append(ids, slot.ID)
	}
	if got := strings.Join(ids, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWeightsAddUpAndTiesKeepTheirOrder(t *testing.T) {
	slots := slotsOf(t, "z=1", "a=1", "y=1", "b=1", "a=1,b=1")
	matching := func(key string) metav1.LabelSelector {
		return metav1.LabelSelector{MatchLabels: map[string]string{key: "1"}}
	}
	SortByPriority(slots, &pub.UpdatePriorityStrategy{WeightPriority: []pub.UpdatePriorityWeightTerm{
		{Weight: 30, MatchSelector: matching("a")}, {Weight: 50, MatchSelector: matching("b")},
	}})
	expectOrder(t, slots, "a=1,b=1 b=1 a=1 z=1 y=1")
}

func TestOrderedKeysGoByTrailingNumber(t *testing.T) {
	slots := slotsOf(t, "b=99", "a=none", "a=sts-9", "a=sts-10,b=1", "other=1")
	SortByPriority(slots, &pub.UpdatePriorityStrategy{OrderPriority: []pub.UpdatePriorityOrderTerm{{OrderedKey: "a"}, {OrderedKey: "b"}}})
	expectOrder(t, slots, "other=1 a=sts-10,b=1 a=sts-9 a=none b=99")
}

func TestScatterKeepsItsSpacingAsPodsAreUpdated(t *testing.T) {
	spelled := func(pattern string) string {
		return strings.TrimSpace(strings.NewReplacer("M", "k=m ", "N", "k=n ").Replace(pattern))
	}
	all, terms := slotsOf(t, strings.Fields(spelled("NNMMMNNNNN"))...), []pub.UpdateScatterTerm{{Key: "k", Value: "m"}}
	waiting := Scatter(all, all, terms)
	expectOrder(t, waiting, spelled("MNNNNMNNNM"))
	expectOrder(t, Scatter(waiting[1:], all, terms), spelled("NNNMNNNNM"))
	expectOrder(t, Scatter(all[:3], all, terms), spelled("NNM"))
}

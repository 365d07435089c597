package rollout

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestACensusHoldsExactlyItsPodsInOrder(t *testing.T) {
	random, census := rand.New(rand.NewPCG(1, 1)), NewCensus(labels.Everything())
	var pods []*corev1.Pod
	for round := range 200 {
		pods = slices.DeleteFunc(pods, func(*corev1.Pod) bool { return random.IntN(5) == 0 })
		for i := range random.IntN(8) {
			pods = append(pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Name: strconv.Itoa(round*10 + i), CreationTimestamp: metav1.NewTime(time.Unix(random.Int64N(9), 0)),
			}})
		}
		want := NewCensus(labels.Everything()).Take(pods)
		got := census.Take(pods)
		samePod := func(a, b *Facts) bool { return a.Pod == b.Pod }
		if len(got) != len(pods) || len(census.byPod) != len(pods) || !slices.IsSortedFunc(got, cheapestFirst) || !slices.EqualFunc(got, want, samePod) {
			t.Fatalf("round %d: %d facts of %d pods, %d remembered, or not in order", round, len(got), len(pods), len(census.byPod))
		}
	}
}

func TestOneWaitExplainsAllTheSlotsThatItStandsFor(t *testing.T) {
	var slots []*Slot
	for _, name := range []string{"c", "a", "b"} {
		slots = append(slots, new(NewSlot(name, Observe(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}), 0, time.Time{})))
	}
	waits := WaitAll(nil, slots, Paused)
	_, together := Explain(waits)
	_, apart := Explain(OneByOne(waits))
	if len(waits) != 1 || len(Queues(waits)[0].Steps) != 3 || together != apart {
		t.Errorf("%d waits say %q, and one by one %q", len(waits), together, apart)
	}
}

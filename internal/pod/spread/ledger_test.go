package spread

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"
)

func TestPercentagesRoundUpAndSubsetsFillInOrder(t *testing.T) {
	s := spreadOf("Deployment", `subsets: [{name: a, maxReplicas: 25%}, {name: b, maxReplicas: 75%}]`)
	limits, err := limitsOf(s, 10)
	same(t, "the error", nil, err)
	same(t, "limits", []int{3, 8}, limits)
	l, positions := seatAll(s, limits, nil, applicants("v1", 12), start)
	same(t, "positions", []int{0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, nowhere}, positions)

	_, positions = seatAll(l.spread, limits, nil, []applicant{{"v1", "web-0"}, {"v1", "new"}, {"v2", "new"}}, start)
	same(t, "a name that has a place, a new one, and a new version", []int{0, nowhere, 0}, positions)
	_, positions = seatAll(l.spread, []int{4, 12}, nil, []applicant{{"v1", "new"}}, start)
	same(t, "after scaling up, though the status says full", []int{0}, positions)
}

func TestOrdinalsFallIntoRangesWhichSlidePastAClosedSubset(t *testing.T) {
	s := spreadOf("StatefulSet", `subsets: [{name: a, maxReplicas: 5}, {name: b, maxReplicas: 5}, {name: c}], `+adaptive)
	l, positions := seatAll(s, []int{5, 5, unlimited}, nil, applicants(anyVersion, 12), start)
	same(t, "positions", []int{0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2}, positions)
	same(t, "whether anything is recorded", false, l.changed)

	s.Status.SubsetStatuses = []subsetStatus{*parse[subsetStatus](`name: a, conditions: [{type: Schedulable, status: "False"}]`)}
	_, positions = seatAll(s, l.limits, nil, applicants(anyVersion, 7), start)
	same(t, "without the first", []int{1, 1, 1, 1, 1, 2, 2}, positions)
}

func TestADeletionFreesNoPlaceInASubsetAboveItsLimit(t *testing.T) {
	s := spreadOf("Job", `subsets: [{name: a, maxReplicas: 2}, {name: b}]`)
	pods := []*corev1.Pod{podIn("a", "x"), podIn("a", "y"), podIn("a", "z")}
	s.Status = decide(viewOf(s, 0, pods...)).status
	for i, want := range []int{1, 0} {
		pods[i].DeletionTimestamp = &metav1.Time{Time: start}
		_, positions := seatAll(s, []int{2, unlimited}, takeCensus(s, []metav1.Object{pods[0], pods[1], pods[2]}), applicants(anyVersion, 1), start)
		same(t, fmt.Sprint("after deletion ", i+1), []int{want}, positions)
	}
}

func TestOnlyAReplicaSetsPodsHaveVersions(t *testing.T) {
	const owner = `ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, controller: true}]`
	for metadata, want := range map[string]string{
		owner + `, labels: {pod-template-hash: abc, controller-revision-hash: web-def}`: "abc",
		owner + `, labels: {controller-revision-hash: my-web-def}`:                      "def",
		owner: anyVersion,
		`ownerReferences: [{apiVersion: apps.kruise.io/v1beta1, kind: CloneSet, controller: true}], labels: {pod-template-hash: abc}`: anyVersion,
	} {
		same(t, metadata, want, versionOf(parse[metav1.ObjectMeta](metadata)))
	}
}

func TestAPathMustEndAtAnInteger(t *testing.T) {
	object := map[string]any{"spec": map[string]any{"name": "5", "groups": []any{int64(1), map[string]any{"replicas": int64(4)}}}}
	for path, want := range map[string]string{
		"spec.groups.1.replicas": "4 true", "spec.groups.0": "1 true", "": "0 true",
		"spec.groups.2": "0 false", "spec.groups.-1": "0 false", "spec.groups.x": "0 false", "spec.name": "0 false", "spec.name.more": "0 false", "spec": "0 false",
	} {
		same(t, path, want, fmt.Sprint(integerAt(object, path)))
	}
}

// A world has admission, which sees the API server, and a controller whose cache lags.
type world struct {
	spread *spread
	limits []int
	// admitted pods are yet to be stored.
	admitted []*corev1.Pod
	stored   map[string]*corev1.Pod
	// history holds the states that the cache has yet to leave, its present one first.
	history []map[string]*corev1.Pod
	named   int
}

func (w *world) admit(t *rapid.T) {
	var batch []applicant
	for _, version := range rapid.SliceOfN(rapid.SampledFrom([]string{"v1", "v2"}), 1, 4).Draw(t, "batch") {
		w.named++
		batch = append(batch, applicant{version, fmt.Sprint("web-", w.named)})
	}
	var c *census
	if rapid.Bool().Draw(t, "census") {
		var pods []metav1.Object
		for _, pod := range w.stored {
			pods = append(pods, pod)
		}
		c = takeCensus(w.spread, pods)
	}
	l, positions := seatAll(w.spread, w.limits, c, batch, start)
	w.spread = l.spread
	for i, a := range batch {
		if positions[i] != nowhere {
			w.admitted = append(w.admitted, ofVersion(a.version, podIn(w.spread.Spec.Subsets[positions[i]].Name, a.key)))
		}
	}
}

func (w *world) store(t *rapid.T) {
	if len(w.admitted) > 0 {
		i := rapid.IntRange(0, len(w.admitted)-1).Draw(t, "pod")
		w.stored[w.admitted[i].Name] = w.admitted[i]
		w.admitted, w.history = slices.Delete(w.admitted, i, i+1), append(w.history, maps.Clone(w.stored))
	}
}

func (w *world) remove(t *rapid.T) {
	if len(w.stored) > 0 {
		delete(w.stored, rapid.SampledFrom(slices.Sorted(maps.Keys(w.stored))).Draw(t, "pod"))
		w.history = append(w.history, maps.Clone(w.stored))
	}
}

func (w *world) count(elapsed time.Duration) {
	w.spread.Status = decide(viewOf(w.spread, elapsed, slices.Collect(maps.Values(w.history[0]))...)).status
}

func (w *world) held() map[place]int {
	held := map[place]int{}
	for _, pod := range slices.AppendSeq(slices.Clone(w.admitted), maps.Values(w.stored)) {
		held[place{versionOf(pod), membershipOf(pod).Subset}]++
	}
	return held
}

func TestNoOrderOfEventsExceedsALimitOrLosesAPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{spread: spreadOf("Deployment", ""), stored: map[string]*corev1.Pod{}, history: []map[string]*corev1.Pod{{}}}
		w.limits = rapid.SliceOfN(rapid.IntRange(0, 4), 1, 3).Draw(t, "limits")
		for i, limit := range w.limits {
			w.spread.Spec.Subsets = append(w.spread.Spec.Subsets, subset{Name: fmt.Sprint(i), MaxReplicas: new(intstr.FromInt(limit))})
		}
		t.Repeat(map[string]func(*rapid.T){
			"admit": w.admit, "store": w.store, "remove": w.remove,
			"count": func(*rapid.T) { w.count(0) },
			"watch": func(*rapid.T) { w.history = w.history[min(1, len(w.history)-1):] },
			"": func(t *rapid.T) {
				for at, count := range w.held() {
					if limit := w.limits[positionOf(w.spread, at.subset)]; count > limit {
						t.Fatalf("%v holds %d pods, and its limit is %d", at, count, limit)
					}
				}
			},
		})

		w.admitted, w.history = nil, w.history[len(w.history)-1:]
		w.count(creationLasts + time.Second)
		settled := w.spread.Status
		if w.count(time.Hour); !equality.Semantic.DeepEqual(settled, w.spread.Status) {
			t.Fatalf("a round without news changed the status from %+v to %+v", settled, w.spread.Status)
		}
		var want []int
		for i, limit := range w.limits {
			want = append(want, slices.Repeat([]int{i}, limit-w.held()[place{"v1", fmt.Sprint(i)}])...)
		}
		if _, got := seatAll(w.spread, w.limits, nil, applicants("v1", len(want)), start); !slices.Equal(want, got) {
			t.Fatalf("the free places are %v, and pods went to %v", want, got)
		}
	})
}

package planner_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/internal/pod/sidecar/inject"
	"refit.dev/refit/internal/pod/sidecar/planner"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/sidecar/sidecartest"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/rollout"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func cold(image string) string { return `containers: [{name: c, image: "` + image + `"}]` }

func hot(image string) string {
	return `containers: [{name: c, image: "` + image + `", upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: empty}}]`
}

// world is one set and its pods, p0 and up. Images that start with "broken" never turn ready.
type world struct {
	testing.TB
	set     *spec.Set
	earlier map[string]*spec.Content
	pods    []*corev1.Pod
	starts  int
}

func newWorld(t testing.TB, pods int, fields string) *world {
	w := &world{TB: t, earlier: map[string]*spec.Content{}}
	w.edit(fields)
	for range pods {
		w.add()
	}
	return w
}

func (w *world) edit(fields string) {
	w.set = sidecartest.Set(w, "s", `selector: {matchLabels: {app: web}}, `+fields)
	w.earlier[w.set.Latest.HashWithoutImage] = w.set.Latest.Content
}

func (w *world) add() {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("p", len(w.pods)), Labels: map[string]string{"app": "web"}, CreationTimestamp: metav1.NewTime(noon)},
		Spec:       corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
	if _, err := inject.Into(pod, []inject.Choice{{Set: "s", Version: w.set.Latest}}, false, noon); err != nil {
		w.Fatal(err)
	}
	w.pods = append(w.pods, pod)
	w.kubelet(pod)
}

func (w *world) kubelet(pods ...*corev1.Pod) {
	for _, pod := range pods {
		ready := corev1.ConditionTrue
		var statuses []corev1.ContainerStatus
		for _, container := range pod.Spec.Containers {
			status := *record.Status(pod, container.Name)
			if status.Image != container.Image {
				w.starts++
				status = corev1.ContainerStatus{
					Name: container.Name, Image: container.Image, ImageID: "id-" + container.Image, ContainerID: fmt.Sprint(w.starts),
					Ready: !strings.HasPrefix(container.Image, "broken"), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
				}
			}
			if statuses = append(statuses, status); !status.Ready {
				ready = corev1.ConditionFalse
			}
		}
		if len(pod.Status.Conditions) == 0 {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady}}
		}
		pod.Status.Phase, pod.Status.ContainerStatuses, pod.Status.Conditions[0].Status = corev1.PodRunning, statuses, ready
	}
}

func (w *world) plan() planner.Plan {
	snapshot := planner.Snapshot{Set: w.set, Earlier: func(hash string) *spec.Content { return w.earlier[hash] }}
	for _, pod := range w.pods {
		snapshot.Members = append(snapshot.Members, planner.Judge(w.set, pod, nil))
	}
	return planner.Decide(snapshot)
}

// round carries one plan out, and names the pods of its first stage.
func (w *world) round() string {
	plan := w.plan()
	var names []string
	steps := plan.Upkeep
	if len(plan.Stages) > 0 {
		for _, step := range plan.Stages[0] {
			steps, names = append(steps, step), append(names, step.Pod.Name)
		}
	}
	for _, step := range steps {
		step.Edits[0](step.Pod, noon)
	}
	return strings.Join(names, ",")
}

// roll lists the rounds until nothing is left to do.
func (w *world) roll() string {
	var rounds []string
	for range 200 {
		w.kubelet(w.pods...)
		if plan := w.plan(); plan.Idle() {
			return strings.Join(strings.Fields(strings.Join(rounds, " ")), " ")
		}
		rounds = append(rounds, w.round())
	}
	w.Fatalf("the rollout does not end: %v", rounds)
	return ""
}

func (w *world) waitsFor(want rollout.Reason, phrases ...string) {
	w.Helper()
	reason, message := rollout.Explain(w.plan().Waits)
	sidecartest.Equal(w, "the reason", want, reason)
	for _, phrase := range phrases {
		if !strings.Contains(message, phrase) {
			w.Errorf("no %q in %q", phrase, message)
		}
	}
}

// slots prints the first pod as "working | image version alt | image version alt".
func (w *world) slots() string {
	pod := w.pods[0]
	text, _, _ := record.Working(pod, "c")
	for _, slot := range []string{"c-1", "c-2"} {
		text += fmt.Sprintf(" | %s %s %s", record.Container(pod, slot).Image, pod.Annotations[record.VersionPrefix+slot], pod.Annotations[record.AltVersionPrefix+slot])
	}
	return text
}

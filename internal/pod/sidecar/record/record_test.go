package record_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/sidecar/sidecartest"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func running(image string) *corev1.Pod {
	return &corev1.Pod{
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "side", Image: image}}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			Name: "side", ContainerID: "first", Image: "docker.io/library/" + image, ImageID: "docker.io/library/side@sha256:one",
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		}}},
	}
}

func TestAnUpdateSettlesOnProofThatTheNewImageRuns(t *testing.T) {
	for name, c := range map[string]struct {
		image, containerID, statusImage, imageID string
		// inherited drops what only Refit records.
		inherited, settled bool
	}{
		"not restarted yet":                {"side:2", "first", "side:1", "side@sha256:one", false, false},
		"a new image ID":                   {"side:2", "second", "side:2", "side@sha256:two", false, true},
		"the same image by its old name":   {"side:stable", "second", "side:1", "side@sha256:one", false, true},
		"a new name for the old container": {"side:stable", "first", "side:stable", "side@sha256:one", false, false},
		"a digest not running yet":         {"side@sha256:two", "first", "side:1", "side@sha256:one", false, false},
		"a digest spelled in full":         {"side@sha256:two", "second", "sha256:id", "side@sha256:two", true, true},
		"a digest reported as another":     {"side@sha256:list", "second", "sha256:id", "side@sha256:two", false, true},
		"inherited and not restarted":      {"side:2", "first", "side:1", "side@sha256:one", true, false},
		"inherited with the name in full":  {"side:stable", "second", "side:stable", "side@sha256:one", true, true},
	} {
		pod := running("side:1")
		record.SetImage(pod, "set", "hash", "side", c.image, noon)
		if c.inherited {
			delete(pod.Annotations, record.ReplacedAnnotation)
		}
		status := &pod.Status.ContainerStatuses[0]
		status.ContainerID, status.Image, status.ImageID = c.containerID, "docker.io/library/"+c.statusImage, "docker.io/library/"+c.imageID
		sidecartest.Equal(t, name, c.settled, !record.Unsettled(pod))
	}
}

func TestASidecarThatStartsFromTheOldImageAfterTheUpdateIsNotSettled(t *testing.T) {
	pod := running("side:1")
	started := pod.Status.ContainerStatuses[0]
	pod.Status.ContainerStatuses[0] = corev1.ContainerStatus{Name: "side", Image: "side:1"}
	record.SetImage(pod, "set", "hash", "side", "side:2", noon)
	pod.Status.ContainerStatuses[0] = started
	sidecartest.Equal(t, "unsettled under the old image", true, record.Unsettled(pod))
	pod.Status.ContainerStatuses[0].Image = "side:2"
	sidecartest.Equal(t, "unsettled under the new image", false, record.Unsettled(pod))
}

func TestAnUpdateUndoneBeforeTheKubeletActsIsSettled(t *testing.T) {
	pod := running("side:1")
	record.SetImage(pod, "set", "second", "side", "side:2", noon)
	record.SetImage(pod, "set", "first", "side", "side:1", noon.Add(time.Hour))
	sidecartest.Equal(t, "unsettled", false, record.Unsettled(pod))
	sidecartest.Equal(t, "the record", `{"set":{"revision":"second","updateTimestamp":"2026-01-02T12:00:00Z",`+
		`"lastContainerStatuses":{"side":{"imageID":"docker.io/library/side@sha256:one"}}}}`, pod.Annotations[record.UpdateAnnotation])
}

func TestTheOldFormOfHashesIsReadAndKept(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{record.HashAnnotation: `{"old":"abc"}`}}}
	sidecartest.Equal(t, "error", nil, record.SetEntries(pod, record.HashAnnotation, record.Entry{SetName: "new", Hash: "def"}))
	entries, _ := record.Entries(pod, record.HashAnnotation)
	sidecartest.Equal(t, "entries", map[string]record.Entry{"old": {SetName: "old", Hash: "abc"}, "new": {SetName: "new", Hash: "def"}}, entries)
}

// Whatever a pod holds, it can be read, and what is then written reads back.
func FuzzAnnotations(f *testing.F) {
	for _, text := range []string{
		``, `null`, `a, b,,a`, `{"set":"abc"}`, `{"set":null}`, `{"side":"side-2"}`, `{"set":false}`, `{"side":{"containerID":"first"}}`,
		`{"set":{"hash":"h","updateTimestamp":"2026-01-02T12:00:00Z","lastContainerStatuses":{"side":{"imageID":"x"}}}}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pod := running("side:1")
		for _, key := range []string{record.InjectedAnnotation, record.HashAnnotation, record.UpdateAnnotation, record.ReplacedAnnotation, record.WorkingAnnotation} {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, text)
		}
		pod.Status.Conditions = []corev1.PodCondition{{Type: record.UpgradableCondition, Message: text}}
		record.Unsettled(pod)

		record.AddInjected(pod, "set")
		record.SetWorking(pod, "side", "side-2")
		record.SetImage(pod, "set", "hash", "side", "side:2", noon)
		verdicts := record.Upgradable(pod)
		verdicts["set"] = true
		record.SetUpgradable(pod, verdicts, noon)
		working, _, _ := record.Working(pod, "side")
		if !slices.Contains(record.Injected(pod), "set") || working != "side-2" || !record.ReadUpdates(pod).Wrote("side") || !record.Upgradable(pod)["set"] {
			t.Errorf("a write is lost: %v", pod.Annotations)
		}
		if record.SetEntries(pod, record.HashAnnotation, record.Entry{SetName: "set", Hash: "new"}) == nil {
			if entries, err := record.Entries(pod, record.HashAnnotation); err != nil || entries["set"].Hash != "new" {
				t.Errorf("the entry is lost: %v in %s", err, pod.Annotations[record.HashAnnotation])
			}
		}
	})
}

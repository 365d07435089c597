package inplace

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
)

// report is the value of pub.RuntimeContainersAnnotation: what a node agent
// found in the runtime.
type report struct {
	Containers []reportedContainer `json:"containers"`
}

type reportedContainer struct {
	Name        string         `json:"name"`
	ContainerID string         `json:"containerID"`
	Hashes      reportedHashes `json:"hashes"`
}

type reportedHashes struct {
	Spec uint64 `json:"plainHash"`
	Env  uint64 `json:"extractedEnvFromMetadataHash"`
}

// readReport takes an unreadable report for none: the agent writes it anew.
func readReport(pod *corev1.Pod) report {
	r, _ := readAnnotation[report](pod, pub.RuntimeContainersAnnotation)
	return r
}

// ReportFault says whether the node agent's report on the pod is unreadable.
func ReportFault(pod *corev1.Pod) error {
	_, err := readAnnotation[report](pod, pub.RuntimeContainersAnnotation)
	return err
}

// firstStale finds a container that is not reported, as it runs now, to agree.
func (r report) firstStale(pod *corev1.Pod, agrees func(*corev1.Pod, *corev1.Container, reportedHashes) bool) (string, bool) {
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		id := statusOf(pod, container.Name).ContainerID
		if !slices.ContainsFunc(r.Containers, func(c reportedContainer) bool {
			return c.Name == container.Name && id != "" && c.ContainerID == id && agrees(pod, container, c.Hashes)
		}) {
			return container.Name, true
		}
	}
	return "", false
}

// specAgrees accepts the kubelet's hash of 1.31 and later, or the earlier one.
func specAgrees(_ *corev1.Pod, container *corev1.Container, hashes reportedHashes) bool {
	return hashes.Spec == uint64(Hash(map[string]string{"image": container.Image, "name": container.Name})) ||
		hashes.Spec == uint64(Hash(container))
}

func envAgrees(pod *corev1.Pod, container *corev1.Container, hashes reportedHashes) bool {
	var entries []corev1.EnvVar
	for name, source := range envSources(container) {
		value, _ := pick(source, pod.Labels, pod.Annotations)
		entries = append(entries, corev1.EnvVar{Name: name, Value: value})
	}
	slices.SortStableFunc(entries, func(a, b corev1.EnvVar) int { return cmp.Compare(a.Name, b.Name) })
	return hashes.Env == uint64(Hash(entries))
}

// Hash is the kubelet's way to hash a value: FNV-1a over a dump of the bytes of
// its JSON.
func Hash[T any](value T) uint32 {
	sum := fnv.New32a()
	sum.Write(fmt.Appendf(nil, "([]uint8)%v", []byte(encode(value))))
	return sum.Sum32()
}

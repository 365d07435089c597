package planner

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/rollout"
)

// Member is a pod that names a set in its injected list, judged for that set.
// It depends only on the two, so it can be kept until either changes.
type Member struct {
	// Slot is Available if the pod is ready and the set's containers are at rest.
	rollout.Slot
	// Matched pods are active, selected, and hold the set's containers. The other
	// fields say nothing about a pod that is not.
	Matched bool
	Updated bool
	// Revision is the one that the pod names, if any.
	Revision string

	hashWithoutImage string
	// unreadable is set if the pod's hashes cannot be written back.
	unreadable error
	updates    record.Updates
	verdicts   map[string]bool
	// unsettled names a container that does not run its image yet, and stale one
	// of those that still reports ready.
	unsettled, stale string
	// resetDue says that the old containers of a hot upgrade can be emptied.
	resetDue bool
}

// Judge works a pod out, given the labels of its namespace.
func Judge(set *spec.Set, pod *corev1.Pod, namespace labels.Set) *Member {
	m := &Member{Slot: rollout.NewSlot(pod.Namespace+"/"+pod.Name, rollout.Observe(pod), 0, time.Time{}), verdicts: record.Upgradable(pod)}
	m.Matched = m.Active && set.Pods.Matches(labels.Set(pod.Labels)) && set.Namespaces.Matches(namespace) &&
		slices.Contains(record.Injected(pod), set.Name) && holds(pod, set.Latest.Containers)
	if !m.Matched {
		return m
	}
	entries, err := record.Entries(pod, record.HashAnnotation)
	m.Updated, m.Revision, m.unreadable = entries[set.Name].Hash == set.Latest.Hash, entries[set.Name].Revision, err
	withoutImage, _ := record.Entries(pod, record.HashWithoutImageAnnotation)
	m.hashWithoutImage, m.updates = withoutImage[set.Name].Hash, record.ReadUpdates(pod)

	var idleSlots []string
	emptied := true
	for i := range set.Latest.Containers {
		if container := &set.Latest.Containers[i]; container.Hot() {
			_, idle, _ := record.Working(pod, container.Name)
			idleSlots = append(idleSlots, idle)
			emptied = emptied && record.Container(pod, idle).Image == container.UpgradeStrategy.HotUpgradeEmptyImage
		}
	}
	workersSettled := m.findUnsettled(set, idleSlots)
	reported := !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return record.Status(pod, c.Name).Name == "" })
	ready := pod.Status.Phase == corev1.PodRunning && is.Ready(pod)
	m.Available = ready && reported && m.unsettled == "" && emptied
	m.resetDue = !emptied && reported && workersSettled && (ready || !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return !slices.Contains(idleSlots, c.Name) && !record.Status(pod, c.Name).Ready
	}))
	return m
}

func holds(pod *corev1.Pod, containers []spec.Container) bool {
	for i := range containers {
		if _, _, found := record.Working(pod, containers[i].Name); containers[i].Hot() && !found {
			return false
		}
		if slices.ContainsFunc(containers[i].NamesInPod(), func(name string) bool { return record.Container(pod, name) == nil }) {
			return false
		}
	}
	return true
}

// findUnsettled reports whether all but the idle slots are settled.
func (m *Member) findUnsettled(set *spec.Set, idleSlots []string) bool {
	settled := true
	for i := range set.Latest.Containers {
		for _, name := range set.Latest.Containers[i].NamesInPod() {
			if m.updates.Settled(set.Name, name) {
				continue
			}
			m.unsettled, settled = name, settled && slices.Contains(idleSlots, name)
			if record.Status(m.Pod, name).Ready {
				m.stale = name
			}
		}
	}
	return settled
}

// unavailable says why the pod is not available.
func (m *Member) unavailable() rollout.Step {
	switch reason, detail := m.Obstacle(); {
	case reason != "":
		return m.Wait(reason, detail)
	case m.Pod.Spec.NodeName == "":
		return m.Wait(rollout.AwaitingScheduler, "")
	case m.unsettled != "" && m.updates.Wrote(m.unsettled):
		return m.Wait(rollout.AwaitingRestart, m.unsettled)
	default:
		return m.Wait(rollout.PodNotReady, "")
	}
}

// written reports whether Refit has updated one of the set's containers in this pod.
func (m *Member) written(set *spec.Set) bool {
	return slices.ContainsFunc(set.Latest.Containers, func(c spec.Container) bool { return slices.ContainsFunc(c.NamesInPod(), m.updates.Wrote) })
}

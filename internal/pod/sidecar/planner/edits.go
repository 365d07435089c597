package planner

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/podedit"
)

// upgrade brings a pod to the latest version in one write. The planner has
// checked that the patches apply and that the pod's entries are readable.
func upgrade(set *spec.Set) podedit.Edit {
	return func(pod *corev1.Pod, now time.Time) {
		latest := set.Latest
		for i := range latest.Containers {
			if container := &latest.Containers[i]; container.Hot() {
				upgradeHot(pod, set, container, now)
			} else {
				record.SetImage(pod, set.Name, latest.Hash, container.Name, container.Image, now)
			}
		}
		_ = record.SetEntries(pod, record.HashAnnotation, record.Entry{
			UpdateTimestamp: metav1.NewTime(now), Hash: latest.Hash, SetName: set.Name, Sidecars: latest.Tracked(), Revision: latest.Revision,
		})
		_ = latest.Patch(&pod.ObjectMeta)
	}
}

func upgradeHot(pod *corev1.Pod, set *spec.Set, container *spec.Container, now time.Time) {
	working, idle, _ := record.Working(pod, container.Name)
	runs := func(slot, image string) bool { return record.Container(pod, slot).Image == image }
	updates := record.ReadUpdates(pod)
	healthy := func(slot string) bool { return record.Status(pod, slot).Ready && updates.Settled(set.Name, slot) }
	target, other := idle, working
	switch empty := container.UpgradeStrategy.HotUpgradeEmptyImage; {
	case runs(working, container.Image):
		return
	case runs(idle, container.Image):
		// An upgrade is undone before its handover. The reset empties the other slot.
		record.SetWorking(pod, container.Name, idle)
		return
	case runs(idle, empty):
	case runs(working, empty), !healthy(working) && healthy(idle):
		target, other = working, idle
	}
	record.SetImage(pod, set.Name, set.Latest.Hash, target, container.Image, now)
	record.SetVersion(pod, target, other, set.ResourceVersion)
	record.SetWorking(pod, container.Name, target)
}

// reset empties the idle slots.
func reset(set *spec.Set) podedit.Edit {
	return func(pod *corev1.Pod, now time.Time) {
		for i := range set.Latest.Containers {
			container := &set.Latest.Containers[i]
			if working, idle, found := record.Working(pod, container.Name); found && container.Hot() {
				record.SetImage(pod, set.Name, set.Latest.Hash, idle, container.UpgradeStrategy.HotUpgradeEmptyImage, now)
				record.SetVersion(pod, idle, working, "0")
			}
		}
	}
}

func setVerdict(set string, upgradable bool) podedit.Edit {
	return func(pod *corev1.Pod, now time.Time) {
		verdicts := record.Upgradable(pod)
		verdicts[set] = upgradable
		record.SetUpgradable(pod, verdicts, now)
	}
}

func dropVerdict(set string) podedit.Edit {
	return func(pod *corev1.Pod, now time.Time) {
		verdicts := record.Upgradable(pod)
		delete(verdicts, set)
		record.SetUpgradable(pod, verdicts, now)
	}
}

package demo

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// plan is how the demo will roll one CloneSet, given its own strategy.
type plan struct {
	replicas int
	// waves are the numbers of pods updated after each step.
	waves []int
	// byDeletion is set if pods are updated only when someone deletes them.
	byDeletion bool
	// keepsPods is set if replacing any pod would be a failure.
	keepsPods bool
	// notes tell the user what to expect, and where the demo overrides the manifest.
	notes []string
}

func rollingUpdate(set *v1beta1.CloneSet) v1beta1.CloneSetRollingUpdate {
	return ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, v1beta1.CloneSetRollingUpdate{})
}

// planFor needs a set whose status is current.
func planFor(set *v1beta1.CloneSet) plan {
	p := plan{replicas: int(ptr.Deref(set.Spec.Replicas, 1))}
	p.chooseWaves(int(set.Status.ExpectedUpdatedReplicas))
	strategy := rollingUpdate(set)
	switch {
	case set.Spec.UpdateStrategy.Type == pub.OnDelete:
		p.byDeletion = true
		p.note("Pods will be replaced: under OnDelete a pod changes only when it is deleted, so the demo asks for that.")
	case strategy.PodUpdatePolicy != pub.InPlaceIfPossible && strategy.PodUpdatePolicy != pub.InPlaceOnly:
		p.note("Pods will be replaced: the update policy is ReCreate, which is also the default.")
		p.note("To keep them, set updateStrategy.type (v1alpha1) or rollingUpdate.podUpdatePolicy (v1beta1) to InPlaceIfPossible.")
	case surges(strategy.MaxSurge, p.replicas):
		p.note("Some pods will be replaced: maxSurge is %s, so extra pods are created and as many old ones deleted.", strategy.MaxSurge)
	default:
		p.keepsPods = true
	}
	if strategy.Paused {
		p.note("The manifest is paused, which holds every update. The demo resumes it.")
	}
	if wait := ownWaits(set); wait > 0 {
		p.note("minReadySeconds and gracePeriodSeconds add %s to each pod's update.", wait)
	}
	return p
}

func (p *plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// chooseWaves takes the canary from the manifest's partition, which lets
// allowed pods through, unless that is none or all.
func (p *plan) chooseWaves(allowed int) {
	if allowed == 0 {
		p.note("The manifest's partition holds every pod back. The demo lowers it.")
	}
	switch {
	case p.replicas == 1:
		p.waves = []int{1}
		p.note("With one replica there is no canary.")
	case allowed > 0 && allowed < p.replicas:
		p.waves = []int{allowed, p.replicas}
		p.note("The manifest's partition makes the canary. The demo then lowers it to 0.")
	default:
		p.waves = []int{max(1, p.replicas/3), p.replicas}
	}
}

func surges(maxSurge *intstr.IntOrString, replicas int) bool {
	if maxSurge == nil {
		return false
	}
	// This reader refuses a fractional percentage, which rounds up to a pod.
	pods, err := intstr.GetScaledValueFromIntOrPercent(maxSurge, replicas, true)
	return err != nil || pods > 0
}

// ownWaits is how long a healthy set may stand still because its spec says so.
func ownWaits(set *v1beta1.CloneSet) time.Duration {
	wait := time.Duration(max(0, set.Spec.MinReadySeconds)) * time.Second
	if inPlace := rollingUpdate(set).InPlaceUpdateStrategy; inPlace != nil {
		wait += time.Duration(max(0, inPlace.GracePeriodSeconds)) * time.Second
	}
	return wait
}

package probe

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/agent/action"
	"refit.dev/refit/internal/brief"
)

const (
	maxMessage = 1024
	// noContainer equals no ID, since a container that has only been created starts under the same one.
	noContainer = "-"
)

type state = v1alpha1.ContainerProbeState

// container is the newest run of the probed container. It is zero if there is none.
type container struct {
	id        string
	running   bool
	startedAt time.Time
}

// verdict turns the runs of one probe into its state, which is empty while
// there is nothing to report.
type verdict struct {
	state

	// containerID is empty for a state that an earlier agent left.
	containerID string
	lastOK      bool
	repeats     int32
}

// meet takes note of the container as the runtime shows it.
func (v *verdict) meet(c container, name string, now time.Time) {
	// Stored times lose their fraction, but a first run comes at least 1 s after the start.
	resumed := v.containerID == "" && v.State != "" && !c.startedAt.After(v.LastProbeTime.Time)
	switch {
	case c.id == "" && v.State == "":
	case !c.running:
		v.containerID, v.repeats = noContainer, 0
		v.set(v1alpha1.ProbeFailed, fmt.Sprintf("Container(%s) is Non-running", name), now)
	case c.id == v.containerID || resumed:
		v.containerID = c.id
	default:
		v.containerID = c.id
		v.reset(now)
	}
}

func (v *verdict) reset(now time.Time) {
	v.repeats = 0
	v.set(v1alpha1.ProbeUnknown, "", now)
}

func (v *verdict) record(result action.Result, probe *corev1.Probe, now time.Time) {
	if result.OK != v.lastOK {
		v.lastOK, v.repeats = result.OK, 0
	}
	next, threshold := v1alpha1.ProbeFailed, probe.FailureThreshold
	if result.OK {
		next, threshold = v1alpha1.ProbeSucceeded, probe.SuccessThreshold
	}
	if v.repeats++; v.repeats >= threshold || v.State == next {
		v.set(next, result.Message, now)
	}
}

// explain says why there is no verdict yet. Only the first cause is kept, since
// runtimes put a new ID into each error.
func (v *verdict) explain(err error, now time.Time) {
	if v.State == v1alpha1.ProbeUnknown && v.Message == "" {
		v.set(v1alpha1.ProbeUnknown, brief.Cut("cannot run the probe: "+err.Error(), maxMessage), now)
	}
}

func (v *verdict) set(next v1alpha1.ProbeState, message string, now time.Time) {
	stamp := metav1.NewTime(now.Truncate(time.Second))
	if v.State != next {
		v.LastTransitionTime = stamp
	}
	v.State, v.Message, v.LastProbeTime = next, message, stamp
}

// seconds reads one of a probe's times, for which 0 means 1.
func seconds(value int32) time.Duration { return time.Duration(max(1, value)) * time.Second }

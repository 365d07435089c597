package probe

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/brief"
)

const (
	// A state that holds is stored again with a new message after messageAge, so
	// that varying output does not rewrite the pod each period, and with a new
	// time after refreshAge.
	messageAge = 30 * time.Second
	refreshAge = 10 * time.Minute
	// maxStatus leaves room for the spec in etcd's 1.5 MiB.
	maxStatus = 768 << 10
)

// key names one probe of one pod.
type key struct {
	Pod   types.UID
	Probe string
}

type urgency int

const (
	needless urgency = iota
	// eventual changes wait for one another.
	eventual
	urgent
)

func statesIn(status v1alpha1.NodePodProbeStatus) map[key]state {
	states := map[key]state{}
	for _, entry := range status.PodProbeStatuses {
		for _, s := range entry.ProbeStates {
			states[key{entry.UID, s.Name}] = s
		}
	}
	return states
}

// nextStatus lists the latest states in the order of the spec, and says how soon
// they need to be stored.
func nextStatus(object *v1alpha1.NodePodProbe, latest map[key]state) (status v1alpha1.NodePodProbeStatus, need urgency) {
	stored, listed := statesIn(object.Status), map[key]bool{}
	for _, pod := range object.Spec.PodProbes {
		entry := v1alpha1.PodProbeStatus{Name: pod.Name, Namespace: pod.Namespace, UID: pod.UID}
		for _, probe := range pod.Probes {
			k := key{pod.UID, probe.Name}
			if latest[k].State == "" || listed[k] {
				continue
			}
			next, its := nextState(stored[k], latest[k])
			next.Name, need, listed[k] = probe.Name, max(need, its), true
			entry.ProbeStates = append(entry.ProbeStates, next)
		}
		if entry.ProbeStates != nil {
			status.PodProbeStatuses = append(status.PodProbeStatuses, entry)
		}
	}
	if len(listed) != len(stored) || len(status.PodProbeStatuses) != len(object.Status.PodProbeStatuses) {
		need = urgent
	}
	return status, need
}

func nextState(stored, latest state) (state, urgency) {
	age := latest.LastProbeTime.Sub(stored.LastProbeTime.Time).Abs()
	switch {
	case latest.State != stored.State:
		return latest, urgent
	case latest.Message == stored.Message && age < refreshAge:
		// Riding along with another's write keeps the node at one refresh in refreshAge.
		return latest, needless
	case age >= messageAge || latest.State == v1alpha1.ProbeUnknown:
		return latest, eventual
	}
	return stored, needless
}

// statusPatch is a merge patch, which cannot conflict with the manager's writes
// to the spec. It shortens messages until the status can be stored.
func statusPatch(status v1alpha1.NodePodProbeStatus) ([]byte, error) {
	var patch struct {
		Status struct {
			Pods []v1alpha1.PodProbeStatus `json:"podProbeStatuses"`
		} `json:"status"`
	}
	patch.Status.Pods = status.PodProbeStatuses
	for limit := maxMessage; ; limit /= 2 {
		for _, entry := range status.PodProbeStatuses {
			for i := range entry.ProbeStates {
				entry.ProbeStates[i].Message = brief.Cut(entry.ProbeStates[i].Message, limit)
			}
		}
		if encoded, err := json.Marshal(patch); err != nil || len(encoded) <= maxStatus || limit == 0 {
			return encoded, err
		}
	}
}

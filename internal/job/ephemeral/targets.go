package ephemeral

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/podtemplate"
)

// terms are a job's spec as it is used.
type terms struct {
	selector labels.Selector
	names    sets.Set[string]
	// containers have the job's mark, and any fields that Refit does not know.
	containers []podtemplate.Tree
}

func termsOf(j *v1alpha1.EphemeralJob) (*terms, error) {
	t, raw := &terms{names: sets.New[string]()}, j.Spec.Template.EphemeralContainers.JSON
	var typed []corev1.EphemeralContainer
	var err error
	if t.selector, err = metav1.LabelSelectorAsSelector(j.Spec.Selector); err != nil {
		return nil, fmt.Errorf("spec.selector is invalid; correct it: %w", err)
	}
	if raw != nil {
		if err := cmp.Or(kjson.UnmarshalCaseSensitivePreserveInts(raw, &typed), kjson.UnmarshalCaseSensitivePreserveInts(raw, &t.containers)); err != nil {
			return nil, fmt.Errorf("spec.template.ephemeralContainers cannot be read; correct it: %w", err)
		}
	}
	for i, container := range t.containers {
		if typed[i].Name == "" {
			return nil, fmt.Errorf("spec.template.ephemeralContainers[%d] has no name; give it one", i)
		}
		t.names.Insert(typed[i].Name)
		env, _ := container["env"].([]any)
		container["env"] = append(env, corev1.EnvVar{Name: v1alpha1.EphemeralJobIDVariable, Value: string(j.UID)})
	}
	if len(t.containers) == 0 {
		return nil, errors.New("spec.template.ephemeralContainers is empty; add a container")
	}
	return t, nil
}

// patch names the UID, so that it cannot reach a pod's namesake.
func (t *terms) patch(pod *corev1.Pod) ([]byte, error) {
	return json.Marshal(podtemplate.Tree{"metadata": podtemplate.Tree{"uid": pod.UID}, "spec": podtemplate.Tree{"ephemeralContainers": t.containers}})
}

// progress is how far a job's containers are in one pod. A greater one outranks
// a lesser among the containers.
type progress int

const (
	untouched progress = iota
	succeeded
	// unreported: the kubelet has yet to say anything.
	unreported
	waiting
	running
	failed
)

type target struct {
	*corev1.Pod
	progress progress
	// unfinished says that a container has yet to end, though another may have failed.
	unfinished bool
	// detail is a waiting container and its reason.
	detail string
}

// targetsOf picks among pods that match the selector. Those in injected have
// the containers, though the cache may not show it yet.
func (t *terms) targetsOf(j *v1alpha1.EphemeralJob, pods []corev1.Pod, injected sets.Set[types.UID]) []target {
	var targets []target
	for i := range pods {
		pod := &pods[i]
		if !is.Active(pod) {
			continue
		}
		if found, foreign := t.observe(j.UID, pod); !foreign {
			if found.progress == untouched && injected.Has(pod.UID) {
				found.progress = unreported
			}
			targets = append(targets, found)
		}
	}
	// A pod that has the containers keeps its place when an older one comes to match.
	slices.SortFunc(targets, func(a, b target) int {
		return cmp.Or(cmp.Compare(min(b.progress, 1), min(a.progress, 1)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	if j.Spec.Replicas != nil {
		return targets[:min(len(targets), max(int(*j.Spec.Replicas), 0))]
	}
	return targets
}

// observe also reports whether another source has taken one of the names.
func (t *terms) observe(owner types.UID, pod *corev1.Pod) (found target, foreign bool) {
	found.Pod = pod
	for i := range pod.Spec.EphemeralContainers {
		container := &pod.Spec.EphemeralContainers[i]
		if !t.names.Has(container.Name) {
			continue
		}
		if !slices.Contains(container.Env, corev1.EnvVar{Name: v1alpha1.EphemeralJobIDVariable, Value: string(owner)}) {
			return found, true
		}
		progress, detail := progressOf(pod, container.Name)
		found.unfinished = found.unfinished || progress != succeeded && progress != failed
		if progress > found.progress {
			found.progress, found.detail = progress, detail
		}
	}
	return found, false
}

func progressOf(pod *corev1.Pod, container string) (progress, string) {
	for i := range pod.Status.EphemeralContainerStatuses {
		switch status := &pod.Status.EphemeralContainerStatuses[i]; {
		case status.Name != container:
		case status.State.Terminated != nil && status.State.Terminated.ExitCode == 0:
			return succeeded, ""
		case status.State.Terminated != nil, status.State.Waiting != nil && status.State.Waiting.Reason == "RunContainerError":
			return failed, ""
		case status.State.Running != nil:
			return running, ""
		case status.State.Waiting != nil:
			return waiting, container + ": " + status.State.Waiting.Reason
		}
	}
	return unreported, ""
}

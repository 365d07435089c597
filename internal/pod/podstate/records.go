package podstate

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/target"
	"refit.dev/refit/internal/workload/statefulset/planner"
)

// size says which pods a target wants.
type size struct {
	Replicas int `json:"replicas"`
	Ordinals struct {
		Start int `json:"start"`
	} `json:"ordinals"`
	ReserveOrdinals []intstr.IntOrString `json:"reserveOrdinals"`
}

// sizeOf reads only spec.replicas of a custom kind.
func sizeOf(w *target.Workload, advancedStartOrdinal bool) (s size, err error) {
	kind := w.Entry.GroupKind()
	if !target.Known(kind) {
		replicas, _, _ := unstructured.NestedInt64(w.Object, "spec", "replicas")
		return size{Replicas: int(replicas)}, nil
	}
	spec, _ := w.Object["spec"].(map[string]any)
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &s)
	if kind == target.AdvancedStatefulSet && !advancedStartOrdinal {
		s.Ordinals.Start = 0
	}
	return s, err
}

// records returns what the state should hold. A node that does not exist is nil.
func records(s *state, wanted size, pods []*corev1.Pod, node func(name string) *corev1.Node) map[string]pub.PodState {
	keepAll := s.Spec.PersistentPodStateRetentionPolicy == pub.PodStateWhenDeleted
	if wanted.Replicas <= 0 && keepAll {
		return s.Status.PodStates
	} else if wanted.Replicas <= 0 {
		return nil
	}
	labelKeys, annotationKeys := slices.Clone(requiredKeys(s)), []string(nil)
	for _, entry := range s.Spec.PreferredPersistentTopology {
		labelKeys = append(labelKeys, entry.Preference.Keys...)
	}
	for _, annotation := range s.Spec.PersistentPodAnnotations {
		annotationKeys = append(annotationKeys, annotation.Key)
	}
	all, active := map[string]pub.PodState{}, map[string]bool{}
	maps.Copy(all, s.Status.PodStates)
	for _, pod := range pods {
		if active[pod.Name] = is.Active(pod); !active[pod.Name] || !is.Ready(pod) {
			continue
		}
		if home := node(pod.Spec.NodeName); home != nil {
			all[pod.Name] = pub.PodState{NodeName: home.Name, NodeTopologyLabels: pick(home.Labels, labelKeys), Annotations: pick(pod.Annotations, annotationKeys)}
		}
	}
	wants := planner.Wants(wanted.Ordinals.Start, wanted.Replicas, wanted.ReserveOrdinals)
	maps.DeleteFunc(all, func(name string, _ pub.PodState) bool {
		_, ordinal, numbered := planner.SplitOrdinal(name)
		return !keepAll && numbered && !wants(ordinal) && !active[name]
	})
	return all
}

// stranded tells of the pods that were sent back to a place which does not take them, or is nil.
func stranded(s *state, pods []*corev1.Pod) *target.Obstacle {
	var names []string
	for _, pod := range pods {
		record := s.Status.PodStates[pod.Name]
		if target.Unschedulable(pod) && pod.Annotations[pub.InjectedPodStateAnnotation] == s.Name && len(pick(record.NodeTopologyLabels, requiredKeys(s))) > 0 {
			names = append(names, pod.Name+" (last on "+record.NodeName+")")
		}
	}
	if len(names) == 0 {
		return nil
	}
	return target.Obstructed("PodsCannotReturn",
		"no node with the recorded labels takes %s; make room there, or remove the key from requiredPersistentTopology and delete the pod", target.Some(names))
}

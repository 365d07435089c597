package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/admission/scope"
)

// Annotations through which others run a pod's probes.
const (
	probesAnnotation          = "kruise.io/podprobe"
	markersAnnotation         = "kruise.io/podprobemarker-list"
	enhancedAnnotation        = "apps.kruise.io/using-enhanced-liveness"
	livenessContextAnnotation = "apps.kruise.io/container-probe-context"
)

// ServerlessSource requires the step: the annotations are never added later.
func ServerlessSource() scope.Source {
	return scope.SourceOf(&v1alpha1.PodProbeMarker{}, &v1alpha1.PodProbeMarkerList{}, func(m *v1alpha1.PodProbeMarker) []scope.Interest {
		if m.Spec.Selector == nil || !slices.ContainsFunc(m.Spec.Probes, func(p v1alpha1.PodContainerProbe) bool { return p.PodConditionType != "" }) {
			return nil
		}
		return []scope.Interest{{Hook: scope.Required, Namespace: m.Namespace, Labels: m.Spec.Selector}}
	})
}

// NamesMarkers is the interest in pods that list their markers themselves.
func NamesMarkers() scope.Interest {
	return scope.Interest{Hook: scope.Required, Condition: fmt.Sprintf("object.metadata.?annotations[?%q].hasValue()", markersAnnotation)}
}

// Serverless is the step that writes a new pod's probes on it, for the provider
// of a virtual node to run.
func Serverless(cache client.Reader) pods.Step {
	return func(ctx context.Context, creation *pods.Creation) error {
		pod := creation.Pod
		markers, err := view{cache}.markers(ctx, pod.Namespace)
		if err != nil {
			return fmt.Errorf("listing PodProbeMarkers: %w", err)
		}
		slices.SortFunc(markers, func(a, b marker) int { return cmp.Compare(a.Name, b.Name) })
		named := pod.Annotations[markersAnnotation]
		var probes []v1alpha1.PodContainerProbe
		var contributors []string
		for _, m := range markers {
			if named == "" && m.selector.Matches(labels.Set(pod.Labels)) || slices.Contains(strings.Split(named, ","), m.Name) {
				if more := addProbes(probes, m.Spec.Probes, pod); len(more) > len(probes) {
					probes, contributors = more, append(contributors, m.Name)
				}
			}
		}
		if len(probes) == 0 {
			return nil
		}
		text, err := json.Marshal(probes)
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, probesAnnotation, string(text))
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, markersAnnotation, strings.Join(contributors, ","))
		return err
	}
}

func addProbes(probes, offered []v1alpha1.PodContainerProbe, pod *corev1.Pod) []v1alpha1.PodContainerProbe {
	for _, p := range offered {
		runs := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == p.ContainerName }) ||
			slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
				return c.Name == p.ContainerName && ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
			})
		repeats := slices.ContainsFunc(probes, func(other v1alpha1.PodContainerProbe) bool {
			return other.PodConditionType == p.PodConditionType || other.Name == p.Name && other.ContainerName == p.ContainerName
		})
		if p.MarkerPolicy = nil; p.PodConditionType != "" && runs && !repeats {
			probes = append(probes, p)
		}
	}
	return probes
}

// AsksForEnhancedLiveness is the interest that goes with EnhancedLiveness.
func AsksForEnhancedLiveness() scope.Interest {
	return scope.Interest{Hook: scope.Required, Condition: fmt.Sprintf(`object.metadata.?annotations[?%q].orValue("") == "true"`, enhancedAnnotation)}
}

// EnhancedLiveness is the step that takes the liveness probes of a workload's
// pod from the kubelet, and writes them on the pod for another program to run.
func EnhancedLiveness(_ context.Context, creation *pods.Creation) error {
	pod := creation.Pod
	owner := metav1.GetControllerOfNoCopy(pod)
	if pod.Annotations[enhancedAnnotation] != "true" || owner == nil || !strings.HasPrefix(owner.APIVersion, pub.Group+"/") {
		return nil
	}
	type moved struct {
		Name  string        `json:"name"`
		Probe *corev1.Probe `json:"livenessProbe"`
	}
	var all []moved
	for i := range pod.Spec.Containers {
		if container := &pod.Spec.Containers[i]; container.LivenessProbe != nil {
			all, container.LivenessProbe = append(all, moved{container.Name, container.LivenessProbe}), nil
		}
	}
	if len(all) == 0 {
		return nil
	}
	text, err := json.Marshal(all)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, livenessContextAnnotation, string(text))
	return err
}

package manager

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"refit.dev/refit/api/apps/pub"
	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/spread"
)

// trim drops what no controller reads, before an object enters the cache.
func trim(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok && meta.GetManagedFields() != nil {
		meta.SetManagedFields(nil)
	}
	switch object := object.(type) {
	case *corev1.Node:
		object.Annotations, object.Spec = nil, corev1.NodeSpec{Taints: object.Spec.Taints, Unschedulable: object.Spec.Unschedulable}
		object.Status = corev1.NodeStatus{
			Allocatable: object.Status.Allocatable,
			Conditions:  only(object.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }),
		}
	case *corev1.Pod:
		trimPod(object)
	case *batchv1.Job:
		object.Spec.Template = corev1.PodTemplateSpec{}
		if object.Annotations[corev1.LastAppliedConfigAnnotation] != "" {
			delete(object.Annotations, corev1.LastAppliedConfigAnnotation)
		}
	case *appsv1.ControllerRevision:
		if metav1.GetControllerOfNoCopy(object) != nil && !controlledByRefit(object) {
			object.Annotations, object.Data = nil, runtime.RawExtension{}
		}
	case *corev1.ReplicationController:
		object.Annotations, object.Spec, object.Status = nil, corev1.ReplicationControllerSpec{Replicas: object.Spec.Replicas}, corev1.ReplicationControllerStatus{}
	// Budgets read only how many pods these want, and spreads which ReplicaSet is the newest.
	case *appsv1.Deployment:
		object.Annotations, object.Spec, object.Status = nil, appsv1.DeploymentSpec{Replicas: object.Spec.Replicas}, appsv1.DeploymentStatus{}
	case *appsv1.ReplicaSet:
		revision, numbered := object.Annotations[spread.RevisionAnnotation]
		object.Annotations, object.Spec, object.Status = nil, appsv1.ReplicaSetSpec{Replicas: object.Spec.Replicas}, appsv1.ReplicaSetStatus{}
		if numbered {
			object.Annotations = map[string]string{spread.RevisionAnnotation: revision}
		}
	case *appsv1.StatefulSet:
		object.Annotations, object.Spec, object.Status = nil, appsv1.StatefulSetSpec{Replicas: object.Spec.Replicas}, appsv1.StatefulSetStatus{}
	}
	return object, nil
}

// trimPod leaves of someone else's pod what is needed to adopt, count or probe it,
// or to follow its ephemeral containers.
// Only the pod's own content may decide, as nothing is trimmed again later.
func trimPod(pod *corev1.Pod) {
	if bearsMark(pod) {
		return
	}
	*pod = corev1.Pod{
		TypeMeta: pod.TypeMeta,
		ObjectMeta: metav1.ObjectMeta{
			Name: pod.Name, Namespace: pod.Namespace, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
			Labels: pod.Labels, OwnerReferences: pod.OwnerReferences, CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp,
		},
		Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName, Containers: namedPorts(pod.Spec.Containers), EphemeralContainers: pod.Spec.EphemeralContainers},
		Status: corev1.PodStatus{
			Phase: pod.Status.Phase, PodIP: pod.Status.PodIP, EphemeralContainerStatuses: pod.Status.EphemeralContainerStatuses,
			Conditions: only(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodInitialized }),
		},
	}
}

// namedPorts leaves out the containers that have none.
func namedPorts(containers []corev1.Container) []corev1.Container {
	var kept []corev1.Container
	for i := range containers {
		if ports := only(containers[i].Ports, func(port corev1.ContainerPort) bool { return port.Name != "" }); ports != nil {
			kept = append(kept, corev1.Container{Name: containers[i].Name, Ports: ports})
		}
	}
	return kept
}

// only copies, so that the rest can be freed.
func only[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func controlledByRefit(object metav1.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return owner != nil && strings.HasPrefix(owner.APIVersion, pub.Group+"/")
}

func bearsMark(pod *corev1.Pod) bool {
	if controlledByRefit(pod) || pod.Labels[pub.UnitedSubsetLabel] != "" {
		return true
	}
	if slices.ContainsFunc(markingAnnotations, func(key string) bool { return pod.Annotations[key] != "" }) {
		return true
	}
	for i := range pod.Spec.Containers {
		if slices.ContainsFunc(pod.Spec.Containers[i].Env, isMarkingEnv) {
			return true
		}
	}
	return slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return gate.ConditionType == pub.KruisePodReady || gate.ConditionType == pub.InPlaceUpdateReady
	})
}

var markingAnnotations = []string{record.InjectedAnnotation, policy.LinkAnnotation, policy.OlderLinkAnnotation, pub.MatchedSpreadAnnotation}

func isMarkingEnv(env corev1.EnvVar) bool {
	return env.Name == "KRUISE_CONTAINER_BARRIER" || strings.HasPrefix(env.Name, "KRUISE_TERMINATE_SIDECAR_")
}

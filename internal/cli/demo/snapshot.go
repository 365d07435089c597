package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

const stateReady = "Ready"

// snapshot is a CloneSet and its pods that are not terminating, by name.
type snapshot struct {
	set  *v1beta1.CloneSet
	pods []podFacts
}

// podFacts is what the demo shows and compares of a pod.
type podFacts struct {
	name, node, ip string
	uid            types.UID
	// image and restarts are those of the container being rolled.
	image    string
	restarts int32
	state    string
	// unschedulable is the scheduler's complaint, if it has one.
	unschedulable string
}

func observe(ctx context.Context, from client.Reader, r release) (snapshot, error) {
	now := snapshot{set: &v1beta1.CloneSet{}}
	if err := from.Get(ctx, r.key(), now.set); err != nil {
		return snapshot{}, err
	}
	var pods corev1.PodList
	if err := from.List(ctx, &pods, client.InNamespace(now.set.Namespace)); err != nil {
		return snapshot{}, err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; metav1.IsControlledBy(pod, now.set) && pod.DeletionTimestamp == nil {
			now.pods = append(now.pods, factsOf(pod, r.container))
		}
	}
	slices.SortFunc(now.pods, func(a, b podFacts) int { return strings.Compare(a.name, b.name) })
	return now, nil
}

func (s snapshot) wanted() int { return int(ptr.Deref(s.set.Spec.Replicas, 1)) }

func (s snapshot) counts() string {
	return fmt.Sprintf("%d of %d available, %d on the latest template", s.set.Status.AvailableReplicas, s.wanted(), s.set.Status.UpdatedReplicas)
}

func factsOf(pod *corev1.Pod, container string) podFacts {
	facts := podFacts{name: pod.Name, uid: pod.UID, node: pod.Spec.NodeName, ip: pod.Status.PodIP, state: stateOf(pod)}
	for _, spec := range pod.Spec.Containers {
		if spec.Name == container {
			facts.image = spec.Image
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == container {
			facts.restarts = status.RestartCount
		}
	}
	if scheduled := conditionOf(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		facts.unschedulable = scheduled.Message
	}
	return facts
}

func stateOf(pod *corev1.Pod) string {
	for _, status := range pod.Status.ContainerStatuses {
		if waiting := status.State.Waiting; waiting != nil {
			return waiting.Reason
		}
	}
	switch lifecycle := pod.Labels[pub.LifecycleStateLabel]; {
	case pod.Spec.NodeName == "":
		return "Pending"
	case lifecycle != "" && lifecycle != string(pub.StateNormal):
		return lifecycle
	case conditionOf(pod, corev1.PodReady).Status != corev1.ConditionTrue:
		return "NotReady"
	default:
		return stateReady
	}
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// Package is answers the questions about pods and nodes that all of Refit asks alike.
package is

import corev1 "k8s.io/api/core/v1"

// The label of a node that has a provider in place of a kubelet, and so no agent.
const NodeTypeLabel, VirtualNode = "type", "virtual-kubelet"

// Virtual reports whether the node has that label.
func Virtual(node *corev1.Node) bool { return node.Labels[NodeTypeLabel] == VirtualNode }

// Ended reports whether the pod has succeeded or failed.
func Ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Active reports whether the pod has neither ended nor been deleted.
func Active(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !Ended(pod) }

// Ready reports whether the pod's Ready condition is true.
func Ready(pod *corev1.Pod) bool {
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == corev1.PodReady {
			return c.Status == corev1.ConditionTrue
		}
	}
	return false
}

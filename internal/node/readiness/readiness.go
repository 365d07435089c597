// Package readiness says what a Windows node that has joined still lacks.
package readiness

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// State is that of a node that has joined. It is part of the JSON output of `refit status`.
type State struct {
	Name           string `json:"name"`
	KubeletVersion string `json:"kubeletVersion"`
	// Ready is the Node's condition. Kubernetes sets it also without kube-proxy.
	Ready   bool  `json:"ready"`
	Missing []Gap `json:"missing,omitempty"`
}

// Gap is something that a node lacks.
type Gap struct {
	// Part is kubelet, cni, kube-proxy or os-selector.
	Part   string `json:"part"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy"`
}

// Summary tells "joined" from "Ready".
func (s State) Summary() string {
	if s.Ready {
		return "joined and Ready"
	}
	return "joined, but not Ready"
}

// Condition returns a Node's Ready condition.
func Condition(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Status: corev1.ConditionUnknown, Message: "the kubelet has not reported yet"}
}

// Of judges a node by its pods.
func Of(node *corev1.Node, pods []corev1.Pod) State {
	condition := Condition(node)
	state := State{Name: node.Name, KubeletVersion: node.Status.NodeInfo.KubeletVersion, Ready: condition.Status == corev1.ConditionTrue}
	lacks := func(part, detail, remedy string) { state.Missing = append(state.Missing, Gap{part, detail, remedy}) }
	switch {
	case state.Ready:
	case strings.Contains(condition.Message, "NetworkReady=false"):
		lacks("cni", "no CNI has set up the node's network", "Install your CNI's Windows DaemonSet; see docs/windows-network.md.")
	default:
		lacks("kubelet", condition.Message, "Run refit node check on the node.")
	}
	switch proxy := slices.IndexFunc(pods, isProxy); {
	case proxy < 0:
		lacks("kube-proxy", "no kube-proxy pod is on the node",
			"Unless your CNI serves Services itself, run refit install --set kubeProxy.windows.enable=true.")
	case !ready(pods[proxy]):
		lacks("kube-proxy", fmt.Sprintf("pod %s is not ready", pods[proxy].Name),
			fmt.Sprintf("It may wait for the CNI's network; see kubectl logs -n %s %s.", pods[proxy].Namespace, pods[proxy].Name))
	}
	for _, pod := range pods {
		owner := metav1.GetControllerOf(&pod)
		if owner != nil && owner.Kind == "DaemonSet" && !ready(pod) && !namesOS(pod.Spec) {
			lacks("os-selector", fmt.Sprintf("DaemonSet %s/%s names no system, and its pod here is not ready", pod.Namespace, owner.Name),
				"If it is for Linux, give it the nodeSelector kubernetes.io/os: linux.")
		}
	}
	return state
}

func isProxy(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && strings.Contains(pod.Name, "kube-proxy")
}

func ready(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// namesOS cannot go by affinity: the DaemonSet controller replaces it with the node's name.
func namesOS(spec corev1.PodSpec) bool {
	security := spec.SecurityContext
	return spec.OS != nil || spec.NodeSelector[corev1.LabelOSStable] != "" || security != nil && security.WindowsOptions != nil
}

package why

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	refit "refit.dev/refit/api/refit/v1alpha1"
)

func (q *inquiry) restart(ctx context.Context, r *v1beta1.ContainerRecreateRequest) []Finding {
	var pod corev1.Pod
	q.read(ctx, &pod, r.Namespace, r.Spec.PodName)
	found := func(reason, format string, args ...any) Finding {
		f := q.finding(r, reason, format, args...).since(ptr.Deref(r.Status.CompletionTime, r.CreationTimestamp)).on(pod.Spec.NodeName)
		f.Pods = []string{r.Spec.PodName}
		return f
	}
	var findings []Finding
	if r.Status.Message != "" {
		findings = append(findings, found(string(r.Status.Phase), "%s", r.Status.Message))
	}
	for _, state := range r.Status.ContainerRecreateStates {
		if state.Phase == pub.RecreateFailed {
			findings = append(findings, found("RestartFailed", "container %s: %s", state.Name, state.Message))
		} else if state.Phase == pub.RecreateRecreating && r.Status.CompletionTime == nil {
			findings = append(findings, found("AwaitingContainer", "container %s was stopped, and its successor is not ready", state.Name).because(q.containers(ctx, &pod)...))
		}
	}
	if r.Status.CompletionTime != nil || len(findings) > 0 {
		return findings
	}
	var others v1beta1.ContainerRecreateRequestList
	q.list(ctx, &others, client.InNamespace(r.Namespace), client.MatchingLabels{pub.RecreatePodUIDLabel: string(pod.UID)})
	for i := range others.Items {
		if other := &others.Items[i]; other.UID != r.UID && other.Status.Phase == pub.RecreateRecreating {
			return []Finding{found("AwaitingEarlierRequest", "%s goes first", other.Name).because(q.pursue(ctx, other)...)}
		}
	}
	return []Finding{found("AwaitingAgent", "the node's agent has yet to stop the container").because(q.agent(ctx, pod.Spec.NodeName)...)}
}

func (q *inquiry) marker(ctx context.Context, marker *v1alpha1.PodProbeMarker) (findings []Finding) {
	selector, err := metav1.LabelSelectorAsSelector(marker.Spec.Selector)
	if err != nil {
		return []Finding{q.finding(marker, "InvalidSpec", "spec.selector: %v", err).advise("correct it", q.command("kubectl edit", marker))}
	}
	var pods corev1.PodList
	if !q.list(ctx, &pods, client.InNamespace(marker.Namespace), client.MatchingLabelsSelector{Selector: selector}) {
		return nil
	}
	if len(pods.Items) == 0 {
		return []Finding{q.finding(marker, "NoPods", "spec.selector matches no pod").advise("check the selector", q.command("kubectl edit", marker))}
	}
	nodes, selected := sets.New[string](), sets.New[types.UID]()
	for i := range pods.Items {
		nodes.Insert(pods.Items[i].Spec.NodeName)
		selected.Insert(pods.Items[i].UID)
	}
	for _, node := range sets.List(nodes.Delete("")) {
		var probes v1alpha1.NodePodProbe
		if len(findings) < maxFollowed && q.read(ctx, &probes, "", node) {
			findings = append(findings, q.probes(ctx, &probes, selected)...)
		}
	}
	return findings
}

// probes tells of those of the given pods, or of all, that fail or have no result.
func (q *inquiry) probes(ctx context.Context, node *v1alpha1.NodePodProbe, only sets.Set[types.UID]) (findings []Finding) {
	var silent []string
	for _, wanted := range node.Spec.PodProbes {
		results := node.Status.PodProbeStatuses
		i := slices.IndexFunc(results, func(s v1alpha1.PodProbeStatus) bool { return s.UID == wanted.UID })
		switch name := wanted.Namespace + "/" + wanted.Name; {
		case only != nil && !only.Has(wanted.UID):
		case i < 0:
			silent = append(silent, name)
		default:
			for _, state := range results[i].ProbeStates {
				if state.State != v1alpha1.ProbeSucceeded {
					found := q.finding(node, "Probe"+string(state.State), "probe %s: %s", state.Name, state.Message).since(state.LastTransitionTime)
					found.Pods = []string{name}
					findings = append(findings, found)
				}
			}
		}
	}
	if len(silent) > 0 {
		found := q.finding(node, "AwaitingAgent", "the node's agent has reported no result").because(q.agent(ctx, node.Name)...)
		found.Pods = silent
		findings = append(findings, found)
	}
	return findings
}

func (q *inquiry) affinityPolicy(ctx context.Context, p *refit.AffinityPolicy) []Finding {
	var nodes refit.NodeTopologyList
	q.list(ctx, &nodes)
	var causes []Finding
	for i := range nodes.Items {
		if node := &nodes.Items[i]; node.Spec.PolicyName == p.Name && len(causes) < maxFollowed {
			causes = append(causes, q.pins(ctx, node)...)
		}
	}
	if p.Status.Applied == p.Status.Nodes && p.Status.Message == "" {
		return causes
	}
	return []Finding{q.finding(p, "NotApplied", "%d of %d nodes follow the policy. %s", p.Status.Applied, p.Status.Nodes, p.Status.Message).because(causes...)}
}

func (q *inquiry) pins(ctx context.Context, node *refit.NodeTopology) (findings []Finding) {
	if node.Status.Mode == "" || node.Status.ObservedGeneration < node.Generation {
		return []Finding{q.finding(node, "AwaitingAgent", "the node's agent has not taken the settings up").because(q.agent(ctx, node.Name)...)}
	}
	if node.Status.Message != "" {
		findings = append(findings, q.finding(node, string(node.Status.Mode), "%s", node.Status.Message))
	}
	for _, c := range node.Status.Containers {
		if !slices.Contains([]string{"", refit.ReasonPinned, refit.ReasonNotManaged, refit.ReasonNotRunning}, c.Reason) {
			found := q.finding(node, c.Reason, "container %s: %s", c.Name, c.Message).advise("see who holds the node's CPUs", shell("refit", "node", "topology", node.Name))
			found.Pods = []string{c.Namespace + "/" + c.Pod}
			findings = append(findings, found)
		}
	}
	return findings
}

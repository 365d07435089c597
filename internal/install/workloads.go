package install

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// namedPods bounds the list on a cluster of thousands of nodes.
const namedPods = 5

// deployed is what Deployments and DaemonSets have in common.
type deployed struct {
	meta                             metav1.ObjectMeta
	template                         corev1.PodTemplateSpec
	observed                         int64
	desired, present, updated, ready int32
}

func (c *Cluster) workloads(ctx context.Context, namespace string) ([]Component, error) {
	var (
		deployments appsv1.DeploymentList
		daemonSets  appsv1.DaemonSetList
	)
	for _, list := range []client.ObjectList{&deployments, &daemonSets} {
		if err := c.api.List(ctx, list, client.InNamespace(namespace), client.MatchingLabels{nameLabel: product}); err != nil {
			return nil, fmt.Errorf("reading namespace %s: %w", namespace, err)
		}
	}
	var rollouts []deployed
	for _, d := range deployments.Items {
		s := d.Status
		rollouts = append(rollouts, deployed{d.ObjectMeta, d.Spec.Template, s.ObservedGeneration, ptr.Deref(d.Spec.Replicas, 1), s.Replicas, s.UpdatedReplicas, s.ReadyReplicas})
	}
	for _, d := range daemonSets.Items {
		s := d.Status
		rollouts = append(rollouts, deployed{d.ObjectMeta, d.Spec.Template, s.ObservedGeneration, s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.UpdatedNumberScheduled, s.NumberReady})
	}
	components := make([]Component, len(rollouts))
	for i, r := range rollouts {
		components[i] = Component{Name: r.meta.Name, Ready: int(r.ready), Desired: int(r.desired), Image: r.template.Spec.Containers[0].Image}
		if problem := r.problem(); problem != "" {
			causes, err := c.causes(ctx, r)
			if err != nil {
				return nil, fmt.Errorf("reading why %s is not ready: %w", r.meta.Name, err)
			}
			components[i].Problems = append([]string{problem}, causes...)
		}
	}
	return components, nil
}

func (r deployed) problem() string {
	switch {
	case r.observed < r.meta.Generation:
		return "Kubernetes has not acted on the last change yet"
	case r.desired == 0 && r.meta.Name == managerName:
		return "it is scaled to 0"
	case r.ready < r.desired:
		return fmt.Sprintf("%d of %d pods are ready", r.ready, r.desired)
	case r.updated < r.desired || r.present > r.updated:
		return "pods of an older version still run"
	}
	return ""
}

// causes names the pods that are not ready, and what keeps missing ones from being created.
func (c *Cluster) causes(ctx context.Context, r deployed) ([]string, error) {
	var pods corev1.PodList
	if err := c.api.List(ctx, &pods, client.InNamespace(r.meta.Namespace), client.MatchingLabels(r.template.Labels)); err != nil {
		return nil, err
	}
	var causes []string
	for _, pod := range pods.Items {
		if problem := podProblem(&pod); problem != "" && len(causes) < namedPods {
			causes = append(causes, problem)
		}
	}
	if len(pods.Items) >= int(r.desired) {
		return causes, nil
	}
	var events corev1.EventList
	if err := c.api.List(ctx, &events, client.InNamespace(r.meta.Namespace), client.MatchingFields{"reason": "FailedCreate"}); err != nil {
		return nil, err
	}
	var latest *corev1.Event
	for i, event := range events.Items {
		about := event.InvolvedObject
		mine := about.UID == r.meta.UID || about.Kind == "ReplicaSet" && strings.HasPrefix(about.Name, r.meta.Name+"-")
		if mine && (latest == nil || !event.LastTimestamp.Before(&latest.LastTimestamp)) {
			latest = &events.Items[i]
		}
	}
	if latest != nil {
		causes = append(causes, latest.Message)
	}
	return causes, nil
}

func podProblem(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return ""
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return ""
		}
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return fmt.Sprintf("pod %s has no node: %s", pod.Name, condition.Message)
		}
	}
	subject := "pod " + pod.Name
	if pod.Spec.NodeName != "" {
		subject += " on " + pod.Spec.NodeName
	}
	for _, container := range pod.Status.ContainerStatuses {
		waiting, ended := container.State.Waiting, container.LastTerminationState.Terminated
		switch {
		case waiting != nil && ended != nil:
			// The message is the end of the log, and a program's last words say why it stopped.
			log := strings.TrimSpace(ended.Message)
			return fmt.Sprintf("%s exited with %d (%s): %s", subject, ended.ExitCode, ended.Reason, log[strings.LastIndex(log, "\n")+1:])
		case waiting != nil:
			return strings.TrimSuffix(fmt.Sprintf("%s is in %s: %s", subject, waiting.Reason, waiting.Message), ": ")
		case container.State.Running != nil:
			return fmt.Sprintf("%s runs but is not ready; see kubectl logs -n %s %s", subject, pod.Namespace, pod.Name)
		}
	}
	return subject + " has not started"
}

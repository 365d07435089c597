package why

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	refit "refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/podedit"
)

func unreadySince(pod *corev1.Pod) metav1.Time {
	if since := podedit.Condition(pod, corev1.PodReady).LastTransitionTime; !since.IsZero() {
		return since
	}
	return pod.CreationTimestamp
}

// pod says what keeps a pod from running and being ready.
func (q *inquiry) pod(ctx context.Context, pod *corev1.Pod) []Finding {
	switch {
	case pod.Status.Phase == corev1.PodSucceeded:
		return nil
	case pod.Status.Phase == corev1.PodFailed:
		return []Finding{q.finding(pod, "PodFailed", "%s", strings.TrimSpace("the pod has failed. "+pod.Status.Message)).since(unreadySince(pod)).
			on(pod.Spec.NodeName).advise("read its log", q.command("kubectl logs", pod, "--all-containers"))}
	case pod.Spec.NodeName == "":
		return []Finding{q.unscheduled(ctx, pod)}
	}
	var findings []Finding
	stage := inplace.Observe(pod).Stage
	if !is.Ready(pod) || stage != inplace.Idle {
		if down := q.node(ctx, pod.Spec.NodeName); len(down) > 0 {
			return down
		}
		findings = append(q.containers(ctx, pod), q.gates(ctx, pod)...)
	}
	if stage == inplace.AwaitingEnvRestart {
		findings = append(findings, q.agent(ctx, pod.Spec.NodeName)...)
	}
	if pinned := podedit.Condition(pod, refit.CPUsPinned); pinned.Status == corev1.ConditionFalse {
		findings = append(findings, q.finding(pod, pinned.Reason, "%s", pinned.Message).since(pinned.LastTransitionTime).
			advise("see who holds the node's CPUs", shell("refit", "node", "topology", pod.Spec.NodeName)))
	}
	return findings
}

func (q *inquiry) unscheduled(ctx context.Context, pod *corev1.Pod) Finding {
	scheduled := podedit.Condition(pod, corev1.PodScheduled)
	if gates := pod.Spec.SchedulingGates; len(gates) > 0 {
		return q.finding(pod, corev1.PodReasonSchedulingGated, "scheduling gate %s holds the pod", gates[0].Name).since(pod.CreationTimestamp).
			advise("let the gate's controller remove it from spec.schedulingGates", "")
	}
	if scheduled.Status != corev1.ConditionFalse {
		return q.finding(pod, "AwaitingScheduler", "scheduler %s has not looked at the pod", pod.Spec.SchedulerName).since(pod.CreationTimestamp).
			advise("check that a scheduler of that name runs", "")
	}
	found := q.finding(pod, corev1.PodReasonUnschedulable, "%s", scheduled.Message).since(scheduled.LastTransitionTime)
	for _, volume := range pod.Spec.Volumes {
		var claim corev1.PersistentVolumeClaim
		if source := volume.PersistentVolumeClaim; source != nil && strings.Contains(scheduled.Message, "Claim") &&
			q.read(ctx, &claim, pod.Namespace, source.ClaimName) && claim.Status.Phase != corev1.ClaimBound {
			found = found.because(q.finding(&claim, "ClaimUnbound", "no volume of class %q is bound to it", ptr.Deref(claim.Spec.StorageClassName, "")).
				since(claim.CreationTimestamp).advise("provide a volume, or a storage class that makes one", q.command("kubectl describe", &claim)))
		}
	}
	if len(found.Causes) > 0 {
		return found
	}
	return found.because(q.steerers(ctx, pod)...).advise("add a node that fits, or change the pod's requests, node selector, affinity or tolerations", "")
}

func (q *inquiry) containers(ctx context.Context, pod *corev1.Pod) (findings []Finding) {
	specs := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		i := slices.IndexFunc(specs, func(c corev1.Container) bool { return c.Name == status.Name })
		if waiting := status.State.Waiting; i >= 0 && !status.Ready && (waiting == nil || waiting.Reason != "PodInitializing") {
			findings = append(findings, q.container(ctx, pod, &specs[i], status).since(unreadySince(pod)).on(pod.Spec.NodeName))
		}
	}
	if len(pod.Status.ContainerStatuses) == 0 {
		return []Finding{q.finding(pod, "AwaitingKubelet", "the kubelet has not reported on the pod").since(pod.CreationTimestamp).on(pod.Spec.NodeName)}
	}
	return findings
}

func (q *inquiry) container(ctx context.Context, pod *corev1.Pod, spec *corev1.Container, status corev1.ContainerStatus) Finding {
	waiting := ptr.Deref(status.State.Waiting, corev1.ContainerStateWaiting{})
	logs := func(more ...string) string {
		return q.command("kubectl logs", pod, append([]string{"-c", spec.Name}, more...)...)
	}
	lately := func(reasons ...string) string {
		if event := q.lastEvent(ctx, pod, reasons...); event != nil {
			return ": " + event.Message
		}
		return ""
	}
	ended := ptr.Deref(status.State.Terminated, ptr.Deref(status.LastTerminationState.Terminated, corev1.ContainerStateTerminated{}))
	switch {
	case slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}, waiting.Reason):
		return q.finding(pod, waiting.Reason, "container %s cannot get image %s: %s", spec.Name, spec.Image, waiting.Message).
			advise("correct the image's name, push it, or give the pod a pull secret", "")
	case waiting.Reason == "CrashLoopBackOff":
		return q.finding(pod, waiting.Reason, "container %s keeps ending, last with code %d (%s)", spec.Name, ended.ExitCode, ended.Reason).
			advise("read the log of its last run", logs("--previous"))
	case status.State.Terminated != nil:
		return q.finding(pod, "ContainerEnded", "container %s has ended with code %d (%s)", spec.Name, ended.ExitCode, ended.Reason).advise("read its log", logs())
	case strings.Contains(waiting.Message, pod.Name+"-barrier"):
		return q.finding(pod, "AwaitingLaunchOrder", "container %s starts once those with a higher launch priority are ready", spec.Name).because(q.manager(ctx)...)
	case waiting.Reason == "ContainerCreating":
		return q.finding(pod, waiting.Reason, "container %s is being set up%s", spec.Name, lately("Pulling", "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")).
			advise("see the pod's events", q.command("kubectl describe", pod))
	case waiting.Reason != "":
		return q.finding(pod, waiting.Reason, "container %s cannot start: %s", spec.Name, waiting.Message).advise("see the pod's events", q.command("kubectl describe", pod))
	default:
		return q.finding(pod, "ContainerNotReady", "container %s runs, and is not ready%s", spec.Name, lately("Unhealthy")).
			advise("check its readiness and startup probes, and read its log", logs())
	}
}

func (q *inquiry) gates(ctx context.Context, pod *corev1.Pod) (findings []Finding) {
	for _, gate := range pod.Spec.ReadinessGates {
		condition := podedit.Condition(pod, gate.ConditionType)
		if condition.Status == corev1.ConditionTrue || gate.ConditionType == pub.InPlaceUpdateReady && condition.Status != "" {
			continue // an update in place has reasons of its own
		}
		closed := q.finding(pod, "ReadinessGateClosed", "%s", strings.TrimSpace("readiness gate "+string(gate.ConditionType)+" is not True. "+condition.Message)).
			since(condition.LastTransitionTime, pod.CreationTimestamp)
		if gate.ConditionType != pub.InPlaceUpdateReady && gate.ConditionType != pub.KruisePodReady {
			findings = append(findings, closed.advise("look at the controller that sets this condition", ""))
			continue
		}
		holders, _ := podedit.Holders(pod)
		for _, holder := range holders {
			if _, name, _ := strings.Cut(holder.Key, "/"); holder.UserAgent == "ContainerRecreateRequest" {
				closed = closed.because(q.follow(ctx, &v1beta1.ContainerRecreateRequest{}, pod.Namespace, name)...)
			}
		}
		if condition.Status == "" {
			closed = closed.because(q.manager(ctx)...)
		}
		findings = append(findings, closed)
	}
	return findings
}

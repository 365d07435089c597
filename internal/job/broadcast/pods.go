package broadcast

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
)

func podLabels(j *v1beta1.BroadcastJob) labels.Set {
	return labels.Set{pub.BroadcastJobNameLabel: j.Name, pub.BroadcastJobUIDLabel: string(j.UID)}
}

// Build makes the pod of a node.
func (r *round) Build(step *rollout.Step) (executor.Birth, error) {
	template := r.template.DeepCopy()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       r.job.Namespace,
			GenerateName:    r.job.Name + "-",
			Labels:          labels.Merge(template.Labels, podLabels(r.job)),
			Annotations:     template.Annotations,
			Finalizers:      template.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(r.job, v1beta1.GroupVersion.WithKind(kind))},
		},
		Spec: template.Spec,
	}
	if pod.Spec.NodeName = step.ID; r.viaScheduler {
		pod.Spec.NodeName = ""
		nodefit.Pin(&pod.Spec, step.ID)
	}
	whole, err := r.template.Document().Complete(pod, "Pod")
	return executor.Birth{ID: step.ID, Pod: whole}, err
}

// Confirm asks the API server about the node of a pod that is to go because of that node.
func (r *round) Confirm(ctx context.Context, step *rollout.Step) error {
	if step.Reason != rollout.NodeExcluded || step.ID == "" {
		return nil
	}
	var node corev1.Node
	err := r.live.Get(ctx, client.ObjectKey{Name: step.ID}, &node)
	if err == nil && !isMisplaced(step.Pod, classOf(&node, classifier(&r.template.Spec), []*corev1.Pod{step.Pod})) {
		return executor.ErrOutdated
	}
	return client.IgnoreNotFound(err)
}

// matters leaves out a pod's binding and its readiness, which no decision waits for.
func matters(before, after *corev1.Pod) bool {
	return before.Status.Phase != after.Status.Phase || after.DeletionTimestamp != nil || !maps.Equal(before.Labels, after.Labels) ||
		before.Generation != after.Generation || isUnschedulable(before) || isUnschedulable(after) ||
		!equality.Semantic.DeepEqual(before.Status.ContainerStatuses, after.Status.ContainerStatuses) ||
		!equality.Semantic.DeepEqual(before.Status.InitContainerStatuses, after.Status.InitContainerStatuses)
}

func isUnschedulable(pod *corev1.Pod) bool {
	return podedit.Condition(pod, corev1.PodScheduled).Status == corev1.ConditionFalse
}

package migrate

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/workload/daemonset/planner"
)

const editsAtOneTime = 16

func selectorOf(set *object) (labels.Selector, error) {
	var selector metav1.LabelSelector
	written, _ := specOf(set)["selector"].(tree)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(written, &selector); err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

// pods lists all that match the selector and are not terminating, whoever owns them.
func (m *migration) pods(ctx context.Context) ([]*corev1.Pod, error) {
	var list corev1.PodList
	err := m.List(ctx, &list, client.InNamespace(m.Namespace), client.MatchingLabelsSelector{Selector: m.selector})
	var pods []*corev1.Pod
	for i := range list.Items {
		if list.Items[i].DeletionTimestamp == nil {
			pods = append(pods, &list.Items[i])
		}
	}
	return pods, err
}

func active(pod *corev1.Pod) bool {
	return !is.Ended(pod)
}

// editPods changes the active pods that a set controls, or with nil those that nobody does.
func (m *migration) editPods(ctx context.Context, set *object, change func(*corev1.Pod)) error {
	pods, err := m.pods(ctx)
	if err != nil {
		return err
	}
	return editAll(ctx, m.Client, slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		if set == nil {
			return !active(pod) || metav1.GetControllerOfNoCopy(pod) != nil
		}
		return !active(pod) || !metav1.IsControlledBy(pod, set)
	}), change)
}

func editAll[Object client.Object](ctx context.Context, api client.Client, all []Object, change func(Object)) error {
	var group errgroup.Group
	group.SetLimit(editsAtOneTime)
	for _, one := range all {
		group.Go(func() error { return client.IgnoreNotFound(edit(ctx, api, one, change)) })
	}
	return group.Wait()
}

// give makes the ownerless pods the set's.
func (m *migration) give(ctx context.Context, set *object) error {
	return m.editPods(ctx, nil, func(pod *corev1.Pod) {
		pod.OwnerReferences = append(pod.OwnerReferences, *metav1.NewControllerRef(set, m.to))
	})
}

// rewrittenLabels are those of the old controller, which the pods lose or get anew. A stale template generation
// would make a built-in DaemonSet pass over the pod in the rollout that reaches that number.
func (r route) rewrittenLabels() []string {
	keys := []string{appsv1.ControllerRevisionHashLabelKey}
	switch r.to {
	case cloneSet, deployment:
		keys = append(keys, appsv1.DefaultDeploymentUniqueLabelKey, pub.InstanceIDLabel)
	case daemonSet, advancedDaemonSet:
		keys = append(keys, planner.TemplateGenerationLabel)
	}
	if r.leavesRefit() {
		keys = append(keys, pub.LifecycleStateLabel)
	}
	return keys
}

// relabel puts the new controller's marks in place of the old one's.
func (m *migration) relabel(ctx context.Context, set *object, wanted func(*corev1.Pod) labels.Set) error {
	return m.editPods(ctx, set, func(pod *corev1.Pod) {
		for _, key := range m.rewrittenLabels() {
			delete(pod.Labels, key)
		}
		pod.Labels = labels.Merge(pod.Labels, wanted(pod))
		if m.leavesRefit() {
			delete(pod.Annotations, pub.LifecycleTimestampAnnotation)
			delete(pod.Annotations, pub.InPlaceStateAnnotation)
		}
	})
}

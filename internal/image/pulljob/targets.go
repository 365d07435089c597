package pulljob

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/rollout"
)

// targets returns the job's nodes in the order in which they are asked, and
// those that it names but that have no NodeImage.
func (c *controller) targets(ctx context.Context, job *v1beta1.ImagePullJob) (targets []*v1beta1.NodeImage, skipped []string, err error) {
	var names []string
	switch selector := job.Spec.Selector; {
	case job.Spec.PodSelector != nil:
		if names, err = c.nodesOfPods(ctx, job); err != nil {
			return nil, nil, err
		}
	case selector != nil && len(selector.Names) > 0:
		names = sets.List(sets.New(selector.Names...))
	default:
		targets, err = c.labelled(ctx, job)
		return targets, nil, err
	}
	for _, name := range names {
		image, err := c.Images.Get(ctx, name)
		switch {
		case err != nil:
			return nil, nil, err
		case image == nil:
			skipped = append(skipped, name)
		default:
			targets = append(targets, image)
		}
	}
	return targets, skipped, nil
}

func (c *controller) labelled(ctx context.Context, job *v1beta1.ImagePullJob) ([]*v1beta1.NodeImage, error) {
	selector := labels.Everything()
	if job.Spec.Selector != nil {
		var err error
		if selector, err = metav1.LabelSelectorAsSelector(&job.Spec.Selector.LabelSelector); err != nil {
			return nil, fmt.Errorf("invalid selector: %w", err)
		}
	}
	images, err := c.Images.List(ctx)
	images = slices.DeleteFunc(images, func(image *v1beta1.NodeImage) bool { return !selector.Matches(labels.Set(image.Labels)) })
	slices.SortFunc(images, func(a, b *v1beta1.NodeImage) int { return strings.Compare(a.Name, b.Name) })
	return images, err
}

func (c *controller) nodesOfPods(ctx context.Context, job *v1beta1.ImagePullJob) ([]string, error) {
	selector, err := metav1.LabelSelectorAsSelector(job.Spec.PodSelector)
	if err != nil {
		return nil, fmt.Errorf("invalid podSelector: %w", err)
	}
	var list corev1.PodList
	err = c.client.List(ctx, &list, client.InNamespace(job.Namespace), client.MatchingLabelsSelector{Selector: selector}, client.UnsafeDisableDeepCopy)
	return nodesInOrder(job, list.Items), err
}

func holdsNode(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && is.Active(pod)
}

// nodesInOrder goes by name, unless the job pulls ahead of a workload's update.
func nodesInOrder(job *v1beta1.ImagePullJob, pods []corev1.Pod) []string {
	var order task.Order
	ordered := json.Unmarshal([]byte(job.Annotations[task.OrderAnnotation]), &order) == nil
	workload := metav1.GetControllerOfNoCopy(job)
	nodes := sets.New[string]()
	var slots []*rollout.Slot
	for i := range pods {
		pod := &pods[i]
		if !holdsNode(pod) {
			continue
		}
		nodes.Insert(pod.Spec.NodeName)
		if owner := metav1.GetControllerOfNoCopy(pod); ordered || workload != nil && owner != nil && owner.UID == workload.UID {
			slots = append(slots, new(rollout.NewSlot(pod.Name, rollout.Observe(pod), 0, time.Time{})))
		}
	}
	var names []string
	for _, slot := range inUpdateOrder(slots, order) {
		if node := slot.Pod.Spec.NodeName; nodes.Has(node) {
			names = append(names, node)
			nodes.Delete(node)
		}
	}
	return append(names, sets.List(nodes)...)
}

func inUpdateOrder(slots []*rollout.Slot, order task.Order) []*rollout.Slot {
	rollout.SortCheapestFirst(slots)
	if order.HighestOrdinalFirst {
		slices.SortStableFunc(slots, func(a, b *rollout.Slot) int { return cmp.Compare(ordinal(b.ID), ordinal(a.ID)) })
	}
	rollout.SortByPriority(slots, order.Priority)
	return rollout.Scatter(slots, slots, order.Scatter)
}

func ordinal(pod string) int {
	number, _ := strconv.Atoi(pod[strings.LastIndexByte(pod, '-')+1:]) // 0 if there is none
	return number
}

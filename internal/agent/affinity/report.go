package affinity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/is"
)

func (k *keeper) publish(ctx context.Context, object *v1alpha1.NodeTopology, status v1alpha1.NodeTopologyStatus) error {
	if status.ObservedGeneration = object.Generation; equality.Semantic.DeepEqual(status, object.Status) {
		return nil
	}
	if _, err := k.resource.ReplaceStatus(ctx, object, status); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (k *keeper) reportPods(ctx context.Context, pods []*corev1.Pod, targets []*target) error {
	var faults []error
	written := map[types.UID]string{}
	for _, pod := range pods {
		// The watch is about to bring the last write, and with it another pass.
		if k.written[pod.UID] == pod.ResourceVersion {
			written[pod.UID] = pod.ResourceVersion
			continue
		}
		if is.Ended(pod) || pod.DeletionTimestamp != nil {
			continue
		}
		changed, err := k.reportPod(ctx, pod, targets)
		if changed {
			written[pod.UID] = pod.ResourceVersion
		}
		if !apierrors.IsNotFound(err) {
			faults = append(faults, err)
		}
	}
	k.written = written
	return errors.Join(faults...)
}

func (k *keeper) reportPod(ctx context.Context, pod *corev1.Pod, targets []*target) (changed bool, err error) {
	var before corev1.PodCondition
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == v1alpha1.CPUsPinned }); i >= 0 {
		before = pod.Status.Conditions[i]
	}
	after, needed := conditionOf(pod, targets)
	entry := fmt.Appendf(nil, `{"type":%q,"$patch":"delete"}`, v1alpha1.CPUsPinned)
	switch {
	case !needed && before.Type == "", needed && after.Reason == before.Reason && after.Message == before.Message:
		return false, nil
	// Doubt about the node must not take every gated pod out of service while its pin still holds.
	case after.Reason == v1alpha1.ReasonUndecided && before.Reason == v1alpha1.ReasonPinned && stillPinned(pod, before, targets):
		return false, nil
	case needed:
		if after.LastTransitionTime = before.LastTransitionTime; after.Status != before.Status {
			after.LastTransitionTime = metav1.NewTime(k.kit.Clock.Now())
		}
		if entry, err = json.Marshal(after); err != nil {
			return false, err
		}
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"status":{"conditions":[%s]}}`, pod.UID, entry)
	stored, err := k.kit.PodAPI.Patch(ctx, pod.Namespace, pod.Name, types.StrategicMergePatchType, patch, "status")
	if err != nil {
		return false, err
	}
	if needed && after.Reason != before.Reason && after.Reason != v1alpha1.ReasonNotRunning && after.Reason != v1alpha1.ReasonNotManaged {
		kind := corev1.EventTypeWarning
		if after.Status == corev1.ConditionTrue {
			kind = corev1.EventTypeNormal
		}
		k.record(kube.PodReference(pod, ""), kind, after.Reason, after.Message)
	}
	return stored.ResourceVersion != pod.ResourceVersion, nil
}

// stillPinned reports whether each of the pod's containers runs where its condition says.
func stillPinned(pod *corev1.Pod, condition corev1.PodCondition, targets []*target) bool {
	lines := strings.Split(condition.Message, "; ")
	return !slices.ContainsFunc(targets, func(t *target) bool {
		return t.pod == pod && (t.run == nil || !slices.Contains(lines, comparison(t.name, t.run.observed.String(), t.run.observed.String())))
	})
}

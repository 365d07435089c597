package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	refitv1alpha1 "refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/launch"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/rollout"
)

const longestDrain = 30 * time.Second

func (u *uninstall) drainTime() time.Duration { return min(u.Timeout, longestDrain) }

func (u *uninstall) eachLivePod(ctx context.Context, visit func(*corev1.Pod) error, options ...client.ListOption) error {
	return each(ctx, u.api, &corev1.PodList{}, func(pod *corev1.Pod) error {
		if is.Ended(pod) || pod.DeletionTimestamp != nil {
			return nil
		}
		return visit(pod)
	}, options...)
}

func isUpdating(pod *corev1.Pod) bool { return inplace.Observe(pod).Stage != inplace.Idle }

// awaitUpdates follows only the pods that it finds at first. It gives up quietly, since an update can be stuck for good.
func (u *uninstall) awaitUpdates(ctx context.Context) error {
	var updating []client.ObjectKey
	err := u.eachLivePod(ctx, func(pod *corev1.Pod) error {
		if isUpdating(pod) {
			updating = append(updating, client.ObjectKeyFromObject(pod))
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = until(ctx, u.drainTime(), func() (string, error) {
		for ; len(updating) > 0; updating = updating[1:] {
			var pod corev1.Pod
			if err := u.api.Get(ctx, updating[0], &pod); client.IgnoreNotFound(err) != nil || isUpdating(&pod) {
				return "pod " + pod.Name, err
			}
		}
		return "", nil
	})
	if errors.Is(err, errOverdue) {
		return nil
	}
	return err
}

// releasePods does not stop at a pod that cannot be written.
func (u *uninstall) releasePods(ctx context.Context) error {
	var first error
	err := u.eachLivePod(ctx, func(pod *corev1.Pod) error {
		if err := errors.Join(launch.ReleaseAll(ctx, u.api, pod), u.openGates(ctx, pod)); err != nil && first == nil {
			first = fmt.Errorf("releasing pod %s: %w", client.ObjectKeyFromObject(pod), err)
		}
		return nil
	})
	return errors.Join(first, err)
}

func (u *uninstall) openGates(ctx context.Context, pod *corev1.Pod) error {
	fresh := true
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if !fresh {
			if err := u.api.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
				return err
			}
		}
		fresh = false
		patch, err := podedit.Edit(leaveToKubelet).Patch(pod, time.Now())
		if patch == nil || err != nil {
			return err
		}
		return u.api.Status().Patch(ctx, pod, client.RawPatch(patch.Type, patch.Body))
	}))
}

// leaveToKubelet makes a pod's readiness depend on its containers. A pod that is drained for deletion, or by another
// program, stays so.
func leaveToKubelet(pod *corev1.Pod, now time.Time) {
	for _, gate := range []corev1.PodConditionType{pub.InPlaceUpdateReady, refitv1alpha1.CPUsPinned} {
		if podedit.Condition(pod, gate).Status != corev1.ConditionTrue {
			podedit.OpenGate(pod, gate, "", now)
		}
	}
	holders, _ := podedit.Holders(pod) // an unreadable list names nobody to release
	for _, holder := range holders {
		if rollout.HoldsForUpdate(holder) || holder.UserAgent == "ContainerRecreateRequest" {
			podedit.Release(pod, holder, now)
		}
	}
	podedit.SettleHoldersGate(pod, now)
}

func isStartupTaint(taint corev1.Taint) bool { return taint.Key == refitv1alpha1.StartupTaint }

func (u *uninstall) dropTaints(ctx context.Context) error {
	return each(ctx, u.api, &corev1.NodeList{}, func(node *corev1.Node) error {
		return edit(ctx, u.api, node, func(node *corev1.Node) bool {
			tainted := slices.ContainsFunc(node.Spec.Taints, isStartupTaint)
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isStartupTaint)
			return tainted
		})
	})
}

// releaseCPUs withdraws each node's copy of its policy. The policies stay, for a manager that comes back.
func (u *uninstall) releaseCPUs(ctx context.Context) error {
	err := until(ctx, u.Timeout, func() (pending string, err error) {
		err = each(ctx, u.api, &refitv1alpha1.NodeTopologyList{}, func(node *refitv1alpha1.NodeTopology) error {
			mode := node.Status.Mode
			if !u.Force && (mode == refitv1alpha1.AffinityAllocate || mode == refitv1alpha1.AffinityEnforce) {
				pending = fmt.Sprintf("the agent on node %s has not given its CPUs back; with --force, its containers keep their pins until they restart", node.Name)
			}
			return edit(ctx, u.api, node, func(node *refitv1alpha1.NodeTopology) bool {
				had := node.Spec.Settings != nil
				node.Spec = refitv1alpha1.NodeTopologySpec{}
				return had
			})
		})
		return pending, err
	})
	if meta.IsNoMatchError(err) {
		return nil
	}
	return err
}

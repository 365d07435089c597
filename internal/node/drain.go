package node

import (
	"context"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/drain"

	"refit.dev/refit/internal/is"
)

const namedPods = 5

func (u *upgrade) drain() step {
	name := u.settings.Name
	if u.Admin == nil {
		return step{title: "make sure that " + name + " is drained", act: u.requireDrained}
	}
	return step{title: "drain " + name, act: func(ctx context.Context) error {
		node, err := u.Admin.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if own, err := u.own.api.Nodes().Get(ctx, name, metav1.GetOptions{}); err != nil {
			return err
		} else if own.UID != node.UID {
			return fmt.Errorf("--kubeconfig is for another cluster than %s", u.member.Server)
		}
		if !node.Spec.Unschedulable {
			u.member.Cordoned = true
			if err := u.journal.Save(); err != nil {
				return err
			}
			if err := u.setUnschedulable(ctx, true); err != nil {
				return err
			}
		}
		// As kubectl by default, it evicts no pod that nothing would replace or that has local data.
		helper := &drain.Helper{
			Ctx: ctx, Client: u.Admin, IgnoreAllDaemonSets: true, GracePeriodSeconds: -1, Timeout: u.Timeout,
			EvictErrorRetryDelay: 5 * pollInterval, Out: io.Discard, ErrOut: io.Discard,
		}
		if err := drain.RunNodeDrain(helper, name); err != nil {
			return fmt.Errorf("%w\nThe Node stays cordoned. Drain it with kubectl and run this again, or run kubectl uncordon %s", err, name)
		}
		return nil
	}}
}

func (u *upgrade) requireDrained(ctx context.Context) error {
	name := u.settings.Name
	node, err := u.own.api.Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	pods, err := podsOn(ctx, u.own.api, name)
	if err != nil {
		return err
	}
	var busy []string
	for _, pod := range pods {
		// Drains leave the pods of every kind of DaemonSet, and static pods, whose owner is the Node.
		owner := metav1.GetControllerOf(&pod)
		stays := owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
		if !stays && !is.Ended(&pod) && len(busy) < namedPods {
			busy = append(busy, pod.Namespace+"/"+pod.Name)
		}
	}
	problem := "it runs " + strings.Join(busy, ", ")
	if len(busy) == 0 {
		if node.Spec.Unschedulable {
			return nil
		}
		problem = "it is not cordoned"
	}
	return fmt.Errorf("%s; run kubectl drain %s --ignore-daemonsets, or give --kubeconfig an administrator's", problem, name)
}

// uncordon undoes only Refit's own cordon, also that of a run that was killed. A node may do so to itself.
func (u *upgrade) uncordon() []step {
	if !u.member.Cordoned {
		return nil
	}
	return []step{{title: "uncordon " + u.settings.Name, act: func(ctx context.Context) error {
		if err := u.setUnschedulable(ctx, false); err != nil {
			return err
		}
		u.member.Cordoned = false
		return u.journal.Save()
	}}}
}

func (u *upgrade) setUnschedulable(ctx context.Context, value bool) error {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, value)
	_, err := u.own.api.Nodes().Patch(ctx, u.settings.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

package why

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
)

// edits are the waits that a change to the set itself ends.
var edits = map[rollout.Reason]string{
	rollout.CannotUpdateInPlace:  "set podUpdatePolicy to InPlaceIfPossible, or undo the change",
	rollout.CannotPatchMetadata:  "correct spec.patchPodMetadata",
	rollout.ResizeInfeasible:     "ask for resources that the node has",
	rollout.ClaimMismatch:        "undo the change to spec.volumeClaimTemplates",
	rollout.HeldBySelector:       "widen or remove updateStrategy.rollingUpdate.selector",
	rollout.HeldByUpdateSelector: "widen or remove updateStrategy.selector",
	rollout.NodeTakesNoPod:       "tolerate the node's taint",
}

// remedy adds what frees a queue, or the causes behind it. A queue that waits
// for other pods of the set gets neither: those have findings of their own.
func (q *inquiry) remedy(ctx context.Context, found Finding, set client.Object, hooks pub.Lifecycle, queue rollout.Queue) Finding {
	first := queue.Steps[0]
	if edit, ok := edits[queue.Reason]; ok {
		return found.advise(edit, q.command("kubectl edit", set))
	}
	switch queue.Reason {
	case rollout.Paused:
		return found.advise("resume the rollout", q.command("refit rollout resume", set))
	case rollout.HeldByPartition:
		return found.advise("let the rest follow", q.command("refit rollout promote", set))
	case rollout.OnDelete, rollout.NotUpdate, rollout.NotUpgradable, rollout.ClaimNeedsRemount:
		return found.advise("delete each pod when it suits you; its controller makes a new one", q.command("kubectl delete", first.Pod))
	case rollout.HeldByPreDeleteHook:
		return q.hook(found, first.Pod, hooks.PreDelete, false)
	case rollout.HeldByInPlaceUpdateHook:
		return q.hook(found, first.Pod, hooks.InPlaceUpdate, false)
	case rollout.HeldByPreNormalHook:
		return q.hook(found, first.Pod, hooks.PreNormal, true)
	case rollout.AwaitingHookAfterUpdate:
		return q.hook(found, first.Pod, hooks.InPlaceUpdate, true)
	case rollout.GracePeriod, rollout.MinReadySeconds:
		return found.advise("nothing; the first pod's wait ends in "+first.Until.Sub(q.now).Round(time.Second).String(), "")
	case rollout.ClaimTerminating, rollout.ClaimResizing:
		claim := &corev1.PersistentVolumeClaim{}
		claim.Namespace, claim.Name = set.GetNamespace(), first.Detail
		return found.advise("see what the claim waits for", q.command("kubectl describe", claim))
	case rollout.MaxUnavailableReached, rollout.MaxSurgeReached, rollout.ScaleUpLimited, rollout.AwaitingOrder, rollout.AwaitingScaling, rollout.AwaitingClaimOwners:
		return found
	}
	var pods []*corev1.Pod
	for _, step := range queue.Steps {
		if step.Pod != nil {
			pods = append(pods, step.Pod)
		}
	}
	if found = found.because(q.pods(ctx, pods)...); len(found.Causes) > 0 && found.Causes[0].Since != nil {
		found.Since = found.Causes[0].Since
	}
	if queue.Reason == rollout.ContainerFailing {
		return found.advise("if the new revision is at fault, go back", q.command("refit rollout undo", set))
	}
	return found
}

// pods looks into a few, and tells of each different cause once.
func (q *inquiry) pods(ctx context.Context, pods []*corev1.Pod) (causes []Finding) {
	for _, pod := range few(pods) {
		for _, cause := range q.pursue(ctx, pod) {
			if !slices.ContainsFunc(causes, func(known Finding) bool { return known.Reason == cause.Reason && known.Message == cause.Message }) {
				causes = append(causes, cause)
			}
		}
	}
	return causes
}

// hook gives the command that does the part of the hook's controller for one pod.
func (q *inquiry) hook(found Finding, pod *corev1.Pod, hook *pub.LifecycleHook, put bool) Finding {
	var commands, changes []string
	for _, key := range slices.Sorted(maps.Keys(hook.LabelsHandler)) {
		if put {
			changes = append(changes, key+"="+hook.LabelsHandler[key])
		} else {
			changes = append(changes, key+"-")
		}
	}
	if len(changes) > 0 {
		commands = append(commands, q.command("kubectl label", pod, append([]string{"--overwrite", "--"}, changes...)...))
	}
	if finalizers := hook.FinalizersHandler; len(finalizers) > 0 && put {
		commands = append(commands, q.patchFinalizers(pod, "finalizers", finalizers))
	} else if len(finalizers) > 0 {
		commands = append(commands, q.dropFinalizers(pod, finalizers))
	}
	return found.since(stateSince(pod)).advise("check the controller behind the hook, or do its part for each pod", strings.Join(commands, " && "))
}

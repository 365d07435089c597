package rollout

// Reason says why a step is taken, or why a pod waits. Conditions, events and
// the command line all print these same words.
type Reason string

// Why something is done.
const (
	// Lacking: there are fewer pods than replicas.
	Lacking Reason = "Lacking"
	// Surge: a pod beyond replicas makes room for an update or a deletion.
	Surge Reason = "Surge"
	// Surplus: there are more pods than replicas and the surge in use.
	Surplus Reason = "Surplus"
	// DeletionRequested: the pod is labelled or listed for deletion.
	DeletionRequested Reason = "DeletionRequested"
	// HookReleased: the preDelete hook has let the pod go.
	HookReleased Reason = "HookReleased"
	// Outdated: the pod is not at its target revision.
	Outdated Reason = "Outdated"
	// Recreating: it is outdated, and cannot or may not change in place.
	Recreating Reason = "Recreating"
	// NeededAgain: the cause for deleting a held pod has passed.
	NeededAgain Reason = "NeededAgain"
	// Advancing: the pod is ready for its next gate, state or batch.
	Advancing Reason = "Advancing"
	// HandedOver: a hot upgrade's new container is ready, so the old one can be emptied.
	HandedOver Reason = "HandedOver"
	// Deselected: the pod no longer matches the selector.
	Deselected Reason = "Deselected"
	// Finished: the pod has ended, and its place is needed.
	Finished Reason = "Finished"
	// PodDeleted: the workload deleted the claim's pod.
	PodDeleted Reason = "PodDeleted"
	// PodLost: someone else ended the claim's pod, and claims are not used again.
	PodLost Reason = "PodLost"
	// Retention: the retention policy gives the claim other owners.
	Retention Reason = "Retention"
	// ClaimTooSmall: the claim requests less than its template.
	ClaimTooSmall Reason = "ClaimTooSmall"
	// Repair: the pod lacks a label or a claim that it should have.
	Repair Reason = "Repair"
	// NodeExcluded: the pod's node is gone, or may no longer run it.
	NodeExcluded Reason = "NodeExcluded"
)

// Why something waits.
const (
	InvalidSpec             Reason = "InvalidSpec"
	WriteRefused            Reason = "WriteRefused"
	CannotUpdateInPlace     Reason = "CannotUpdateInPlace"
	NotUpgradable           Reason = "NotUpgradable"
	CannotPatchMetadata     Reason = "CannotPatchMetadata"
	HeldByUpdateSelector    Reason = "HeldByUpdateSelector"
	NotUpdate               Reason = "NotUpdate"
	ResizeInfeasible        Reason = "ResizeInfeasible"
	ClaimMismatch           Reason = "ClaimMismatch"
	ClaimNeedsRemount       Reason = "ClaimNeedsRemount"
	ClaimTerminating        Reason = "ClaimTerminating"
	ClaimResizing           Reason = "ClaimResizing"
	AwaitingClaimOwners     Reason = "AwaitingClaimOwners"
	AwaitingOrder           Reason = "AwaitingOrder"
	FailedPodBackoff        Reason = "FailedPodBackoff"
	MaxSurgeReached         Reason = "MaxSurgeReached"
	NodeTakesNoPod          Reason = "NodeTakesNoPod"
	HeldBySelector          Reason = "HeldBySelector"
	ContainerFailing        Reason = "ContainerFailing"
	Unschedulable           Reason = "Unschedulable"
	HeldByPreDeleteHook     Reason = "HeldByPreDeleteHook"
	HeldByInPlaceUpdateHook Reason = "HeldByInPlaceUpdateHook"
	HeldByPreNormalHook     Reason = "HeldByPreNormalHook"
	AwaitingHookAfterUpdate Reason = "AwaitingHookAfterUpdate"
	Paused                  Reason = "Paused"
	PodTerminating          Reason = "PodTerminating"
	HeldByBudget            Reason = "HeldByBudget"
	ScaleUpLimited          Reason = "ScaleUpLimited"
	MaxUnavailableReached   Reason = "MaxUnavailableReached"
	GracePeriod             Reason = "GracePeriod"
	AwaitingEnvRestart      Reason = "AwaitingEnvRestart"
	AwaitingResize          Reason = "AwaitingResize"
	AwaitingRestart         Reason = "AwaitingRestart"
	AwaitingScheduler       Reason = "AwaitingScheduler"
	PodNotReady             Reason = "PodNotReady"
	MinReadySeconds         Reason = "MinReadySeconds"
	AwaitingScaling         Reason = "AwaitingScaling"
	OnDelete                Reason = "OnDelete"
	HeldByPartition         Reason = "HeldByPartition"
)

// BudgetRefusal is the phrase by which a PodUnavailableBudget says that it is spent.
const BudgetRefusal = "pub unavailable allowed is negative"

// waitsByUrgency puts causes before their effects, and what needs a person
// before what passes by itself. The last seven are states of rest, so a set that
// reports one of them waits for nothing else.
var waitsByUrgency = []struct {
	reason  Reason
	meaning string
}{
	{InvalidSpec, "the spec cannot be used"},
	{WriteRefused, "a write failed and will be tried again"},
	{CannotUpdateInPlace, "InPlaceOnly forbids recreation; undo the change or use InPlaceIfPossible"},
	{NotUpgradable, "only a sidecar's image can change in place; recreate these pods, or undo the other change"},
	{CannotPatchMetadata, "patchPodMetadata cannot be applied; correct the patch or the pod's annotation"},
	{ResizeInfeasible, "the node cannot give the new resources; lower them or delete the pod"},
	{ClaimMismatch, "a claim's class or access modes differ from its template's; delete the claim or undo the change"},
	{FailedPodBackoff, "the node's pods keep failing, so the next one is delayed"},
	{ContainerFailing, "a container cannot run"},
	{Unschedulable, "no node takes the pod"},
	{HeldByPreDeleteHook, "the preDelete hook holds the pod"},
	{HeldByInPlaceUpdateHook, "the inPlaceUpdate hook holds the pod"},
	{HeldByPreNormalHook, "the preNormal hook is not met"},
	{AwaitingHookAfterUpdate, "the pod is updated, and the inPlaceUpdate hook is not met again"},
	{Paused, "the rollout is paused"},
	{PodTerminating, "the pod is terminating, and must be gone first"},
	{ClaimTerminating, "a claim is being deleted, and must be gone before its pod is created"},
	{ClaimResizing, "a claim has yet to reach the size it requests"},
	{HeldByBudget, "a PodUnavailableBudget allows no further pod to go down"},
	{ScaleUpLimited, "scaleStrategy.maxUnavailable holds creation back"},
	{MaxUnavailableReached, "maxUnavailable allows no further pod to go down"},
	{MaxSurgeReached, "maxSurge allows no further new pod beside an old one"},
	{GracePeriod, "traffic drains before the update"},
	{AwaitingEnvRestart, "the node agent has yet to restart a container for its env"},
	{AwaitingResize, "the kubelet has yet to resize a container"},
	{AwaitingRestart, "the kubelet has yet to start a container from its new image"},
	{AwaitingScheduler, "the pod is not scheduled yet"},
	{PodNotReady, "the pod is not ready"},
	{MinReadySeconds, "the pod has not been ready for minReadySeconds"},
	{AwaitingScaling, "a pod must be added or removed first"},
	{AwaitingClaimOwners, "the pod's claims must get their owners first"},
	{AwaitingOrder, "OrderedReady takes one pod at a time, once the others are available"},
	{ClaimNeedsRemount, "a claim grows only when its pod restarts"},
	{NodeTakesNoPod, "the node's taint lets the old pod stay, but no new one start"},
	{HeldBySelector, "the node is outside rollingUpdate.selector"},
	{HeldByUpdateSelector, "the pod is outside updateStrategy.selector"},
	{NotUpdate, "the strategy is NotUpdate; recreate a pod to update it"},
	{OnDelete, "the strategy is OnDelete; delete a pod to update it"},
	{HeldByPartition, "the partition keeps the pod at its revision; lower it to go on"},
}

// AtRest reports whether the wait is one that lasts until a person acts, with
// all other work done.
func (r Reason) AtRest() bool {
	return r == ClaimNeedsRemount || r == NodeTakesNoPod || r == HeldBySelector || r == HeldByUpdateSelector ||
		r == NotUpdate || r == OnDelete || r == HeldByPartition
}

// Stalls reports whether the wait is a failure, which no amount of time ends.
func (r Reason) Stalls() bool {
	return r == InvalidSpec || r == CannotUpdateInPlace || r == NotUpgradable || r == CannotPatchMetadata || r == ResizeInfeasible || r == ClaimMismatch
}

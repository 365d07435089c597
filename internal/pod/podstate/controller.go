package podstate

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/internal/pod/target"
)

// A Request names a state to record or, with a kind, a workload whose annotations may ask for one.
type Request struct {
	client.ObjectKey
	Kind schema.GroupKind
}

type keeper struct {
	*States
	Options
	wholes  *target.Wholes
	watches *target.Watches
	// pairs holds each state's last pair, to notice a target that was replaced between two rounds.
	pairs sync.Map
}

type pair struct{ state, target types.UID }

func (k *keeper) Reconcile(ctx context.Context, request Request) (result reconcile.Result, err error) {
	if request.Kind.Empty() {
		result, err = k.record(ctx, request.ObjectKey)
	} else {
		err = k.generate(ctx, request)
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return reconcile.Result{RequeueAfter: gatherDelay}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	return result, nil
}

func (k *keeper) record(ctx context.Context, key client.ObjectKey) (result reconcile.Result, err error) {
	stored := &state{}
	if err := k.client.Get(ctx, key, stored); err != nil || stored.DeletionTimestamp != nil {
		k.wholes.Forget(key)
		k.pairs.Delete(key)
		return result, client.IgnoreNotFound(err)
	}
	s := stored.DeepCopy()
	targetUID, err := k.refresh(ctx, s)
	obstacle, err := target.Split(err)
	if err != nil {
		return result, err
	}
	if obstacle != nil && obstacle.Reason == target.Missing {
		s.Status.PodStates = nil
	}
	if obstacle != nil && obstacle.Reason == target.Unreadable {
		result.RequeueAfter = target.PollPeriod
	}
	s.Status.ObservedGeneration, s.Status.Conditions = s.Generation, target.WithWaiting(s.Status.Conditions, obstacle, s.Generation)
	if !equality.Semantic.DeepEqual(stored.Status, s.Status) {
		err = k.client.Status().Update(ctx, s)
	}
	if err == nil && targetUID != "" {
		k.pairs.Store(key, pair{s.UID, targetUID})
	}
	return result, client.IgnoreNotFound(err)
}

// refresh brings the records up to date, and returns the UID of the target that they are of.
func (k *keeper) refresh(ctx context.Context, s *state) (types.UID, error) {
	if err := k.claimants.Yield(ctx, s); err != nil {
		return "", err
	}
	w, err := k.targets.Read(ctx, s.Namespace, s.Spec.TargetRef)
	if err != nil {
		return "", err
	}
	if w.GetDeletionTimestamp() != nil {
		return "", target.Obstructed(target.Missing, "%s is being deleted; create it again, or delete this object", target.Of(s.Spec.TargetRef))
	}
	key := client.ObjectKeyFromObject(s)
	stored, _ := k.pairs.Load(key)
	if last, _ := stored.(pair); last.state == s.UID && last.target != w.GetUID() {
		s.Status.PodStates = nil
	}
	wanted, err := sizeOf(w, k.AdvancedStartOrdinal)
	if err != nil {
		return "", err
	}
	pods, err := k.Pods.OwnedBy(ctx, s.Namespace, w.GetUID())
	if err == nil {
		pods, err = k.wholes.Of(ctx, key, pods)
	}
	if err != nil {
		return "", err
	}
	s.Status.PodStates = records(s, wanted, pods, func(name string) *corev1.Node {
		node := &corev1.Node{}
		if k.client.Get(ctx, client.ObjectKey{Name: name}, node, client.UnsafeDisableDeepCopy) != nil {
			return nil
		}
		return node
	})
	if obstacle := stranded(s, pods); obstacle != nil {
		return w.GetUID(), obstacle
	}
	return w.GetUID(), nil
}

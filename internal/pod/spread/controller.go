package spread

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/target"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/rollout"
)

// RevisionAnnotation is highest on the ReplicaSet that a Deployment rolls to.
const RevisionAnnotation = "deployment.kubernetes.io/revision"

const parallelWrites = 8

// keeper keeps the status of spreads, and the annotations of their pods.
type keeper struct {
	*Spreads
	recorder record.EventRecorder
	pods     *target.Pods
	wholes   *target.Wholes
	watches  *target.Watches
	// watchReplicaSets is called once a Deployment is a target.
	watchReplicaSets func() error
	// departed holds the creation times of deleted members, which a round may never have seen.
	departed *utilcache.Expiring
}

func (k *keeper) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	s := &spread{}
	if err := k.Client.Get(ctx, request.NamespacedName, s); err != nil || s.DeletionTimestamp != nil {
		k.wholes.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p, err := k.plan(ctx, s)
	if err == nil {
		err = k.act(ctx, p)
	}
	switch {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: gatherDelay}, nil
	case err != nil || p.due.IsZero():
		return reconcile.Result{}, err
	default:
		return reconcile.Result{RequeueAfter: max(time.Until(p.due), time.Millisecond)}, nil
	}
}

func (k *keeper) plan(ctx context.Context, s *spread) (*plan, error) {
	v := view{spread: s, now: time.Now()}
	v.node = func(name string) *corev1.Node {
		node := &corev1.Node{}
		if k.Client.Get(ctx, client.ObjectKey{Name: name}, node, client.UnsafeDisableDeepCopy) != nil {
			return nil
		}
		return node
	}
	v.departed = func(key string) (time.Time, bool) {
		stored, _ := k.departed.Get(client.ObjectKey{Namespace: s.Namespace, Name: key})
		born, found := stored.(time.Time)
		return born, found
	}
	obstacle, err := target.Split(k.gather(ctx, &v))
	if err != nil {
		return nil, err
	}
	if obstacle != nil && obstacle.Reason == target.Missing {
		v.limits, _ = limitsOf(s, 0)
	}
	// Without limits the counts stay as they are, and still say that they are out of date.
	p := &plan{view: v, status: *s.Status.DeepCopy()}
	if v.limits != nil {
		p = decide(v)
	}
	if obstacle != nil {
		p.status.Conditions = target.WithWaiting(s.Status.Conditions, obstacle, s.Generation)
	}
	if !target.Known(target.Of(s.Spec.TargetRef).GroupKind) {
		p.due = rollout.Earlier(p.due, v.now.Add(target.PollPeriod))
	}
	return p, nil
}

func (k *keeper) gather(ctx context.Context, v *view) error {
	s := v.spread
	if err := k.claimants.Yield(ctx, s); err != nil {
		return err
	}
	kind := target.Of(s.Spec.TargetRef).GroupKind
	entry, err := k.Targets.Permit(ctx, kind)
	if err != nil {
		return err
	}
	k.watches.Ensure(entry.GroupVersionKind)
	w, err := k.readWorkload(ctx, s)
	if err != nil {
		return err
	}
	if v.limits, err = w.limits(s); err != nil {
		return err
	}
	if kind != target.Job && (w.GetDeletionTimestamp() != nil || w.total == 0 && w.unsized == nil) {
		return nil
	}
	var pods []*corev1.Pod
	if kind == target.Deployment {
		pods, v.newest, err = k.deploymentPods(ctx, w)
	} else if pods, err = k.pods.OwnedBy(ctx, s.Namespace, w.GetUID()); len(pods) == 0 && err == nil && !target.Known(kind) {
		pods, err = k.distantPods(ctx, s, w)
	}
	if err != nil {
		return err
	}
	v.pods, err = k.wholes.Of(ctx, client.ObjectKeyFromObject(s), k.managed(ctx, s, pods))
	return err
}

// distantPods finds those of a custom workload that owns none itself.
func (k *keeper) distantPods(ctx context.Context, s *spread, w *workload) ([]*corev1.Pod, error) {
	if w.selector != nil {
		return k.pods.Matching(ctx, s.Namespace, w.selector)
	}
	// Uncounted, the pods that admission has placed would leave room for more than the limit.
	pods, err := k.pods.Matching(ctx, s.Namespace, filterOf(s))
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return membershipOf(pod).Name != s.Name }), err
}

// managed leaves a pod to the spread of a nearer workload, or the two would take it in turns.
func (k *keeper) managed(ctx context.Context, s *spread, pods []*corev1.Pod) []*corev1.Pod {
	filter, nearer := filterOf(s), map[types.UID]labels.Selector{}
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner == nil {
			return !filter.Matches(labels.Set(pod.Labels))
		}
		if nearer[owner.UID] == nil {
			nearer[owner.UID] = labels.Nothing()
			if found, _ := k.claimants.Of(ctx, s.Namespace, target.Owner(owner)); len(found) > 0 && found[0].Name != s.Name {
				nearer[owner.UID] = filterOf(found[0])
			}
		}
		return !filter.Matches(labels.Set(pod.Labels)) || nearer[owner.UID].Matches(labels.Set(pod.Labels))
	})
}

func (k *keeper) deploymentPods(ctx context.Context, w *workload) (pods []*corev1.Pod, newest string, err error) {
	var sets appsv1.ReplicaSetList
	if err := errors.Join(k.watchReplicaSets(), k.Client.List(ctx, &sets, client.InNamespace(w.GetNamespace()), client.UnsafeDisableDeepCopy)); err != nil {
		return nil, "", err
	}
	highest := -1
	for i := range sets.Items {
		set := &sets.Items[i]
		if !metav1.IsControlledBy(set, w) || set.DeletionTimestamp != nil {
			continue
		}
		if revision, _ := strconv.Atoi(set.Annotations[RevisionAnnotation]); revision > highest {
			highest, newest = revision, set.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		}
		owned, err := k.pods.OwnedBy(ctx, set.Namespace, set.UID)
		if err != nil {
			return nil, "", err
		}
		pods = append(pods, owned...)
	}
	return pods, newest, nil
}

func (k *keeper) act(ctx context.Context, p *plan) error {
	s := p.spread
	if err := k.store(ctx, s, p.status); err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, n := range p.notices {
		k.recorder.Event(s, n.kind, n.reason, n.message)
	}
	var writes errgroup.Group
	writes.SetLimit(parallelWrites)
	write := func(reason string, pod *corev1.Pod, do func() error) {
		writes.Go(func() error {
			err := client.IgnoreNotFound(do())
			if err != nil && !apierrors.IsConflict(err) {
				k.recorder.Eventf(s, corev1.EventTypeWarning, reason, "Pod %s: %v", pod.Name, err)
			}
			return err
		})
	}
	for _, pod := range p.stuck {
		// The version makes sure that the pod has still not found a node.
		write("DeletePodFailed", pod, func() error {
			return k.Client.Delete(ctx, pod.DeepCopy(), client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion})
		})
	}
	for _, m := range p.members {
		if m.joins || hasCosts(s) && m.pod.Annotations[corev1.PodDeletionCost] != strconv.Itoa(m.cost) {
			write("PatchPodDeletionCostFailed", m.pod, func() error { return k.annotate(ctx, s, m) })
		}
	}
	return writes.Wait()
}

func (k *keeper) store(ctx context.Context, s *spread, status v1beta1.WorkloadSpreadStatus) error {
	if equality.Semantic.DeepEqual(s.Status, status) {
		return nil
	}
	after := s.DeepCopy()
	after.Status = status
	return k.Client.Status().Update(ctx, after)
}

func (k *keeper) annotate(ctx context.Context, s *spread, m *member) error {
	var patch struct {
		Metadata podedit.Metadata `json:"metadata"`
	}
	pod, change := m.pod, &patch.Metadata
	wanted := metav1.ObjectMeta{Labels: pod.Labels, Annotations: maps.Clone(pod.Annotations)}
	if m.joins {
		// A pod that has joined meanwhile must stay in its subset.
		wanted, change.ResourceVersion = enlisted(s, pod, m.position), pod.ResourceVersion
	}
	if hasCosts(s) {
		metav1.SetMetaDataAnnotation(&wanted, corev1.PodDeletionCost, strconv.Itoa(m.cost))
	}
	change.UID, change.Labels, change.Annotations = pod.UID, podedit.DiffKeys(pod.Labels, wanted.Labels), podedit.DiffKeys(pod.Annotations, wanted.Annotations)
	text, err := json.Marshal(patch)
	if err != nil {
		return fmt.Errorf("encoding the patch: %w", err)
	}
	return k.Client.Patch(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}, client.RawPatch(types.MergePatchType, text))
}

package budget

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/rollout"
)

// pollPeriod is how often the workloads of unwatched kinds are read.
const pollPeriod = 15 * time.Second

// counter keeps budgets' links and status.
type counter struct {
	Readers
	recorder record.EventRecorder
	watch    func(schema.GroupKind) error
	// remarks holds each budget's last one, so that an event marks a change.
	remarks sync.Map
}

func (c *counter) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	due, err := c.keep(ctx, request.NamespacedName)
	switch {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: gatherDelay}, nil
	case err != nil || due.IsZero():
		return reconcile.Result{}, err
	default:
		return reconcile.Result{RequeueAfter: max(time.Until(due), time.Millisecond)}, nil
	}
}

func (c *counter) keep(ctx context.Context, key client.ObjectKey) (due time.Time, err error) {
	l, err := directory{Readers: c.Readers, namespace: key.Namespace, watch: c.watch}.open(ctx)
	if err != nil {
		return due, err
	}
	at := slices.IndexFunc(l.budgets, func(b policy.PodUnavailableBudget) bool { return b.Name == key.Name })
	if at < 0 {
		c.remarks.Delete(key)
		// Another replica may know of the budget, and have linked a pod, before this one does.
		if err := c.Live.Get(ctx, key, &policy.PodUnavailableBudget{}); !apierrors.IsNotFound(err) {
			return due, err
		}
		return due, l.relink(ctx, key.Name)
	}
	b := l.budgets[at].DeepCopy()
	counted, err := l.survey(ctx, b)
	if err != nil {
		return due, fmt.Errorf("finding the budget's pods: %w", err)
	}
	// Links come first, so that a status means that the guard is up. One pod that
	// takes none must not keep the account from the others.
	unlinked := l.relink(ctx, b.Name)
	if apierrors.IsConflict(unlinked) {
		return due, unlinked
	}
	now := time.Now()
	if behind, err := l.behind(ctx, b, now); behind || err != nil {
		return time.Now().Add(gatherDelay), err
	}
	due, err = c.settle(ctx, b, counted, now)
	return due, errors.Join(unlinked, err)
}

// behind reports whether the cache lacks a charged pod, or the present version of one whose charge
// lapses. The charge would be dropped, and the pod counted as it was before it went down.
func (l *ledger) behind(ctx context.Context, b *policy.PodUnavailableBudget, now time.Time) (bool, error) {
	doubtful, versions := maps.Clone(b.Status.Charges), map[string]string{}
	for i := range l.pods {
		pod := &l.pods[i]
		if operation, at, charged := chargeOf(&b.Status, pod); charged && (now.Before(endOf(operation, at)) || !is.Active(pod)) {
			delete(doubtful, pod.Name)
		} else if charged {
			versions[pod.Name] = pod.ResourceVersion
		}
	}
	for name, charge := range doubtful {
		var pod corev1.Pod
		err := l.Live.Get(ctx, client.ObjectKey{Namespace: b.Namespace, Name: name}, &pod)
		if client.IgnoreNotFound(err) != nil {
			return true, err
		}
		if cached, seen := versions[name]; seen && cached != pod.ResourceVersion || !seen && pod.UID == charge.UID {
			return true, nil
		}
	}
	return false, nil
}

func (c *counter) settle(ctx context.Context, b *policy.PodUnavailableBudget, counted census, now time.Time) (due time.Time, err error) {
	t, err := recount(b, slices.DeleteFunc(counted.pods, func(pod *corev1.Pod) bool { return !is.Active(pod) }), counted.total, now)
	switch {
	case err != nil:
		c.remark(b, corev1.EventTypeWarning, "CalculateExpectedPodCountFailed", err.Error())
		return due, nil
	case len(counted.unknown) > 0 && b.FixedTotal() == nil:
		c.remark(b, corev1.EventTypeWarning, "UnknownReplicas", fmt.Sprintf(
			"%.300s adds 0 to the total, as its replicas cannot be read; set protectTotalReplicas", strings.Join(counted.unknown, ", ")))
	case len(counted.pods) == 0:
		c.remark(b, corev1.EventTypeNormal, "NoPods", "The budget covers no active pod")
	default:
		c.remarks.Delete(client.ObjectKeyFromObject(b))
	}
	if !equality.Semantic.DeepEqual(b.Status, t.status) {
		b.Status = t.status
		if err := c.Client.Status().Update(ctx, b); err != nil {
			return due, client.IgnoreNotFound(err)
		}
	}
	for _, pod := range t.notDeleted {
		c.recorder.Eventf(pod, corev1.EventTypeWarning, "NotDeleted", "PodUnavailableBudget %s let the pod go %s ago, and it is still here", b.Name, disruptionLasts)
	}
	if counted.unwatched {
		due = now.Add(pollPeriod)
	}
	return rollout.Earlier(due, t.expiry), nil
}

func (c *counter) remark(b *policy.PodUnavailableBudget, kind, reason, message string) {
	if last, _ := c.remarks.Swap(client.ObjectKeyFromObject(b), message); last != message {
		c.recorder.Event(b, kind, reason, message)
	}
}

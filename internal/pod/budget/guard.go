package budget

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/admission/refusals"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout"
)

// conflicts gives a charge about 2.5 s against other replicas and the count.
var conflicts = wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.6, Jitter: 1, Steps: 12}

// Guard charges budgets. It is exact across replicas because a charge is stored,
// on the version that it was judged by, before the request goes on.
type Guard struct {
	Readers
	gates    features.Gates
	recorder record.EventRecorder
	refusals *refusals.Book
	// turns keeps this replica's requests from conflicting with each other.
	turns keymutex.KeyMutex
}

// NewGuard returns a Guard.
func NewGuard(readers Readers, gates features.Gates, recorder record.EventRecorder, book *refusals.Book) *Guard {
	return &Guard{Readers: readers, gates: gates, recorder: recorder, refusals: book, turns: keymutex.NewHashed(256)}
}

// Enabled reports whether budgets are kept at all.
func Enabled(gates features.Gates) bool {
	return gates.Enabled(features.PodUnavailableBudgetDeleteGate) || gates.Enabled(features.PodUnavailableBudgetUpdateGate)
}

// A demand is a wish to take a pod down.
type demand struct {
	pod       *corev1.Pod
	link      string
	operation policy.Operation
	user      string
	dryRun    bool
}

// spent is a refusal for lack of budget.
type spent struct{ *apierrors.StatusError }

func (s spent) Unwrap() error { return s.StatusError }

func refuse(b *policy.PodUnavailableBudget, why string) error {
	return spent{&apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
		Message: fmt.Sprintf("PodUnavailableBudget %s refuses: %s", b.Name, why),
	}}}
}

// Charge is for a workload that is about to take a pod down. Once the pod is
// unready, admission would let anything be done to it for free.
func (g *Guard) Charge(ctx context.Context, pod *corev1.Pod, operation policy.Operation) error {
	d := demand{pod: pod, link: LinkOf(pod), operation: operation, user: "kruise-manager"}
	if g.free(d) {
		return nil
	}
	// A rollout asks for many pods, over and over. The cache can say no.
	var cached policy.PodUnavailableBudget
	err := g.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: d.link}, &cached, client.UnsafeDisableDeepCopy)
	if err == nil && cached.Status.ObservedGeneration == cached.Generation {
		if _, err := g.judge(&cached, d); err != nil {
			g.report(d, err)
			return err
		}
	}
	return g.charge(ctx, d)
}

// free needs no look at the budget.
func (g *Guard) free(d demand) bool {
	gate := features.PodUnavailableBudgetDeleteGate
	if d.operation == policy.Update || d.operation == policy.Resize {
		gate = features.PodUnavailableBudgetUpdateGate
	}
	return d.link == "" || !g.gates.Enabled(gate) || !isName(d.link) || optedOut(d.pod) || !available(d.pod)
}

func (g *Guard) charge(ctx context.Context, d demand) error {
	if g.free(d) {
		return nil
	}
	key := client.ObjectKey{Namespace: d.pod.Namespace, Name: d.link}
	g.turns.LockKey(key.String())
	err := retry.RetryOnConflict(conflicts, func() error { return g.attempt(ctx, key, d) })
	_ = g.turns.UnlockKey(key.String()) // it never fails
	if _, refused := errors.AsType[spent](err); refused {
		g.report(d, err)
		return err
	}
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return apierrors.NewServiceUnavailable(fmt.Sprintf("PodUnavailableBudget %s could not be charged; try again: %v", d.link, err))
	}
	return nil
}

func (g *Guard) attempt(ctx context.Context, key client.ObjectKey, d demand) error {
	var b policy.PodUnavailableBudget
	if err := g.Live.Get(ctx, key, &b); err != nil {
		return err
	}
	if b.Status.ObservedGeneration != b.Generation && g.guards(&b, d) {
		if err := g.countNow(ctx, &b); err != nil {
			return err
		}
	}
	due, err := g.judge(&b, d)
	switch {
	case err != nil || d.dryRun:
		return err
	case due:
		b.Status.UnavailableAllowed--
		enter(&b.Status, d.pod, d.operation, metav1.Now())
	case !g.guards(&b, d) || !renew(&b.Status, d.pod, d.operation, metav1.Now()):
		return nil
	}
	return g.Client.Status().Update(ctx, &b)
}

// countNow stands in for a count that is overdue. It never drops a charge: only
// the leader knows that its cache is no older than the account.
func (g *Guard) countNow(ctx context.Context, b *policy.PodUnavailableBudget) error {
	l, err := directory{Readers: g.Readers, namespace: b.Namespace}.open(ctx)
	if err != nil {
		return err
	}
	counted, err := l.survey(ctx, b)
	if err != nil {
		return err
	}
	if t, err := recount(b, counted.pods, counted.total, time.Time{}); err == nil {
		s, fresh := &b.Status, t.status
		s.TotalReplicas, s.DesiredAvailable, s.CurrentAvailable, s.UnavailableAllowed =
			fresh.TotalReplicas, fresh.DesiredAvailable, fresh.CurrentAvailable, fresh.UnavailableAllowed
	}
	return nil
}

func (g *Guard) guards(b *policy.PodUnavailableBudget, d demand) bool {
	operations := b.Operations()
	if len(operations) == 0 {
		operations = []policy.Operation{policy.Delete, policy.Evict, policy.Update}
	}
	listed := slices.Contains(operations, d.operation) ||
		d.operation == policy.Resize && !g.gates.Enabled(features.InPlacePodVerticalScaling) && slices.Contains(operations, policy.Update)
	return listed && !selects(b.Spec.IgnoredPodSelector, d.pod) && (b.Spec.TargetRef != nil || selects(b.Spec.Selector, d.pod))
}

// judge says whether a charge is due, or refuses.
func (g *Guard) judge(b *policy.PodUnavailableBudget, d demand) (due bool, err error) {
	_, _, charged := chargeOf(&b.Status, d.pod)
	switch s := &b.Status; {
	case charged || s.DesiredAvailable == 0 || !g.guards(b, d):
		return false, nil
	case s.UnavailableAllowed <= 0:
		return false, refuse(b, fmt.Sprintf("%s; %d pods must stay available, so wait for one to recover or loosen the budget", rollout.BudgetRefusal, s.DesiredAvailable))
	case len(s.DisruptedPods)+len(s.UnavailablePods) > maxCharges:
		return false, refuse(b, fmt.Sprintf("map too big; more than %d pods are going down already", maxCharges))
	default:
		return true, nil
	}
}

func (g *Guard) report(d demand, refusal error) {
	if d.dryRun {
		return
	}
	subject := refusals.Subject{Kind: "unknown", Namespace: d.pod.Namespace, Name: d.pod.Name}
	if owner := metav1.GetControllerOfNoCopy(d.pod); owner != nil {
		subject.Kind, subject.Name = owner.Kind, owner.Name
	}
	g.refusals.Budget(subject, d.user)
	g.recorder.Eventf(d.pod, corev1.EventTypeWarning, "PubPreventPodDeletion", "%s: %v", d.operation, refusal)
}

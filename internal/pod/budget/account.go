package budget

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/rollout"
)

const (
	// A charge stands this long, so that the pod's real state has time to show.
	disruptionLasts = 20 * time.Second
	updateLasts     = 10 * time.Second
	// freshFor spares a write when a workload's charge is followed by its own request.
	freshFor   = 2 * time.Second
	maxCharges = 2000
)

type status = policy.PodUnavailableBudgetStatus

// A tally is a budget's account at one time.
type tally struct {
	status status
	// notDeleted were let go, and are still there.
	notDeleted []*corev1.Pod
	// expiry is when the next charge lapses, if any stands.
	expiry time.Time
}

// recount takes the active pods that the budget covers, and their workloads' total.
func recount(b *policy.PodUnavailableBudget, pods []*corev1.Pod, total int32, now time.Time) (tally, error) {
	if fixed := b.FixedTotal(); fixed != nil {
		total = *fixed
	}
	desired, err := desiredAvailable(b.Spec.Allowance, total)
	t := tally{status: status{ObservedGeneration: b.Generation, TotalReplicas: total, DesiredAvailable: desired}}
	for _, pod := range pods {
		if !t.carryOver(&b.Status, pod, now) && available(pod) {
			t.status.CurrentAvailable++
		}
	}
	t.status.UnavailableAllowed = max(0, t.status.CurrentAvailable-desired)
	return t, err
}

func desiredAvailable(allowance policy.Allowance, total int32) (int32, error) {
	amount := allowance.MinAvailable
	if allowance.MaxUnavailable != nil {
		amount = allowance.MaxUnavailable
	}
	if amount == nil {
		return 0, errors.New("spec has neither maxUnavailable nor minAvailable")
	}
	count, err := intstr.GetScaledValueFromIntOrPercent(amount, int(total), true)
	if err != nil {
		return 0, fmt.Errorf("reading maxUnavailable or minAvailable: %w", err)
	}
	if allowance.MaxUnavailable != nil {
		count = int(total) - count
	}
	return int32(max(0, count)), nil
}

// carryOver keeps the pod's charge, and reports whether it still stands.
func (t *tally) carryOver(old *status, pod *corev1.Pod, now time.Time) bool {
	operation, at, charged := chargeOf(old, pod)
	if !charged {
		return false
	}
	ends := endOf(operation, at)
	if !now.Before(ends) {
		if operation == policy.Delete || operation == policy.Evict {
			t.notDeleted = append(t.notDeleted, pod)
		}
		return false
	}
	enter(&t.status, pod, operation, at)
	// What OpenKruise wrote needs no rewriting.
	if _, detailed := old.Charges[pod.Name]; !detailed {
		delete(t.status.Charges, pod.Name)
	}
	t.expiry = rollout.Earlier(t.expiry, ends)
	return true
}

func endOf(operation policy.Operation, at metav1.Time) time.Time {
	if operation == policy.Update {
		return at.Add(updateLasts)
	}
	return at.Add(disruptionLasts)
}

// renew starts the time of a pod's charge again, and reports whether it did. A pod that is
// back up and goes down once more would otherwise be free just as its charge lapses.
func renew(s *status, pod *corev1.Pod, operation policy.Operation, now metav1.Time) bool {
	earlier, at, charged := chargeOf(s, pod)
	if !charged || now.Sub(at.Time) < freshFor {
		return false
	}
	if earlier != policy.Update {
		operation = earlier
	}
	enter(s, pod, operation, now)
	return true
}

// chargeOf ignores the entry of an earlier pod with the same name.
func chargeOf(s *status, pod *corev1.Pod) (operation policy.Operation, at metav1.Time, found bool) {
	operation = policy.Delete
	if at, found = s.DisruptedPods[pod.Name]; !found {
		operation = policy.Update
		at, found = s.UnavailablePods[pod.Name]
	}
	if charge, detailed := s.Charges[pod.Name]; detailed {
		return charge.Operation, at, found && charge.UID == pod.UID
	}
	return operation, at, found && !at.Before(&pod.CreationTimestamp)
}

func enter(s *status, pod *corev1.Pod, operation policy.Operation, at metav1.Time) {
	delete(s.DisruptedPods, pod.Name)
	delete(s.UnavailablePods, pod.Name)
	if operation == policy.Update {
		put(&s.UnavailablePods, pod.Name, at)
	} else {
		put(&s.DisruptedPods, pod.Name, at)
	}
	put(&s.Charges, pod.Name, policy.Charge{UID: pod.UID, Operation: operation})
}

func put[K comparable, V any](entries *map[K]V, key K, value V) {
	if *entries == nil {
		*entries = map[K]V{}
	}
	(*entries)[key] = value
}

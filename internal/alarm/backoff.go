package alarm

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// shortestRetry keeps a round that is always due, and always fails, from spinning.
const shortestRetry = 100 * time.Millisecond

// Backoff is a controller's rate limiter that does not sleep through an alarm.
// controller-runtime ignores the result of a round that returns an error.
type Backoff struct {
	workqueue.TypedRateLimiter[reconcile.Request]

	mu  sync.Mutex
	due map[reconcile.Request]time.Duration
}

// Conclude is the answer of a round that asks for another at wakeAt, unless that is zero.
func (b *Backoff) Conclude(request reconcile.Request, now, wakeAt time.Time, err error) (reconcile.Result, error) {
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		err = nil // The object is about to go with its namespace.
	}
	if wakeAt.IsZero() {
		return reconcile.Result{}, err
	}
	if err == nil {
		return reconcile.Result{RequeueAfter: max(wakeAt.Sub(now), time.Nanosecond)}, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.due == nil {
		b.due = map[reconcile.Request]time.Duration{}
	}
	b.due[request] = max(wakeAt.Sub(now), shortestRetry)
	return reconcile.Result{}, err
}

// When is asked after each failed round.
func (b *Backoff) When(request reconcile.Request) time.Duration {
	delay := b.TypedRateLimiter.When(request)
	b.mu.Lock()
	defer b.mu.Unlock()
	if due, set := b.due[request]; set {
		delete(b.due, request)
		return min(delay, due)
	}
	return delay
}

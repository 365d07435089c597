package alarm

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestAFailedRoundKeepsItsAlarm(t *testing.T) {
	b := &Backoff{TypedRateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Minute, time.Minute)}
	now, refused := time.Now(), errors.New("refused")
	for _, c := range []struct {
		wakeAt time.Time
		want   time.Duration
	}{{now.Add(time.Second), time.Second}, {time.Time{}, time.Minute}, {now, shortestRetry}, {now.Add(time.Hour), time.Minute}} {
		_, err := b.Conclude(reconcile.Request{}, now, c.wakeAt, refused)
		if got := b.When(reconcile.Request{}); got != c.want || !errors.Is(err, refused) {
			t.Errorf("retry after %s with %v, want %s", got, err, c.want)
		}
	}
}

func TestARefusalInATerminatingNamespaceIsNotRetried(t *testing.T) {
	refused := apierrors.NewForbidden(corev1.Resource("pods"), "web", errors.New("it is being terminated"))
	refused.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}
	result, err := new(Backoff).Conclude(reconcile.Request{}, time.Now(), time.Time{}, fmt.Errorf("creating: %w", refused))
	if err != nil || !result.IsZero() {
		t.Errorf("got %+v, %v", result, err)
	}
}

package alarm

import (
	"errors"
	"testing"
	"time"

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

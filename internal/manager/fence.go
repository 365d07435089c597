package manager

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
	controllers "sigs.k8s.io/controller-runtime/pkg/controller"
)

var errFenced = errors.New("not sent: the Lease has not been renewed in time, so another manager may lead")

// fence stops the controllers' writes when the Lease may have passed on. A leader that wakes from a freeze would
// otherwise spend budgets beside its successor for a whole renew deadline, until the election gives up.
type fence struct {
	resourcelock.Interface
	validFor time.Duration
	// renewed is when the last successful renewal began.
	renewed atomic.Pointer[time.Time]
}

func (f *fence) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return f.renew(ctx, record, f.Interface.Create)
}

func (f *fence) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return f.renew(ctx, record, f.Interface.Update)
}

func (f *fence) renew(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	began := time.Now()
	err := write(ctx, record)
	if err == nil {
		f.renewed.Store(&began)
	}
	return err
}

// check passes on a replica that never led: what runs there needs no Lease.
func (f *fence) check() error {
	if renewed := f.renewed.Load(); renewed != nil && time.Since(*renewed) > f.validFor {
		return errFenced
	}
	return nil
}

func (f *fence) wrap(next http.RoundTripper) http.RoundTripper { return fenced{f, next} }

type fenced struct {
	fence *fence
	next  http.RoundTripper
}

// RoundTrip lets admission and the certificates write on every replica.
func (f fenced) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && controllers.ReconcileIDFromContext(request.Context()) != "" && f.fence.check() != nil {
		return nil, errFenced
	}
	return f.next.RoundTrip(request)
}

package manager

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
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
	// Writes may begin for validFor after a renewal. No successor acts before lasts has passed.
	validFor, lasts time.Duration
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
func (f *fence) check() error { return f.covers(0) }

// covers checks a write that the server may take so long over.
func (f *fence) covers(timeout time.Duration) error {
	if renewed := f.renewed.Load(); renewed != nil && time.Since(*renewed) > min(f.validFor, f.lasts-timeout) {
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
//
// A freeze can come between any check and the socket. So a write to a pod names a timeout that ends within the Lease,
// and the check is made again for the body. By then the headers are out and the server's clock runs.
// Creations get no timeout, lest other people's slow webhooks keep pods from being replaced.
func (f fenced) RoundTrip(request *http.Request) (*http.Response, error) {
	renewed := f.fence.renewed.Load()
	if renewed == nil || request.Method == http.MethodGet || controllers.ReconcileIDFromContext(request.Context()) == "" {
		return f.next.RoundTrip(request)
	}
	age := time.Since(*renewed)
	if age > f.fence.validFor {
		return nil, errFenced
	}
	request = request.Clone(request.Context())
	var timeout time.Duration
	if strings.Contains(request.URL.Path, "/pods/") {
		// Half of the Lease's margin is left for the way to the server.
		timeout = ((f.fence.validFor+f.fence.lasts)/2 - age).Round(time.Millisecond)
		query := request.URL.Query()
		query.Set("timeout", timeout.String())
		request.URL.RawQuery = query.Encode()
	}
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = fencedBody{request.Body, f.fence, timeout}
	}
	if again := request.GetBody; again != nil {
		request.GetBody = func() (io.ReadCloser, error) {
			body, err := again()
			return fencedBody{body, f.fence, timeout}, err
		}
	}
	return f.next.RoundTrip(request)
}

type fencedBody struct {
	io.ReadCloser
	fence   *fence
	timeout time.Duration
}

func (b fencedBody) Read(into []byte) (int, error) {
	if err := b.fence.covers(b.timeout); err != nil {
		return 0, err
	}
	return b.ReadCloser.Read(into)
}

package manager

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (o *Options) newLease(config *rest.Config) (resourcelock.Interface, error) {
	election := o.LeaderElection
	config = rest.CopyConfig(config)
	// One request that hangs must not use up the whole deadline.
	config.Timeout = max(election.RenewDeadline/2, time.Second)
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	lease, err := resourcelock.New(election.ResourceLock, cmp.Or(election.Namespace, o.Webhook.Namespace), election.ID,
		clients.CoreV1(), clients.CoordinationV1(),
		resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())})
	if err != nil {
		return nil, fmt.Errorf("--leader-election-resource-lock must be leases: %w", err)
	}
	return lease, nil
}

// release hands the Lease over, if it is held. client-go's ReleaseOnCancel would
// also do so after a failed renewal, while the controllers are still running.
func release(ctx context.Context, lease resourcelock.Interface) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		held, _, err := lease.Get(ctx)
		if err != nil || held.HolderIdentity != lease.Identity() {
			return client.IgnoreNotFound(err)
		}
		now := metav1.Now()
		return lease.Update(ctx, resourcelock.LeaderElectionRecord{
			LeaderTransitions: held.LeaderTransitions, LeaseDurationSeconds: 1, AcquireTime: now, RenewTime: now,
		})
	})
}

// calmShutdown drops the error that controller-runtime logs whenever an election
// is stopped on purpose. A real loss of the Lease is returned, not logged.
type calmShutdown struct{ logr.LogSink }

func (s calmShutdown) Error(err error, message string, keysAndValues ...any) {
	if err == nil || err.Error() != "leader election lost" {
		s.LogSink.Error(err, message, keysAndValues...)
	}
}

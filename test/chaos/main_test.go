//go:build unix

package chaos_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/chaos"
	"refit.dev/refit/test/scene"
)

const nodes = 5

var (
	wanted  = chaos.Flags(12)
	cluster *sandbox.Cluster
)

func TestMain(m *testing.M) {
	if settings := os.Getenv(replicaVariable); settings != "" {
		fmt.Fprintln(os.Stderr, "the manager ends:", runReplica(settings))
		os.Exit(1)
	}
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	sandboxtest.Main(m, sandbox.Options{Nodes: nodes, StartDelay: 200 * time.Millisecond}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		return nil, operator.Install(context.Background(), c.Config())
	})
}

func TestPromisesHoldUnderFaults(t *testing.T) {
	s := scene.New(t, cluster, clientgoscheme.Scheme)
	chaos.Stage{
		Scene: s, Config: cluster.Config(), Nodes: nodes, Claims: true, Pace: 800 * time.Millisecond, Await: s.Eventually,
		// Few, so that some edits are rollbacks.
		Image: func(version int) string { return fmt.Sprint("example.com/app:", version%4) },
	}.Run(*wanted, faults(s, startManagers(s)))
}

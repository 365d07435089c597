// Package suite is what the test packages of the sandbox share, whatever their scenes.
package suite

import (
	"context"
	"flag"
	"strconv"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

var showLogs = flag.Bool("manager-log", false, "print the logs of managers and agents")

// Main is sandboxtest.Main for tests that mostly wait, so that by default more of them run at once than there are CPUs.
func Main(m *testing.M, parallel int, options sandbox.Options, setup sandboxtest.Setup) {
	if err := flag.Set("test.parallel", strconv.Itoa(parallel)); err != nil {
		panic(err)
	}
	flag.Parse()
	log.SetLogger(Logger())
	sandboxtest.Main(m, options, setup)
}

// Logger is silent without -manager-log.
func Logger() logr.Logger {
	if *showLogs {
		return klog.Background()
	}
	return logr.Discard()
}

// Install puts Refit's kinds in the sandbox, and returns an administrator's client that ignores warnings.
func Install(ctx context.Context, cluster *sandbox.Cluster) (client.WithWatch, error) {
	config := cluster.Config()
	config.WarningHandlerWithContext = rest.NoWarnings{}
	if err := operator.Install(ctx, config); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: apischeme.New()})
}

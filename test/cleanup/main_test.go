// Package cleanup tests image cleanup and ImagePolicy from outside, against a real
// control plane and runtimes in memory. The manager and the agents have only their own
// rights. A test that uses the ImageList, the configuration or an exclusion list, of
// which a cluster has one set, is not parallel.
package cleanup

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/image/scan/worker"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/suite"
)

const system, secretNamespace = "kruise-system", "kruise-daemon-config"

var (
	cluster *sandbox.Cluster
	api     client.WithWatch
	refit   *operator.Running
)

func TestMain(m *testing.M) {
	suite.Main(m, 8, sandbox.Options{Nodes: 1}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		return func() error { return refit.Stop() }, install(context.Background())
	})
}

func install(ctx context.Context) (err error) {
	if api, err = suite.Install(ctx, cluster); err != nil {
		return err
	}
	gates, err := features.Parse("ImagePullJobGate=true")
	return errors.Join(err,
		api.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-1"}}), // it has no agent
		api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: secretNamespace}}),
		api.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: worker.ServiceAccount}}),
		operator.GrantRights(ctx, api, gates, secretNamespace), startManager(ctx))
}

func startManager(ctx context.Context) error {
	gates, err := features.Parse("ImagePullJobGate=true")
	if err != nil {
		return err
	}
	refit, err = operator.Start(ctx, operator.As(cluster.Config(), "manager"), func(o *manager.Options) {
		o.Gates, o.Images.CreationDelay, o.Cleanup.WorkerImage = gates, 0, "refit.test/refit:1"
	})
	return err
}

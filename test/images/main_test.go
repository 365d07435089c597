// Package images tests image pre-pull from outside, against a real control plane
// and runtimes in memory. The manager and the agents have only their own rights.
package images

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/suite"
)

const (
	secretNamespace = "pull-secrets"
	jobsOn          = "ImagePullJobGate=true"
)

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
	gates, err := features.Parse(jobsOn)
	err = errors.Join(err, api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: secretNamespace}}), operator.GrantRights(ctx, api, gates, secretNamespace))
	if err != nil {
		return err
	}
	return startManager(ctx, jobsOn)
}

func configOf(user string) *rest.Config { return operator.As(cluster.Config(), user) }

func startManager(ctx context.Context, gateList string) error {
	gates, err := features.Parse(gateList)
	if err != nil {
		return err
	}
	var environmentErr error
	refit, err = operator.Start(ctx, configOf("manager"), func(o *manager.Options) {
		environmentErr = o.ReadEnvironment(func(name string) string {
			return map[string]string{"KRUISE_DAEMON_CONFIG_NS": secretNamespace, "WEBHOOK_CERT_WRITER": "secret"}[name]
		})
		o.Gates, o.Images.CreationDelay = gates, time.Minute
	})
	return errors.Join(err, environmentErr)
}

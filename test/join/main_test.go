// Package join_test runs `refit node` on a simulated Windows machine, against a real API server. A front before that
// server plays kubeadm's part: tokens, cluster-info and the two ConfigMaps. The lab's tests meet the real ones.
package join_test

import (
	"errors"
	"testing"

	"k8s.io/client-go/kubernetes"

	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

var (
	cluster *sandbox.Cluster
	api     kubernetes.Interface
)

func TestMain(m *testing.M) {
	sandboxtest.Main(m, sandbox.Options{Nodes: 1}, func(c *sandbox.Cluster) (teardown func() error, err error) {
		cluster = c
		api, err = kubernetes.NewForConfig(c.Config())
		return nil, err
	})
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

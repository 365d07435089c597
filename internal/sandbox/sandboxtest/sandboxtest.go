// Package sandboxtest lets the tests of a package share one sandbox.
package sandboxtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/sandbox"
)

const (
	patience    = 60 * time.Second
	firstPause  = 10 * time.Millisecond
	longestWait = 200 * time.Millisecond
)

// Setup prepares a new sandbox for the tests. Its teardown may be nil.
type Setup func(*sandbox.Cluster) (teardown func() error, err error)

// Main is the body of a TestMain. It starts a sandbox, calls setup, runs the
// tests, stops everything and exits.
func Main(m *testing.M, opts sandbox.Options, setup Setup) {
	code, err := run(m, opts, setup)
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M, opts sandbox.Options, setup Setup) (code int, err error) {
	ctx, stopSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stopSignals()
	if opts.Progress == nil {
		opts.Progress = os.Stderr
	}
	cluster, err := sandbox.Start(ctx, opts)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	// Running tests cannot be cancelled, so a signal has to end the process.
	disarm := context.AfterFunc(ctx, func() {
		fmt.Fprintln(os.Stderr, "FAIL:", errors.Join(context.Cause(ctx), cluster.Stop()))
		os.Exit(1)
	})
	defer disarm()

	teardown, err := setup(cluster)
	if err != nil {
		return 0, fmt.Errorf("setting up the tests: %w", err)
	}
	if teardown != nil {
		defer func() {
			if err := teardown(); err != nil {
				fmt.Fprintln(os.Stderr, "after the tests:", err)
			}
		}()
	}
	if err := cluster.Rediscover(); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// Eventually polls check until it returns nil. After a minute it ends the test
// with the last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := firstPause; ; pause = min(2*pause, longestWait) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %s: %v", patience, err)
		}
		time.Sleep(pause)
	}
}

// Namespace creates a namespace in which pods can be created at once. It is
// not deleted, which would cost more CPU than most tests do.
func Namespace(t testing.TB, cfg *rest.Config) string {
	t.Helper()
	client, err := kubernetes.NewForConfig(cfg)
	if err != nil {
		t.Fatal(err)
	}
	namespace, err := client.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	if err != nil {
		t.Fatalf("creating a namespace: %v", err)
	}
	_, err = client.CoreV1().ServiceAccounts(namespace.Name).Create(t.Context(),
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		t.Fatalf("creating the default service account: %v", err)
	}
	return namespace.Name
}

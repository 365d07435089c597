package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"refit.dev/refit/internal/sandbox/programs"
)

// isolate gives the test a temporary directory of its own, which must end up empty.
func isolate(t *testing.T) programs.Paths {
	t.Helper()
	paths, err := programs.Find(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
	})
	return paths
}

func TestStartSurvivesTakenPorts(t *testing.T) {
	paths := isolate(t)
	squatter, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = squatter.Close() }()
	picks := 0
	cluster, err := start(t.Context(), Options{}, paths, func() (int, error) {
		// First etcd's port, then the API server's in the second attempt.
		if picks++; picks == 1 || picks == 6 {
			return squatter.Addr().(*net.TCPAddr).Port, nil
		}
		return FreePort()
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(cluster.Stop(), cluster.Stop()); err != nil || picks < 9 {
		t.Errorf("after %d ports: %v", picks, err)
	}
	if connection, err := net.Dial("tcp", strings.TrimPrefix(cluster.Config().Host, "https://")); err == nil {
		_ = connection.Close()
		t.Error("the API server still listens")
	}
}

func TestProgramThatDiesIsReportedWithItsLog(t *testing.T) {
	paths := isolate(t)
	paths[programs.Etcd] = paths[programs.Scheduler]
	_, err := start(t.Context(), Options{}, paths, FreePort)
	if err == nil || !strings.Contains(err.Error(), "etcd exited") || !strings.Contains(err.Error(), "unknown flag: --data-dir") {
		t.Errorf("error = %v, want etcd's name and its complaint", err)
	}
}

func TestCancelledStartLeavesNothing(t *testing.T) {
	paths := isolate(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := start(ctx, Options{}, paths, FreePort); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want cancellation", err)
	}
}

func TestSweepTakesOnlyAbandonedDirectories(t *testing.T) {
	isolate(t)
	var dirs [2]*workdir
	for i := range dirs {
		var err error
		if dirs[i], err = newWorkdir(); err != nil {
			t.Fatal(err)
		}
	}
	live, abandoned, unclaimed := dirs[0], dirs[1], filepath.Join(os.TempDir(), workdirPrefix+"notes")
	if err := errors.Join(abandoned.lock.Close(), os.Mkdir(unclaimed, 0o700)); err != nil {
		t.Fatal(err)
	}
	sweep(os.TempDir())
	for path, want := range map[string]bool{live.path: true, abandoned.path: false, unclaimed: true} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v, want it kept: %t", path, err, want)
		}
	}
	if err := errors.Join(live.remove(), os.Remove(unclaimed)); err != nil {
		t.Fatal(err)
	}
}

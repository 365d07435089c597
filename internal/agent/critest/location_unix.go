//go:build !windows

package critest

import (
	"os"
	"testing"

	"refit.dev/refit/internal/agent/cri"
)

func location(t testing.TB) cri.Location {
	t.Helper()
	// t.TempDir holds the test's name, and a socket's path has about 100 bytes.
	directory, err := os.MkdirTemp("", "cri") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(directory) })
	return cri.Location{Directory: directory}
}

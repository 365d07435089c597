package sandbox_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"refit.dev/refit/internal/sandbox/sandboxtest"
)

// programsUsing counts the processes whose command line mentions dir.
func programsUsing(t *testing.T, dir string) (count int) {
	t.Helper()
	for _, path := range must(filepath.Glob("/proc/[0-9]*/cmdline"))(t) {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte(dir)) {
			count++
		}
	}
	return count
}

func TestNothingOutlivesTheOwner(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			owner := exec.CommandContext(t.Context(), must(os.Executable())(t))
			owner.Env = append(owner.Environ(), ownerEnv+"=1", "TMPDIR="+t.TempDir())
			must(owner.StdinPipe())(t)
			output := must(owner.StdoutPipe())(t)
			if err := owner.Start(); err != nil {
				t.Fatal(err)
			}
			dir := strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n'))(t))
			if running := programsUsing(t, dir); running != 4 {
				t.Errorf("%d programs run, want 4", running)
			}
			if err := owner.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if owner.Wait() == nil {
				t.Error("interrupted tests passed")
			}
			sandboxtest.Eventually(t, func() error {
				if left := programsUsing(t, dir); left > 0 {
					return fmt.Errorf("%d programs still run", left)
				}
				return nil
			})
			if _, err := os.Stat(dir); err == nil && signal == os.Interrupt {
				t.Errorf("%s is left", dir)
			}
		})
	}
}

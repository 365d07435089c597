package programs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"refit.dev/refit/internal/sandbox/process"
)

// The files bear other names because a module's zip leaves out nested modules.
//
//go:embed module/*.txt
var module embed.FS

const (
	kubernetesVersion = "v1.37.2"
	linkerFlags       = "-s -w -X k8s.io/component-base/version.gitVersion=" + kubernetesVersion
	progressInterval  = 15 * time.Second

	explanation = `Building etcd and Kubernetes %s from their Go modules. This happens once and takes
about 15 minutes of CPU time. The result is kept in %s.
To skip it, put etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl on PATH.
`
)

// source is a Go module, by file name, whose one command acts as every program.
type source map[string][]byte

func embeddedSource() (source, error) {
	files := source{}
	for _, name := range []string{"go.mod", "go.sum", "main.go"} {
		content, err := module.ReadFile("module/" + name + ".txt")
		if err != nil {
			return nil, err
		}
		files[name] = content
	}
	return files, nil
}

func (s source) key() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		hash.Write([]byte(name))
		hash.Write(s[name])
	}
	hash.Write([]byte(linkerFlags))
	return fmt.Sprintf("controlplane-%s-%s-%x", runtime.GOOS, runtime.GOARCH, hash.Sum(nil)[:6])
}

// cached returns the programs built from s, building them unless another
// process has done so or is at it.
func (s source) cached(ctx context.Context, cache string, progress io.Writer) (Paths, error) {
	dir := filepath.Join(cache, s.key())
	paths := inDirectory(dir)
	if paths.exist() {
		return paths, nil
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(dir + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		_, _ = fmt.Fprintln(progress, "Waiting for another process that is building the control plane.")
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Close() }()
	if paths.exist() {
		return paths, nil
	}
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("install Go, or put all of %v on PATH: %w", names(), err)
	}
	_, _ = fmt.Fprintf(progress, explanation, kubernetesVersion, dir)
	if err := s.install(ctx, dir, progress); err != nil {
		return nil, fmt.Errorf("building the control plane: %w", err)
	}
	return paths, nil
}

// install makes dir appear whole or not at all.
func (s source) install(ctx context.Context, dir string, progress io.Writer) error {
	work := dir + ".partial"
	bin := filepath.Join(work, "bin")
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(bin, 0o755)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	for name, content := range s {
		if err := os.WriteFile(filepath.Join(work, name), content, 0o644); err != nil {
			return err
		}
	}
	built := filepath.Join(work, "controlplane")
	if err := compile(ctx, work, built, progress); err != nil {
		return err
	}
	for _, path := range inDirectory(bin) {
		if err := os.Link(built, path); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(bin, dir)
}

// compile keeps the user's environment, so that it shares Go's build cache
// with Refit itself.
func compile(ctx context.Context, work, output string, progress io.Writer) error {
	log, err := os.Create(filepath.Join(work, "build.log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command("go", "build", "-v", "-mod=readonly", "-buildvcs=false", "-ldflags", linkerFlags, "-o", output, ".")
	cmd.Dir, cmd.Stdout, cmd.Stderr = work, log, log
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH, "GOTMPDIR="+work)
	build, err := process.Start(cmd)
	if err != nil {
		return err
	}
	defer build.Kill()

	began := time.Now()
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
			_, _ = fmt.Fprintf(progress, "  %s: %s\n", time.Since(began).Round(time.Second), summarize(log.Name()))
		case <-build.Done():
			if err := build.Wait(); err != nil {
				return fmt.Errorf("go build: %w\n%s", err, process.LogTail(log.Name()))
			}
			_, _ = fmt.Fprintf(progress, "Built in %s.\n", time.Since(began).Round(time.Second))
			return nil
		}
	}
}

// summarize counts the lines of `go build -v`: one per download or package.
func summarize(logPath string) string {
	log, err := os.ReadFile(logPath)
	if err != nil {
		return err.Error()
	}
	downloads := strings.Count(string(log), "go: downloading ")
	return fmt.Sprintf("%d modules fetched, %d packages compiled", downloads, bytes.Count(log, []byte("\n"))-downloads)
}

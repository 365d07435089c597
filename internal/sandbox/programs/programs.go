// Package programs finds the control plane's programs, or builds them.
package programs

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Name is the command name of a program.
type Name string

// The programs of a sandbox.
const (
	Etcd              Name = "etcd"
	APIServer         Name = "kube-apiserver"
	ControllerManager Name = "kube-controller-manager"
	Scheduler         Name = "kube-scheduler"
	Kubectl           Name = "kubectl"
)

func names() []Name { return []Name{Etcd, APIServer, ControllerManager, Scheduler, Kubectl} }

// Paths says where each program is.
type Paths map[Name]string

// Find returns the programs on PATH if all are there. Otherwise it returns
// those in the user's cache, which the first call builds.
func Find(ctx context.Context, progress io.Writer) (Paths, error) {
	if paths, complete := onPath(); complete {
		return paths, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("finding a place for the control plane's programs: %w", err)
	}
	source, err := embeddedSource()
	if err != nil {
		return nil, err
	}
	return source.cached(ctx, filepath.Join(cache, "refit"), progress)
}

func onPath() (paths Paths, complete bool) {
	paths = Paths{}
	for _, name := range names() {
		path, err := exec.LookPath(string(name))
		if err != nil {
			return nil, false
		}
		paths[name] = path
	}
	return paths, true
}

func inDirectory(dir string) Paths {
	paths := Paths{}
	for _, name := range names() {
		paths[name] = filepath.Join(dir, string(name))
		if runtime.GOOS == "windows" {
			paths[name] += ".exe"
		}
	}
	return paths
}

func (p Paths) exist() bool {
	for _, path := range p {
		if _, err := os.Stat(path); err != nil {
			return false
		}
	}
	return true
}

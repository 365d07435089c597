package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Spare adds a worker that has containerd and no kubelet, until the test ends. The test must not be parallel.
func (l *Lab) Spare(t testing.TB) *Node {
	t.Helper()
	const script, number = "../lab/cluster.sh", "3"
	dir := os.Getenv("REFIT_LAB")
	Run(t, script, "spare", dir, number)
	node := &Node{Name: "node" + number, lab: l, home: filepath.Join(dir, "node"+number)}
	t.Cleanup(func() {
		Run(t, script, "drop", dir, number)
		Forget(t, node.Name)
	})
	return node
}

// File returns where the control-plane host sees a file of the node.
func (n *Node) File(t testing.TB, path string) string {
	t.Helper()
	return filepath.Join("/proc", readPID(t, n.home+".pid"), "root", path)
}

// Forget deletes a Node whose kubelet is gone, and its pods, which Kubernetes would keep for a minute.
func Forget(t testing.TB, name string) {
	t.Helper()
	Run(t, "kubectl", "delete", "node", name, "--ignore-not-found")
	Run(t, "kubectl", "delete", "pods", "-A", "--field-selector", "spec.nodeName="+name, "--force", "--grace-period=0")
}

// Build compiles packages into a folder, with the image's flags so that Go's cache serves.
func Build(t testing.TB, system, folder string, packages ...string) {
	t.Helper()
	build := exec.CommandContext(t.Context(), "go", append([]string{"build", "-ldflags=-s -w", "-o", folder + "/"}, packages...)...)
	build.Env = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0")
	if system == "windows" {
		build.Env = append(build.Env, "GOARCH=amd64")
	}
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

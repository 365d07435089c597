package programs

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func smallSource(body string) source {
	return source{
		"go.mod":  []byte("module example.com/small\n\ngo 1.26.0\n"),
		"main.go": []byte("package main\n\nfunc main() { " + body + " }\n"),
	}
}

func TestConcurrentCallersBuildOnce(t *testing.T) {
	cache := t.TempDir()
	var progress [3]bytes.Buffer
	var callers sync.WaitGroup
	for i := range progress {
		callers.Go(func() {
			paths, err := smallSource(`print("built")`).cached(t.Context(), cache, &progress[i])
			if err != nil {
				t.Error(err)
				return
			}
			if output, err := exec.CommandContext(t.Context(), paths[Kubectl]).CombinedOutput(); string(output) != "built" {
				t.Errorf("the program printed %q: %v", output, err)
			}
		})
	}
	callers.Wait()
	if all := progress[0].String() + progress[1].String() + progress[2].String(); strings.Count(all, "This happens once") != 1 {
		t.Errorf("want one build, got:\n%s", all)
	}
}

func TestFailedBuildIsReportedAndNotKept(t *testing.T) {
	cache := t.TempDir()
	if _, err := smallSource("missing()").cached(t.Context(), cache, io.Discard); err == nil || !strings.Contains(err.Error(), "undefined: missing") {
		t.Errorf("error = %v, want the compiler's", err)
	}
	if left, err := os.ReadDir(cache); err != nil || len(left) != 1 || filepath.Ext(left[0].Name()) != ".lock" {
		t.Errorf("the cache holds %v, want only the lock: %v", left, err)
	}
}

func TestOtherSourceIsCachedApart(t *testing.T) {
	if smallSource("print(1)").key() == smallSource("print(2)").key() {
		t.Error("two sources share a key")
	}
}

func TestPathIsUsedOnlyWhenComplete(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	want := inDirectory(dir)
	for name, path := range want {
		if _, complete := onPath(); complete {
			t.Errorf("complete without %s", name)
		}
		if err := os.WriteFile(path, nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := Find(t.Context(), io.Discard); err != nil || got[Etcd] != want[Etcd] {
		t.Errorf("Find = %v, %v; want %v", got, err, want)
	}
}

func TestReportedVersionIsTheOneBuilt(t *testing.T) {
	files, err := embeddedSource()
	if err != nil || !bytes.Contains(files["go.mod"], []byte("k8s.io/kubernetes "+kubernetesVersion+"\n")) {
		t.Errorf("go.mod does not require Kubernetes %s: %v", kubernetesVersion, err)
	}
}

//go:build e2e

package windows_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"refit.dev/refit/test/lab"
	"refit.dev/refit/test/lab/standin"
)

const joinedName = "win-1"

// windowsMachine is a Wine prefix of its own, with refit.exe on Z: and stand-ins for DISM and netsh.
type windowsMachine struct {
	*testing.T
	programs, drive, site, sources, wine string
	secret                               string
}

func newWindowsMachine(t *testing.T) *windowsMachine {
	prefix := filepath.Join(t.TempDir(), "wine")
	t.Setenv("REFIT_WINE", prefix)
	script, err := filepath.Abs(wine)
	lab.Must(t, err)
	m := &windowsMachine{T: t, programs: t.TempDir(), site: t.TempDir(), drive: filepath.Join(prefix, "drive_c"), wine: script}
	t.Cleanup(func() {
		lab.Run(t, wine, "--stop")
		lab.Forget(t, joinedName)
	})
	booted := make(chan error, 1)
	go func() {
		_, err := lab.Try(wine, "cmd", "/c", "exit")
		booted <- err
	}()
	lab.Build(t, "windows", m.programs, "refit.dev/refit/cmd/refit", "refit.dev/refit/test/lab/standin/windows", "k8s.io/component-base/logs/kube-log-runner")
	lab.Must(t, <-booted)
	downloads := httptest.NewServer(http.FileServer(http.Dir(m.site)))
	t.Cleanup(downloads.Close)
	m.sources = fmt.Sprintf(" --kubernetes-url %s --containerd-url %[1]s", downloads.URL)
	archive, err := standin.Archive(map[string][]byte{"bin/containerd.exe": m.program("windows.exe")})
	lab.Must(t, errors.Join(err, standin.Publish(filepath.Join(m.site, "v2.3.3"), "containerd-2.3.3-windows-amd64.tar.gz", archive)))
	return m
}

func (m *windowsMachine) program(name string) []byte {
	content, err := os.ReadFile(filepath.Join(m.programs, name))
	lab.Must(m, err)
	return content
}

func (m *windowsMachine) release(version, behaviour string) {
	folder := filepath.Join(m.site, "v"+version, "bin/windows/amd64")
	lab.Must(m, errors.Join(
		standin.Publish(folder, "kubelet.exe", standin.Stamp(m.program("windows.exe"), version, behaviour)),
		standin.Publish(folder, "kube-log-runner.exe", m.program("kube-log-runner.exe")),
		standin.Publish(folder, "kube-proxy.exe", []byte(version)),
	))
}

// command starts from Z:, which is not the system drive.
func (m *windowsMachine) command(line string) *exec.Cmd {
	if !strings.HasPrefix(line, "reset") && line != "topology" {
		line += m.sources + " --min-ready 0s"
	}
	ctx, cancel := context.WithTimeout(m.Context(), 2*time.Minute)
	m.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, m.wine, append([]string{"refit.exe", "node"}, strings.Fields(line)...)...)
	cmd.Dir = m.programs
	return cmd
}

func (m *windowsMachine) refit(line string, wantCode int, phrases ...string) {
	m.Helper()
	cmd := m.command(line)
	output, _ := cmd.CombinedOutput()
	journal, _ := os.ReadFile(filepath.Join(m.drive, "Program Files/refit/node-journal.json"))
	missing := slices.DeleteFunc(phrases, func(phrase string) bool { return strings.Contains(string(output), phrase) })
	if code := cmd.ProcessState.ExitCode(); code != wantCode || len(missing) > 0 || strings.Contains(string(output)+string(journal), m.secret) {
		m.Fatalf("%s: exit code %d, lacks %q or shows the token:\n%s", line, code, missing, output)
	}
}

// killAt ends a command when it announces a step.
func (m *windowsMachine) killAt(line, step string) {
	m.Helper()
	cmd := m.command(line)
	output, err := cmd.StdoutPipe()
	lab.Must(m, errors.Join(err, cmd.Start()))
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), step) {
			lab.Must(m, cmd.Process.Kill())
			_ = cmd.Wait()
			return
		}
	}
	m.Fatalf("%s never came to %q: %v", line, step, cmd.Wait())
}

// state lists the files on C: outside Windows' own, and the services in the registry.
func (m *windowsMachine) state() []string {
	state := strings.Split(lab.Run(m, wine, "reg", "query", `HKLM\System\CurrentControlSet\Services`), "\n")
	lab.Must(m, filepath.WalkDir(m.drive, func(path string, _ fs.DirEntry, err error) error {
		if path = strings.TrimPrefix(path, m.drive); !strings.HasPrefix(path, "/windows/") || strings.Contains(path, "standin-state") {
			state = append(state, path)
		}
		return err
	}))
	return state
}

func (m *windowsMachine) holds(what, text string, phrases ...string) {
	m.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			m.Errorf("%s lacks %q:\n%s", what, phrase, text)
		}
	}
}

func TestWindowsNodeCommands(t *testing.T) {
	m := newWindowsMachine(t)
	printed := lab.Run(t, "kubeadm", "token", "create", "--print-join-command")
	m.secret = strings.Fields(printed)[4][7:]
	arguments := printed + " --node-name WIN-1 --node-taints os=windows:NoSchedule --kubernetes-version 1.33.5"
	join := "join " + arguments

	// Wine's own DISM exits with 0 and does nothing, which must not pass for success.
	m.refit(join, 1, "dism gave no state")
	system := filepath.Join(m.drive, "windows/system32")
	features := filepath.Join(system, "standin-state")
	lab.Must(t, errors.Join(os.Mkdir(features, 0o755),
		os.WriteFile(filepath.Join(system, "dism.exe"), m.program("windows.exe"), 0o755),
		os.WriteFile(filepath.Join(system, "netsh.exe"), m.program("windows.exe"), 0o755)))
	before := m.state()
	m.refit("check "+arguments, 0, "Windows Server 2022 Datacenter, build 20348", "Containers is not enabled", "win-1 is free", `free on C:\`)

	checkAffinity(m)

	m.release("1.33.5", standin.Healthy)
	m.refit(join, 3, "Restart-Computer")
	const pending = `HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Component Based Servicing\RebootPending`
	lab.Run(t, wine, "reg", "add", pending, "/f")
	lab.Must(t, os.WriteFile(filepath.Join(features, "Containers"), []byte("Enabled"), 0o644))
	m.refit(join, 3, "Windows waits for a reboot")
	lab.Run(t, wine, "reg", "delete", pending, "/f")

	m.killAt(join, "start containerd")
	m.release("1.33.4", standin.Dies)
	m.refit(join+" --kubernetes-version 1.33.4 --timeout 1h", 1, `C:\var\log\kubelet\kubelet.log ends`, "kubelet 1.33.4 cannot run here", "[token]")
	m.killAt(join, "start the kubelet")
	m.refit(join, 0, "Node win-1 is joined, but not Ready", "cni: no CNI", "no kube-proxy pod")
	m.holds("the service", lab.Run(t, wine, "reg", "query", `HKLM\System\CurrentControlSet\Services\kubelet`),
		`C:\k\kube-log-runner.exe -log-file=C:\var\log\kubelet\kubelet.log C:\k\kubelet.exe`, `--cert-dir=C:\var\lib\kubelet\pki`, "--windows-service", "containerd")
	m.holds("config.yaml", lab.Run(t, "cat", filepath.Join(m.drive, "var/lib/kubelet/config.yaml")),
		`clientCAFile: C:\etc\kubernetes\pki\ca.crt`, `staticPodPath: C:\etc\kubernetes\manifests`, "npipe:////./pipe/containerd-containerd")
	m.holds("the rule", lab.Run(t, "cat", filepath.Join(features, "refit-kubelet-10250")), "dir=in action=allow protocol=TCP localport=10250")
	m.refit(`check --cri-socket npipe:\\.\pipe\containerd-containerd`, 0, "kubelet runs", "containerd runs", "valid until", "containerd v2.3.3 answers")
	m.holds("refit status", lab.Run(t, "sh", "-c", "../../dist/refit status; true"), "Windows nodes: 1 joined, 0 Ready", "cni: no CNI")

	upgrade := "upgrade --kubeconfig Z:" + os.Getenv("KUBECONFIG")
	m.release("1.34.1", standin.Dies)
	m.refit(upgrade+" --kubernetes-version 1.34.1 --timeout 1h", 1, "kubelet 1.34.1 cannot run here", "rolled back, and kubelet v1.33.5 runs again")
	m.release("1.34.2", standin.Healthy)
	m.refit(upgrade+" --kubernetes-version 1.34.2", 0, "with kubelet v1.34.2")

	m.refit("reset --yes --remove-containerd", 0, "kubectl delete node win-1")
	if diff := cmp.Diff(before, m.state()); diff != "" {
		t.Errorf("after the reset:\n%s", diff)
	}
}

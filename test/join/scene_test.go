package join_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/internal/cli/nodecmd"
	"refit.dev/refit/internal/node"
	"refit.dev/refit/internal/node/discovery"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/test/lab/standin"
)

const containerdArchive = "containerd-2.3.3-windows-amd64.tar.gz"

type scene struct {
	*testing.T
	*machine
	front *front
	// name is the Node's; site is the folder that the download server serves.
	name, site, sources string
	port                int
	stdin               string
	// fuse counts down with each printed line and each change. At 0 the command is killed.
	fuse int
}

type killed struct{}

var portsTaken atomic.Int32

// unusedPort is below those that the system gives to connections, so it stays free until the join checks it.
func unusedPort(t *testing.T) int {
	const first, count = 20000, 10000
	for range count {
		port := first + int(portsTaken.Add(1))%count
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			must(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

func newScene(t *testing.T) *scene { return sceneAt(t, "127.0.0.1:0") }

func sceneAt(t *testing.T, address string) *scene {
	t.Parallel()
	// A socket's path has about 100 bytes, and t.TempDir holds the test's name.
	sockets, err := os.MkdirTemp("", "join")
	must(t, err)
	port, healthz := unusedPort(t), unusedPort(t)
	root, hostname := t.TempDir(), "WIN-"+rand.Text()[:10]
	layout := host.Layout{
		OS: "windows", Arch: "amd64", Root: root, Programs: filepath.Join(root, "k"), Temp: filepath.Join(root, "Temp"), RuntimeEndpoint: "unix://" + sockets + "/cri",
		ProgramFiles: filepath.Join(root, "Program Files"), ProgramData: filepath.Join(root, "ProgramData"),
	}
	must(t, os.Mkdir(layout.Temp, 0o755), os.Mkdir(layout.ProgramFiles, 0o755), os.Mkdir(layout.ProgramData, 0o755))
	s := &scene{T: t, name: strings.ToLower(hostname), site: t.TempDir(), port: port}
	s.machine = &machine{
		layout: layout, changed: s.tick,
		facts:    host.Facts{Hostname: hostname, Product: "Windows Server 2022", Server: true, Build: 20348, Elevated: true, FreeBytes: 100 << 30},
		features: map[string]host.FeatureState{}, services: map[string]host.Service{}, running: map[string]*process{},
		rules: map[string]int{}, access: map[string]string{}, networks: map[string]bool{},
		runtime: &standin.Runtime{Release: "v2.3.3", CNIBinDir: layout.Path("/opt/cni/bin"), CNIConfDir: layout.Path("/etc/cni/net.d")},
	}
	s.facts.Addresses = []netip.Addr{netip.MustParseAddr("192.0.2.7")}
	s.front = startFront(t, address, published{version: "1.34.3", signer: secret, kubeadm: "kind: ClusterConfiguration", kubelet: fmt.Sprintf(
		"{kind: KubeletConfiguration, port: %d, healthzPort: %d, singleProcessOOMKill: true, authentication: {x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}}}", port, healthz)})
	downloads := httptest.NewServer(http.FileServer(http.Dir(s.site)))
	s.sources = fmt.Sprintf(" --kubernetes-url %s --containerd-url %[1]s", downloads.URL)
	t.Cleanup(func() {
		s.fuse = 0
		must(t, s.StopService(context.Background(), "kubelet"), s.StopService(context.Background(), "containerd"), os.RemoveAll(sockets))
		downloads.Close()
	})
	s.release("1.34.3", standin.Healthy)
	s.releaseContainerd("bin/containerd.exe", "bin/ctr.exe")
	return s
}

func (s *scene) releaseFolder(version string) string {
	return filepath.Join(s.site, "v"+version, "bin/windows/amd64")
}

func (s *scene) release(version, behaviour string) {
	for _, name := range []string{"kubelet.exe", "kube-log-runner.exe", "kube-proxy.exe"} {
		must(s.T, standin.Publish(s.releaseFolder(version), name, standin.Stamp([]byte(name), version, behaviour)))
	}
}

func (s *scene) releaseContainerd(entries ...string) {
	content := map[string][]byte{}
	for _, name := range entries {
		content[name] = []byte(name)
	}
	archive, err := standin.Archive(content)
	must(s.T, err, standin.Publish(filepath.Join(s.site, "v2.3.3"), containerdArchive, archive))
}

// printed is what kubeadm token create --print-join-command prints.
func (s *scene) printed() string {
	return fmt.Sprintf("kubeadm join %s --token %s --discovery-token-ca-cert-hash %s ", s.front.Listener.Addr(), token, discovery.Pin(s.front.Certificate()))
}

func (s *scene) join() string { return "join " + s.printed() + "--discovery-timeout 0s" }

func (s *scene) tick() {
	if s.fuse--; s.fuse == 0 {
		panic(killed{})
	}
}

type ticking struct {
	*scene
	text strings.Builder
}

func (w *ticking) Write(text []byte) (int, error) {
	defer w.tick()
	return w.text.Write(text)
}

// try returns the code -1 if the command was killed.
func (s *scene) try(args ...string) (output string, code int) {
	out := &ticking{scene: s}
	defer func() {
		if cause := recover(); cause == (killed{}) {
			code = -1
		} else if cause != nil {
			panic(cause)
		}
		s.fuse = 0
		if journal, _ := os.ReadFile(s.layout.Journal()); strings.Contains(output+string(journal), secret) {
			s.Errorf("the token shows in:\n%s%s", output, journal)
		}
	}()
	if args[0] != "reset" {
		args = slices.Insert(args, 1, strings.Fields(s.sources+" --min-ready 0s")...)
	}
	cmd := nodecmd.Command(func() (host.Host, error) { return s.machine, nil })
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(s.stdin))
	cmd.SetOut(out)
	if err := cmd.ExecuteContext(s.Context()); err != nil {
		return out.text.String() + "Error: " + err.Error(), nodecmd.ExitCode(err)
	}
	return out.text.String(), 0
}

// run checks the exit code, and that each phrase is printed.
func (s *scene) run(line string, wantCode int, phrases ...string) string {
	s.Helper()
	output, code := s.try(strings.Fields(line)...)
	for _, phrase := range append(phrases, "") {
		if code != wantCode || !strings.Contains(output, phrase) {
			s.Fatalf("%s: exit code %d, want %d and %q:\n%s", line, code, wantCode, phrase, output)
		}
	}
	return output
}

// findings returns the worst level of each check.
func (s *scene) findings(args string) map[string]node.Level {
	s.Helper()
	output, code := s.try(strings.Fields("check -o json --discovery-timeout 0s " + args)...)
	var report node.Report
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&report); err != nil || report.Passed != (code == 0) {
		s.Fatalf("exit code %d, %v:\n%s", code, err, output)
	}
	levels := map[string]node.Level{}
	for _, finding := range report.Findings {
		if (finding.Remedy == "") != (finding.Level == node.OK) {
			s.Errorf("the remedy of %+v", finding)
		}
		if levels[finding.Check] == "" || levels[finding.Check] == node.OK || finding.Level == node.Failure {
			levels[finding.Check] = finding.Level
		}
	}
	return levels
}

// snapshot is all of the machine's state.
func (s *scene) snapshot() map[string]string {
	state := map[string]string{"host": fmt.Sprint(s.features, s.services, len(s.running), s.rules, s.networks)}
	must(s.T, filepath.WalkDir(s.layout.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			state[path], err = s.Access(path)
		} else if err == nil {
			content, _ := os.ReadFile(path) // A link to a folder has none.
			state[path] = string(content)
		}
		return err
	}))
	return state
}

func (s *scene) isAs(before map[string]string) {
	s.Helper()
	if diff := cmp.Diff(before, s.snapshot()); diff != "" {
		s.Fatalf("the machine has changed:\n%s", diff)
	}
}

// put writes a file on the system drive.
func (s *scene) put(path, content string) string {
	path = s.layout.Path(path)
	must(s.T, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (s *scene) holds(path string, phrases ...string) {
	s.Helper()
	content, err := os.ReadFile(s.layout.Path(path))
	must(s.T, err)
	for _, phrase := range phrases {
		if !strings.Contains(string(content), phrase) {
			s.Errorf("%s lacks %q:\n%s", path, phrase, content)
		}
	}
}

func (s *scene) node() *corev1.Node {
	s.Helper()
	found, err := api.CoreV1().Nodes().Get(s.Context(), s.name, metav1.GetOptions{})
	must(s.T, err)
	return found
}

func equal[T any](s *scene, what string, got, want T) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s:\n%s", what, diff)
	}
}

package join_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/test/lab/standin"
)

func TestJoinMakesANode(t *testing.T) {
	s := newScene(t)
	s.run(s.join()+" --node-ip 192.0.2.7 --node-labels pool=a,node.kubernetes.io/b=c --node-taints os=windows:NoSchedule --kubelet-arg=--v=2", 0,
		"Node "+s.name+" is joined, but not Ready", "cni: no CNI", "kubeProxy.windows.enable=true", "they are for Linux: singleProcessOOMKill")

	at := s.layout.Path
	equal(s, "the service", s.services["kubelet"], host.Service{Name: "kubelet", Description: "Kubernetes node agent", DependsOn: []string{"containerd"}, Command: []string{
		at("/k/kube-log-runner.exe"), "-log-file=" + at("/var/log/kubelet/kubelet.log"), "-log-file-size=10Mi", "-log-file-age=168h",
		at("/k/kubelet.exe"), "--config=" + at("/var/lib/kubelet/config.yaml"), "--root-dir=" + at("/var/lib/kubelet"), "--cert-dir=" + at("/var/lib/kubelet/pki"),
		"--bootstrap-kubeconfig=" + at("/etc/kubernetes/bootstrap-kubelet.conf"), "--kubeconfig=" + at("/etc/kubernetes/kubelet.conf"), "--windows-service",
		"--hostname-override=" + s.name, "--node-ip=192.0.2.7", "--node-labels=pool=a,node.kubernetes.io/b=c", "--register-with-taints=os=windows:NoSchedule", "--v=2",
	}})
	equal(s, "rules", s.rules, map[string]int{fmt.Sprint("refit-kubelet-", s.port): s.port})
	equal(s, "features", s.features, map[string]host.FeatureState{"Containers": host.Enabled})
	for _, folder := range []string{"/k", "/etc/kubernetes", "/etc/kubernetes/pki", "/var/lib/kubelet/pki", "/opt/cni/bin"} {
		equal(s, "access to "+folder, s.access[at(folder)], host.Private)
	}
	s.holds("/var/lib/kubelet/instance-config.yaml", s.layout.RuntimeEndpoint)
	s.holds("/Program Files/containerd/config.toml", at("/opt/cni/bin"), at("/etc/cni/net.d"))
	equal(s, "annotations", s.node().Annotations["kubeadm.alpha.kubernetes.io/cri-socket"], "")
	for path, content := range s.snapshot() {
		if strings.Contains(content, secret) {
			t.Errorf("%s holds the token", path)
		}
	}
}

func TestJoiningAgainChangesNothing(t *testing.T) {
	s := newScene(t)
	line := s.join() + " --kubelet-patch " + s.put("/patch.yaml", "maxPods: 7\nevictionHard: {memory.available: <5%}")
	s.run(line, 0)
	s.front.change(func(p *published) { p.signer, p.revoked = "", true })
	before := s.snapshot()
	s.run(line, 0, "already join", "joined, but not Ready")
	s.run(line+" --node-labels a=b", 1, "with other flags", "refit node reset")
	s.run("join 127.0.0.1:1 --token "+token+" --discovery-token-ca-cert-hash sha256:"+strings.Repeat("0", 64), 1, "belongs to another cluster")
	s.isAs(before)
}

func TestKubeadmsLineIsTakenInEveryForm(t *testing.T) {
	s := newScene(t)
	line := s.printed()
	for _, args := range [][]string{
		strings.Fields(line), strings.Fields(line)[2:], {line + "\r\n"}, {strings.Replace(line, " --discovery", " \\\n\t--discovery", 1)},
	} {
		if output, code := s.try(append([]string{"join", "--dry-run"}, args...)...); code != 0 {
			t.Errorf("%q: %s", args, output)
		}
	}
}

func TestDryRunPrintsTheStepsOfTheJoin(t *testing.T) {
	s := newScene(t)
	before := s.snapshot()
	steps := func(output, outcome string) (titles []string) {
		for line := range strings.Lines(output) {
			if title, found := strings.CutPrefix(line, outcome); found {
				titles = append(titles, title)
			}
		}
		return titles
	}
	planned := steps(s.run(s.join()+" --dry-run", 0, "would   register the service kubelet", "Nothing was changed"), "would ")
	s.isAs(before)
	equal(s, "steps", steps(s.run(s.join(), 0), "doing "), planned)
}

func TestJoinResumesAfterTheReboot(t *testing.T) {
	s := newScene(t)
	s.needsReboot = true
	line := s.join() + " --hyper-v"
	s.run(line, 3, "Restart-Computer")
	s.run(line, 3, "Restart-Computer")
	equal(s, "features", s.features, map[string]host.FeatureState{"Containers": host.Pending, "Microsoft-Hyper-V": host.Pending})
	s.features["Containers"], s.features["Microsoft-Hyper-V"] = host.Enabled, host.Enabled
	s.run(line, 3, "Restart-Computer")
	equal(s, "services before the reboot", len(s.services), 0)
	s.facts.RebootPending = false
	s.run(line, 0, "already enable the Windows features")
}

func TestJoinFromAnOfflineFolderAndADiscoveryFile(t *testing.T) {
	s := newScene(t)
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(s.releaseFolder("1.34.3"))), os.CopyFS(folder, os.DirFS(filepath.Join(s.site, "v2.3.3"))), os.RemoveAll(s.site))
	// As Windows PowerShell's > saves them.
	saved := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		must(t, err)
		return encoded
	}
	sum, err := os.ReadFile(filepath.Join(folder, "kubelet.exe.sha256"))
	must(t, err, os.WriteFile(filepath.Join(folder, "kubelet.exe.sha256"), []byte(saved("\nHash : "+strings.ToUpper(string(sum))+"\n")), 0o644))
	s.put("/my/ca.pem", string(s.front.ca))
	anonymous := fmt.Sprintf("apiVersion: v1\nkind: Config\nclusters:\n- {name: c, cluster: {server: %q, certificate-authority: ca.pem}}\n", s.front.URL)
	line := "join --offline " + folder + " --discovery-file " + s.put("/my/discovery.yaml", saved(anonymous))
	s.run(line, 1, "holds no user")
	s.run("join --discovery-file "+s.put("/my/tabs.yaml", "users:\n\t- token: "+token), 1, "is not a kubeconfig: yaml: line 2")
	s.run("join --discovery-file "+s.put("/my/kindless.yaml", "{kind: Secret, apiVersion: v1, token: "+token+"}"), 1, "kind: Config")
	s.run(line+" --dry-run --token "+token, 0)
	s.put("/my/discovery.yaml", saved(anonymous+"users: [{name: u, user: {token: "+token+"}}]\ncontexts: [{name: x, context: {cluster: c, user: u}}]\ncurrent-context: x\n"))
	s.run(line+" --kubelet-patch "+s.put("/my/patch.yaml", saved("# fewer\n---\nmaxPods: 7\n---\n---\npodLogsDir: /logs\n")), 0, "is joined")
	s.holds("/var/lib/kubelet/config.yaml", "maxPods: 7", s.layout.Path("/logs"))
}

func TestJoinOverIPv6(t *testing.T) {
	s := sceneAt(t, "[::1]:0")
	s.run(s.join(), 0, "is joined")
}

func TestOlderClustersGetTheSocketAnnotation(t *testing.T) {
	for name, edit := range map[string]func(*published){
		"before 1.34":  func(p *published) { p.version = "1.33.9" },
		"the gate off": func(p *published) { p.kubeadm = "featureGates: {NodeLocalCRISocket: false}" },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.release("1.33.9", standin.Healthy)
			s.front.change(edit)
			s.run(s.join(), 0)
			equal(s, "annotation", s.node().Annotations["kubeadm.alpha.kubernetes.io/cri-socket"], s.layout.RuntimeEndpoint)
		})
	}
}

func TestAWorkingContainerdIsKept(t *testing.T) {
	s := newScene(t)
	s.features["Containers"], s.services["containerd"] = host.Enabled, host.Service{Name: "containerd"}
	s.runtime.Release, s.runtime.CNIConfDir = "1.7.1", `C:\Program Files\containerd\cni\conf`
	must(t, s.StartService("containerd"), os.RemoveAll(filepath.Join(s.site, "v2.3.3")))
	before := s.snapshot()
	s.run(s.join(), 0, "lacks the RuntimeConfig call", "CNIs install into")
	equal(s, "dependencies", s.services["kubelet"].DependsOn, []string{"containerd"})
	s.run("reset --yes --remove-containerd", 0)
	s.isAs(before)
	pods, images := s.runtime.Holds()
	equal(s, "pods and images", []int{pods, images}, []int{0, 1})
}

func TestAServiceThatDiesFailsTheJoinWithItsLog(t *testing.T) {
	s := newScene(t)
	s.release("1.34.2", standin.Dies)
	// The test would time out before the command does.
	output := s.run(s.join()+" --kubernetes-version v1.34.2 --timeout 100h", 1, "the service kubelet stopped", "kubelet.log ends:", "[token]", "kubelet 1.34.2 cannot run here")
	if strings.Count(output, "an early line") > 15 {
		t.Error(output)
	}
	s.run(s.join()+" --node-name other", 1, "began to join as "+s.name)
	s.run(s.join(), 0, "already install containerd", "with kubelet v1.34.3")
	equal(s, "the bootstrap file exists", files.Exists(s.layout.Path("/etc/kubernetes/bootstrap-kubelet.conf")), false)
}

// eachKill runs a scenario for every point at which its command can be killed: after each line and each change.
// The scenario reports whether the command was killed.
func eachKill(t *testing.T, atLeast, atMost int, scenario func(s *scene, fuse int) bool) {
	t.Parallel()
	for fuse := 1; fuse <= atMost; fuse++ {
		t.Run(fmt.Sprint(fuse), func(t *testing.T) {
			if killed := scenario(newScene(t), fuse); killed && fuse == atMost || !killed && fuse <= atLeast {
				t.Errorf("killed is %t: the command no longer has %d to %d points", killed, atLeast, atMost)
			}
		})
	}
}

func (s *scene) kill(fuse int, line string) bool {
	s.fuse = fuse
	_, code := s.try(strings.Fields(line)...)
	return code == -1
}

// inhabit adds what a reset must leave, also inside the kubelet's folders.
func (s *scene) inhabit() map[string]string {
	s.put("/k/notes.txt", "mine")
	s.put("/var/lib/kubelet/earlier/file", "mine")
	s.put("/etc/hosts", "mine")
	s.rules["mine"], s.services["mine"], s.networks["nat"] = 80, host.Service{Name: "mine"}, true
	return s.snapshot()
}

func TestAKilledJoinIsFinishedAndThenUndone(t *testing.T) {
	eachKill(t, 35, 45, func(s *scene, fuse int) bool {
		before := s.inhabit()
		killed := s.kill(fuse, s.join())
		s.run(s.join(), 0, "is joined")
		s.run("check", 0, "kubelet runs", "containerd runs")
		equal(s, "the rule's port", s.rules[fmt.Sprint("refit-kubelet-", s.port)], s.port)
		s.run("reset --yes --remove-containerd", 0)
		s.isAs(before)
		return killed
	})
}

func TestAKilledJoinIsUndone(t *testing.T) {
	eachKill(t, 35, 45, func(s *scene, fuse int) bool {
		before := s.inhabit()
		killed := s.kill(fuse, s.join())
		s.run("reset --yes --remove-containerd", 0)
		s.isAs(before)
		return killed
	})
}

package join_test

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"refit.dev/refit/internal/node"
	"refit.dev/refit/internal/node/discovery"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/test/lab/standin"
)

func (s *scene) otherNode(ready corev1.ConditionStatus) {
	_, err := api.CoreV1().Nodes().Create(s.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: s.name}, Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}},
	}, metav1.CreateOptions{})
	must(s.T, err)
}

func TestRefusalsComeBeforeAnyChange(t *testing.T) {
	const newToken = "kubeadm token create --print-join-command"
	publish := func(edit func(*published)) func(*scene) { return func(s *scene) { s.front.change(edit) } }
	for name, c := range map[string]struct {
		arrange func(*scene)
		// line replaces the usual one, and flags are added.
		line  func(*scene) string
		flags string
		// check is the one that fails, if `check` can tell.
		check   string
		phrases []string
	}{
		"a wrong pin": {check: "pin", phrases: []string{"matches no --discovery-token-ca-cert-hash", newToken}, line: func(s *scene) string {
			return strings.Replace(s.join(), discovery.Pin(s.front.Certificate()), "sha256:"+strings.Repeat("0", 64), 1)
		}},
		"a server that only shows the pinned CA": {check: "pin", phrases: []string{"unknown authority"}, line: func(s *scene) string {
			other, _, err := cert.GenerateSelfSignedCertKey("other", nil, nil)
			must(s.T, err)
			parsed, err := cert.ParseCertsPEM(other)
			must(s.T, err)
			s.front.change(func(p *published) { p.ca = append(other, p.ca...) })
			return strings.Replace(s.join(), discovery.Pin(s.front.Certificate()), discovery.Pin(parsed[0]), 1)
		}},
		"no pin":                  {phrases: []string{"can pose as the cluster"}, line: func(s *scene) string { return strings.Split(s.join(), "--discovery")[0] }},
		"a bad signature":         {arrange: publish(func(p *published) { p.signer = "another0123456789" }), check: "token", phrases: []string{"signature", newToken}},
		"an expired token":        {arrange: publish(func(p *published) { p.signer = "" }), check: "token", phrases: []string{"expired", newToken}},
		"a token that just ended": {arrange: publish(func(p *published) { p.revoked = true }), check: "token", phrases: []string{"expired", newToken}},
		"a mistyped token":        {flags: "--token " + token + "x", phrases: []string{"--token must be"}},
		"a token out of place":    {flags: token, phrases: []string{"one HOST:PORT"}},
		"a server that is down":   {arrange: func(s *scene) { s.front.Close() }, check: "cluster", phrases: []string{"reaches the API server"}},
		"a wrong clock":           {arrange: publish(func(p *published) { p.behind = time.Hour }), check: "clock", phrases: []string{"w32tm"}},
		"a name in use":           {arrange: func(s *scene) { s.otherNode(corev1.ConditionTrue) }, check: "name", phrases: []string{"another --node-name"}},
		"a host name with _":      {arrange: func(s *scene) { s.facts.Hostname = "WIN_1" }, check: "name", phrases: []string{"--node-name"}},
		"a newer kubelet":         {flags: "--kubernetes-version 1.35.0", check: "versions", phrases: []string{"newer", "--kubernetes-version 1.34.3"}},
		"a far older kubelet":     {flags: "--kubernetes-version 1.30.9", check: "versions", phrases: []string{"more than 3 minor", "--kubernetes-version 1.34.3"}},
		"a missing release":       {flags: "--kubernetes-version 1.31.0", phrases: []string{"404", "--offline"}},
		"a kubelet of another version": {phrases: []string{"Kubernetes v1.36.0", "--kubernetes-version"}, arrange: func(s *scene) {
			must(s.T, standin.Publish(s.releaseFolder("1.34.3"), "kubelet.exe", standin.Stamp(nil, "1.36.0", standin.Healthy)))
		}},
		"a wrong checksum": {phrases: []string{"has the SHA-256", "fetch both again"}, arrange: func(s *scene) {
			must(s.T, os.WriteFile(filepath.Join(s.releaseFolder("1.34.3"), "kube-proxy.exe"), []byte("cut short"), 0o644))
		}},
		"a wrong checksum of containerd": {phrases: []string{"has the SHA-256"}, arrange: func(s *scene) {
			must(s.T, os.WriteFile(filepath.Join(s.site, "v2.3.3", containerdArchive), nil, 0o644))
		}},
		"an entry that escapes":     {arrange: func(s *scene) { s.releaseContainerd("bin/containerd.exe", "bin/../../../../x") }, phrases: []string{"escapes", "as containerd publishes"}},
		"an archive without it":     {arrange: func(s *scene) { s.releaseContainerd("bin/ctr.exe") }, phrases: []string{"no bin/containerd.exe"}},
		"no elevation":              {arrange: func(s *scene) { s.facts.Elevated = false }, check: "elevation", phrases: []string{"Run as administrator"}},
		"a desktop named as server": {arrange: func(s *scene) { s.facts.Server = false }, check: "os", phrases: []string{"2019, 2022 or 2025"}},
		"Server 2016":               {arrange: func(s *scene) { s.facts.Build = 14393 }, check: "os"},
		"a full disk":               {arrange: func(s *scene) { s.facts.FreeBytes = 1 << 30 }, check: "disk"},
		"another's address":         {flags: "--node-ip 192.0.2.8", check: "address", phrases: []string{"192.0.2.7"}},
		"a port in use": {check: "ports", arrange: func(s *scene) {
			listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", s.port))
			must(s.T, err)
			s.Cleanup(func() { _ = listener.Close() })
		}},
		"a kubelet.conf of kubeadm's": {arrange: func(s *scene) { s.put("/etc/kubernetes/kubelet.conf", "") }, check: "files", phrases: []string{"kubeadm reset"}},
		"another's kubelet service":   {arrange: func(s *scene) { s.services["kubelet"] = host.Service{} }, check: "files", phrases: []string{"stopped service kubelet"}},
		"a stopped containerd":        {arrange: func(s *scene) { s.services["containerd"] = host.Service{} }, check: "runtime", phrases: []string{"Start containerd"}},
		"another command":             {arrange: func(s *scene) { s.locked.Lock() }, phrases: []string{"locked"}},
		"a later release's journal":   {arrange: func(s *scene) { s.put("/Program Files/refit/node-journal.json", `{"format":2}`) }, phrases: []string{"newer refit"}},
		"a runtime behind a port":     {flags: "--cri-socket tcp://127.0.0.1:1", phrases: []string{"only npipe"}},
		"an old containerd":           {flags: "--containerd-version 1.7.1", phrases: []string{"2.3.3 or later"}},
		"a label for administrators":  {flags: "--node-labels node-role.kubernetes.io/worker=", phrases: []string{"kubectl label"}},
		"a taint without effect":      {flags: "--node-taints os=windows", phrases: []string{"NoSchedule"}},
		"a flag that Refit sets":      {flags: "--kubelet-arg=--cert-dir=x", phrases: []string{"sets --cert-dir itself"}},
		"a patch for Linux": {phrases: []string{"userNamespaces stops a Windows kubelet"}, line: func(s *scene) string {
			return s.join() + " --kubelet-patch " + s.put("/patch.yaml", "userNamespaces: {}")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			line := s.join()
			if c.line != nil {
				line = c.line(s)
			}
			if c.arrange != nil {
				c.arrange(s)
			}
			line += " " + c.flags
			before := s.snapshot()
			s.run(line, 1, c.phrases...)
			if c.check != "" {
				equal(s, c.check, s.findings(strings.TrimPrefix(line, "join"))[c.check], node.Failure)
			}
			s.isAs(before)
		})
	}
}

func TestCheckBeforeAJoin(t *testing.T) {
	s := newScene(t)
	s.facts.Product = "Ein Name ohne Bedeutung"
	before := s.snapshot()
	want := map[string]node.Level{"features": node.Warning}
	for _, name := range strings.Fields("elevation os reboot disk runtime cni address files pin token cluster versions proxy clock name ports") {
		want[name] = node.OK
	}
	equal(s, "findings", s.findings(s.printed()), want)

	s.facts.RebootPending, s.facts.FreeBytes, s.facts.Build = true, 10<<30, 25398
	s.facts.Addresses = append(s.facts.Addresses, netip.MustParseAddr("198.51.100.7"))
	s.front.change(func(p *published) { p.behind = -2 * time.Minute })
	s.otherNode(corev1.ConditionUnknown)
	for _, name := range strings.Fields("reboot disk os address clock name pin") {
		want[name] = node.Warning
	}
	unpinned := strings.Split(s.printed(), "--discovery")[0] + "--discovery-token-unsafe-skip-ca-verification"
	equal(s, "findings", s.findings(unpinned), want)
	s.run("check "+unpinned, 0, "warning  address", "Give --node-ip")
	s.isAs(before)
	s.run("join "+unpinned, 0, "takes over the Node", "is joined")
}

func TestCheckAfterAJoin(t *testing.T) {
	s := newScene(t)
	s.run(s.join(), 0)
	s.put("/etc/cni/net.d/10-calico.conf", "\ufeff"+`{"name": "Calico"}`)
	levels := func(names ...string) (found []node.Level) {
		all := s.findings("")
		for _, name := range names {
			found = append(found, all[name])
		}
		return found
	}
	equal(s, "at first", levels("services", "certificate", "versions", "node"), []node.Level{node.OK, node.OK, node.OK, node.Warning})
	s.run("check", 0, "HNS network Calico, which does not exist", "delete the CNI's pod")
	s.networks["Calico"] = true
	equal(s, "with the network", levels("network"), []node.Level{node.OK})

	for days, want := range map[int]node.Level{10: node.Warning, -1: node.Failure} {
		pair, err := issue(time.Now().AddDate(0, 0, days))(t.Context(), nil, "")
		must(t, err)
		s.put("/var/lib/kubelet/pki/kubelet-client-current.pem", string(pair))
		equal(s, fmt.Sprint(days, " days left"), levels("certificate"), []node.Level{want})
	}
	must(t, s.StopService(t.Context(), "kubelet"), api.CoreV1().Nodes().Delete(t.Context(), s.name, metav1.DeleteOptions{}))
	s.run("check", 1, "kubelet is stopped", "Server closed", "Start-Service kubelet", "registers it again")
	s.put("/var/log/kubelet/kubelet.log", "an earlier run logged "+token)
	s.run("check", 1, "an earlier run logged [token]")
	must(t, s.DeleteService("kubelet"))
	s.run("check", 1, "there is no service kubelet")
}

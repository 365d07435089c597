package join_test

import (
	"os"
	"testing"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/host"
)

func TestResetAsksAndKeepsTheRuntime(t *testing.T) {
	s := newScene(t)
	untouched := s.inhabit()
	s.run("reset", 0, "nothing to undo")
	s.run(s.join(), 0)
	joined := s.snapshot()
	s.run("reset", 1, "[y/N]", "--yes")
	s.run("reset --dry-run", 0, "would   remove the service kubelet")
	s.isAs(joined)

	s.stdin, s.networks["Calico"] = "Y\r\n", true
	s.run("reset", 0, "kubectl delete node "+s.name, "--remove-containerd")
	pods, images := s.runtime.Holds()
	equal(s, "pods and images", []int{pods, images}, []int{0, 1})
	state, err := s.Service("containerd")
	must(t, err)
	equal(s, "containerd", state, host.Running)
	equal(s, "the keys' folder exists", files.Exists(s.layout.Path("/etc/kubernetes")), false)
	equal(s, "networks", len(s.networks), 2)

	s.run(s.join(), 0, "already install containerd", "is joined")
	s.run("reset", 0)
	s.run("reset --remove-containerd --remove-network Calico", 0)
	_, images = s.runtime.Holds()
	equal(s, "images", images, 0)
	s.isAs(untouched)
}

func TestResetFollowsNoLinkAndKeepsWhatOthersAdded(t *testing.T) {
	s := newScene(t)
	s.put("/data/volume/file", "a volume's")
	s.run(s.join(), 0)
	s.put("/var/lib/kubelet/pods/1/volumes/empty-dir/file", "the kubelet's")
	must(t, os.Symlink(s.layout.Path("/data/volume"), s.layout.Path("/var/lib/kubelet/pods/1/volumes/csi")),
		os.Symlink(s.layout.Path("/data/volume"), s.layout.Path("/var/lib/kubelet/link")))
	s.put("/etc/kubernetes/manifests/mine.yaml", "a static pod")
	s.put("/etc/cni/net.d/10-calico.conf", "the CNI's")
	s.run("reset --yes --remove-containerd", 0, "holds mine.yaml, which Refit did not make")
	s.holds("/data/volume/file", "a volume's")
	s.holds("/etc/kubernetes/manifests/mine.yaml", "a static pod")
	s.holds("/etc/cni/net.d/10-calico.conf", "the CNI's")
	for _, path := range []string{s.layout.Path("/var"), s.layout.Journal()} {
		equal(s, path+" exists", files.Exists(path), false)
	}
}

func TestAKilledResetIsFinished(t *testing.T) {
	eachKill(t, 50, 70, func(s *scene, fuse int) bool {
		before := s.inhabit()
		s.run(s.join(), 0)
		killed := s.kill(fuse, "reset --yes --remove-containerd")
		s.run("reset --yes --remove-containerd", 0)
		s.isAs(before)
		return killed
	})
}

package join_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/lab/standin"
)

// joinOlder joins at 1.33.5, and then lets the control plane go on to 1.34.3 with a new setting.
func (s *scene) joinOlder() (upgrade string) {
	s.release("1.33.5", standin.Healthy)
	s.run(s.join()+" --kubernetes-version 1.33.5 --node-labels a=b --kubelet-patch "+s.put("/patch.yaml", "maxPods: 7"), 0)
	s.front.change(func(p *published) {
		p.revoked, p.kubelet = true, strings.Replace(p.kubelet, "{", "{ofALaterVersion: 10000000, ", 1)
	})
	return "upgrade --kubeconfig " + cluster.Kubeconfig()
}

func (s *scene) runsAt(version string) {
	s.Helper()
	equal(s, "the Node's version", s.node().Status.NodeInfo.KubeletVersion, "v"+version)
	s.holds("/k/kube-proxy.exe", version)
	s.run("check", 0, "kubelet runs", "kubelet v"+version)
	backups, err := filepath.Glob(s.layout.Path("/k/*.previous"))
	must(s.T, err)
	equal(s, "backups", backups, nil)
	equal(s, "the log rotates", slices.Contains(s.services["kubelet"].Command, "-log-file-size=10Mi"), version >= "1.34")
}

// pod has a controller, so that a drain evicts it.
func (s *scene) pod() *corev1.Pod {
	namespace := sandboxtest.Namespace(s.T, cluster.Config())
	owner, err := api.CoreV1().ConfigMaps(namespace).Create(s.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "owner"}}, metav1.CreateOptions{})
	must(s.T, err)
	pod, err := api.CoreV1().Pods(namespace).Create(s.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}},
		Spec:       corev1.PodSpec{NodeName: s.name, TerminationGracePeriodSeconds: ptr.To[int64](0), Containers: []corev1.Container{{Name: "app", Image: "lab.test/app:1"}}},
	}, metav1.CreateOptions{})
	must(s.T, err)
	return pod
}

func TestUpgradeDrainsAndKeepsTheNodesSettings(t *testing.T) {
	s := newScene(t)
	s.run("upgrade", 1, "run refit node join")
	upgrade := s.joinOlder()
	before := s.snapshot()
	s.run("upgrade", 1, "not cordoned", "kubectl drain "+s.name)
	pod := s.pod()
	s.run("upgrade", 1, "it runs "+pod.Namespace+"/web")
	s.run(upgrade+" --dry-run", 0, "would   drain")
	s.run(upgrade+" --kubernetes-version 1.32.0", 1, "a release of 1.33 or 1.34")
	s.front.change(func(p *published) { p.version = "1.35.0" })
	s.run(upgrade, 1, "not a step of one minor version")
	s.front.change(func(p *published) { p.version = "1.33.5" })
	s.run(upgrade+" --kubernetes-version 1.34.3", 1, "upgrade the control plane first")
	s.isAs(before)

	s.front.change(func(p *published) { p.version = "1.34.3" })
	s.run(upgrade, 0, "with kubelet v1.34.3")
	s.runsAt("1.34.3")
	s.holds("/var/lib/kubelet/config.yaml", "maxPods: 7", "ofALaterVersion: 10000000\n")
	_, err := api.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})
	equal(s, "evicted, cordoned, labelled", []bool{apierrors.IsNotFound(err), s.node().Spec.Unschedulable, slices.Contains(s.services["kubelet"].Command, "--node-labels=a=b")},
		[]bool{true, false, true})
	s.run("upgrade", 0, "already run kubelet v1.34.3")

	must(t, cluster.Kubectl(t.Context(), "cordon", s.name).Run())
	s.run("upgrade --kubelet-patch "+s.put("/patch.yaml", "maxPods: 8"), 0, "already fetch")
	s.holds("/var/lib/kubelet/config.yaml", "maxPods: 8")
	equal(s, "the user's cordon stays", s.node().Spec.Unschedulable, true)
}

func TestUpgradeRollsBack(t *testing.T) {
	for behaviour, c := range map[string][2]string{
		standin.Dies: {"100h", "cannot run here"}, standin.Sick: {"3s", "it added nothing to"}, standin.Falters: {"100h --min-ready 3s", "the service kubelet stopped"},
	} {
		t.Run(behaviour, func(t *testing.T) {
			s := newScene(t)
			upgrade := s.joinOlder()
			s.release("1.34.3", behaviour)
			before := s.snapshot()
			s.run(upgrade+" --timeout "+c[0], 1, c[1], "rolled back, and kubelet v1.33.5 runs again")
			s.runsAt("1.33.5")
			equal(s, "cordoned", s.node().Spec.Unschedulable, false)
			log := s.layout.Path("/var/log/kubelet/kubelet.log")
			before[log] = s.snapshot()[log]
			s.isAs(before)
		})
	}
}

func TestAKilledUpgradeIsFinished(t *testing.T) {
	eachKill(t, 12, 20, func(s *scene, fuse int) bool {
		upgrade := s.joinOlder()
		killed := s.kill(fuse, upgrade)
		s.run(upgrade, 0)
		s.runsAt("1.34.3")
		equal(s, fmt.Sprint("cordoned after ", fuse), s.node().Spec.Unschedulable, false)
		return killed
	})
}

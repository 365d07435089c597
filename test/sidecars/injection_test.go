package sidecars

import (
	"fmt"
	"path/filepath"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/test/suite"
)

func example(name string) string { return filepath.Join("..", "..", "examples", "sidecars", name) }

func (s *scene) awaitPods(count int) (pods []corev1.Pod) {
	s.Helper()
	s.Eventually(func() error {
		pods = s.pods()
		return suite.Differs("pods", count, len(pods))
	})
	return pods
}

func TestASetAndADeploymentAppliedTogetherAlwaysInject(t *testing.T) {
	const times = 50
	s := parallel(t)
	cluster.Kubelets().Pause(s.name)
	for i := range times {
		name := fmt.Sprint("NAME-", i)
		set := s.json(kindSet + `, metadata: {name: ` + name + `}, spec: {selector: {matchLabels: {scene: ` + name + `}}, ` + side("1") + `}`)
		deployment := s.json(`apiVersion: apps/v1, kind: Deployment, metadata: {name: ` + name + `}, spec: {selector: {matchLabels: {scene: ` + name + `}},
			template: {metadata: {labels: {scene: ` + name + `}}, spec: {nodeName: node-1, containers: [` + app + `]}}}`)
		s.kubectl(string(set)+"\n"+string(deployment), "apply", "--validate=false", "--filename", "-")
	}
	for _, pod := range s.awaitPods(times) {
		suite.Same(s, "containers of "+pod.Name, "side app", namesOf(pod.Spec.Containers))
	}
}

func TestTheExampleShipsLogs(t *testing.T) {
	s := alone(t) // Its selector overlaps those of all other tests.
	s.kubectl("", "apply", "--warnings-as-errors", "--filename", example("sidecarset.yaml"))
	for _, pod := range s.awaitPods(2) {
		shipper := record.Container(&pod, "shipper")
		suite.Same(s, "env", []corev1.EnvVar{{Name: "IS_INJECTED", Value: "true"}, {Name: "LOG_LEVEL", Value: "info"}}, shipper.Env)
		suite.Same(s, "the first mount and the request", []string{"/var/log/nginx", "30m"}, []string{shipper.VolumeMounts[0].MountPath, shipper.Resources.Requests.Cpu().String()})
	}
	s.kubectl("", "delete", "--filename", example("sidecarset.yaml"))
}

func TestAPodInABrandNewNamespaceGetsItsSidecar(t *testing.T) {
	s := parallel(t)
	s.createSet(`namespaceSelector: {matchLabels: {team: NAME}}, ` + side("1"))
	inner := &scene{suite.Test{TB: t}, s.name + "-new"}
	namespace := inner.create("apiVersion: v1, kind: Namespace", `metadata: {labels: {team: `+s.name+`}}`)
	s.Must(client.IgnoreAlreadyExists(api.Create(s.Context(), inner.object("apiVersion: v1, kind: ServiceAccount", `metadata: {name: default}`))))
	inner.create(kindPod, `metadata: {name: p0, labels: {scene: `+s.name+`}}, spec: {containers: [`+app+`]}`)
	suite.Same(s, "containers", "side app", namesOf(inner.pod("p0").Spec.Containers))
	suite.Same(s, "containers in another namespace", "app", namesOf(s.createPod("p0").Spec.Containers))

	s.counts(1, 1, 1)
	s.Must(s.tryPatch(namespace, `metadata: {labels: {team: other}}`))
	s.counts(0, 0, 0)
}

func TestAWindowsPodIsToldWhichSetAndFieldItCannotTake(t *testing.T) {
	s := parallel(t)
	s.createSet(`containers: [{name: side, image: i, securityContext: {runAsUser: 1000}}]`)
	err := api.Create(s.Context(), s.object(kindPod, `metadata: {labels: {scene: NAME}}, spec: {os: {name: windows}, containers: [`+app+`]}`))
	s.Must(suite.Lacks(fmt.Sprint(err), "SidecarSet "+s.name+": spec.containers[0].securityContext.runAsUser"))
	s.patchSet(`injectionStrategy: {paused: true}`)
	s.Eventually(func() error {
		return api.Create(s.Context(), s.object(kindPod, `metadata: {labels: {scene: NAME}}, spec: {os: {name: windows}, containers: [`+app+`]}`))
	})
}

// injects waits until new pods get an image, and returns the revision that they name.
func (s *scene) injects(image string) (revision string) {
	s.Helper()
	s.Eventually(func() error {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "probe", Labels: map[string]string{"scene": s.name}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		}
		if err := api.Create(s.Context(), pod, client.DryRunAll); err != nil {
			return err
		}
		entries, _ := record.Entries(pod, record.HashAnnotation)
		revision = entries[s.name].Revision
		return suite.Differs("the image", image, pod.Spec.Containers[0].Image)
	})
	return revision
}

func TestRevisionsAreNumberedPinnedAndPruned(t *testing.T) {
	s := parallel(t)
	s.createSet(`customVersion: v1, revisionHistoryLimit: 2, updateStrategy: {type: NotUpdate}, ` + side("1"))
	version := func(tag string) string {
		s.patchSet(`customVersion: v` + tag + `, ` + side(tag))
		injected := s.injects("lab.test/side:" + tag)
		s.await(func(status *pub.SidecarSetStatus) error {
			return suite.Differs("the latest revision", injected, status.LatestRevision)
		})
		return injected
	}
	kept := func(want map[string]int64) {
		s.Helper()
		s.Eventually(func() error { return suite.Differs("revisions", want, s.revisions()) })
	}
	first, second := version("1"), version("2")
	s.createPod("user")
	s.counts(1, 1, 1)
	version("1")
	kept(map[string]int64{second: 2, first: 3})

	s.patchSet(`customVersion: v3, injectionStrategy: {revision: {customVersion: v1}}, ` + side("3"))
	s.waitsFor("NotUpdate")
	suite.Same(s, "the pinned revision", first, s.injects("lab.test/side:1"))
	third := s.set().Status.LatestRevision
	kept(map[string]int64{second: 2, first: 3, third: 4})
	s.Must(api.Delete(s.Context(), s.pod("user"), client.GracePeriodSeconds(0)))
	s.counts(0, 0, 0)
	kept(map[string]int64{first: 3, third: 4})

	s.Must(api.Delete(s.Context(), &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: first}}))
	s.Eventually(func() error {
		err := api.Create(s.Context(), s.object(kindPod, `metadata: {labels: {scene: NAME}}, spec: {containers: [`+app+`]}`), client.DryRunAll)
		return suite.Lacks(fmt.Sprint(err), "SidecarSet "+s.name, "no such revision")
	})
}

func TestARevisionNameThatIsTakenRaisesTheCollisionCount(t *testing.T) {
	s := parallel(t)
	s.start(0, side("1"))
	name := s.set().Status.LatestRevision
	s.Must(api.Delete(s.Context(), s.set()))
	s.Must(client.IgnoreNotFound(api.Delete(s.Context(), &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: name}})))
	s.Eventually(func() error {
		return api.Create(s.Context(), s.object("apiVersion: apps/v1, kind: ControllerRevision", `metadata: {namespace: kruise-system, name: `+name+`}, data: {}`))
	})
	s.start(0, side("1"))
	status := s.set().Status
	suite.Same(s, "collisions", 1, *status.CollisionCount)
	suite.Same(s, "revisions", map[string]int64{status.LatestRevision: 1}, s.revisions())
}

package restart

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/test/suite"
)

// cloneSet returns the set and its one pod, whose container app reads a label and an annotation.
func (s *scene) cloneSet() (*v1beta1.CloneSet, *corev1.Pod) {
	s.Helper()
	set := &v1beta1.CloneSet{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"}}
	s.Must(yaml.UnmarshalStrict([]byte(`
selector: {matchLabels: {app: web}}
updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible}}
template:
  metadata: {labels: {app: web, mode: x}}
  spec:
    nodeName: `+s.namespace+`
    containers:
    - name: app
      image: nginx:1.25
      env:
      - {name: B, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['note']"}}}
      - {name: A, valueFrom: {fieldRef: {fieldPath: "metadata.labels['mode']"}}}
    - {name: db, image: "lab.test/app:1"}`), &set.Spec))
	s.Must(api.Create(s.Context(), set))
	await(s, set, "a ready pod", func() bool { return set.Status.ReadyReplicas == 1 })
	var pods corev1.PodList
	s.Must(api.List(s.Context(), &pods, client.InNamespace(s.namespace)))
	return set, &pods.Items[0]
}

func (s *scene) merge(object client.Object, patch string) {
	s.Helper()
	s.Must(api.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (s *scene) rolledOut(set *v1beta1.CloneSet) {
	s.Helper()
	await(s, set, "the update", func() bool {
		return set.Status.ObservedGeneration == set.Generation && set.Status.UpdatedReadyReplicas == 1 && set.Status.CurrentRevision == set.Status.UpdateRevision
	})
}

func (s *scene) reports(pod *corev1.Pod, appEnv, dbEnv string) {
	s.Helper()
	want := fmt.Sprintf(`{"containers":[{"name":"app","containerID":%q,"restartCount":0,"hashes":{"plainHash":3810829014%s}},`+
		`{"name":"db","containerID":%q,"restartCount":0,"hashes":{"plainHash":1373281280%s}}]}`,
		pod.Status.ContainerStatuses[0].ContainerID, appEnv, pod.Status.ContainerStatuses[1].ContainerID, dbEnv)
	await(s, pod, want, func() bool { return pod.Annotations[pub.RuntimeContainersAnnotation] == want })
}

const appEnvHash, noEnvHash = `,"extractedEnvFromMetadataHash":297544401`, `,"extractedEnvFromMetadataHash":86995377`

func TestTheReportHasTheStoredFormatAndIsWrittenOnce(t *testing.T) {
	s := newScene(t)
	_, pod := s.cloneSet()
	stop := s.startAgent()
	s.reports(pod, appEnvHash, noEnvHash)
	stop()
	writes := s.podWrites.Load()

	// Neither a new agent nor an edit outside an update writes or stops anything.
	s.startAgent()
	s.merge(pod, `{"metadata":{"labels":{"mode":"edited"}}}`)
	s.pod(`containers: [{name: bystander, image: "app:1"}]`)
	s.completed(s.request(`containers: [{name: bystander}]`), "bystander:Succeeded", "")
	suite.Same(s, "stops", []stopped{{"bystander", 30}}, s.stopped())
	suite.Same(s, "writes", writes, s.podWrites.Load())

	s.merge(pod, `{"metadata":{"labels":{"mode":"x"},"annotations":{"apps.kruise.io/runtime-containers-meta":"{damaged"}}}`)
	s.reports(pod, appEnvHash, noEnvHash)
}

func TestWithoutTheGateTheReportHasNoEnvHash(t *testing.T) {
	s := newScene(t)
	s.startAgent(func(o *agent.Options) { s.Must(o.Gates.Set("InPlaceUpdateEnvFromMetadata=false")) })
	_, pod := s.cloneSet()
	s.reports(pod, "", "")
}

func TestChangedEnvRestartsItsReaderOnce(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	set, pod := s.cloneSet()
	s.reports(pod, appEnvHash, noEnvHash)
	uid := pod.UID
	s.merge(set, `{"spec":{"template":{"metadata":{"annotations":{"note":"two\nA=lines <&> \n "}}}}}`)
	s.rolledOut(set)
	await(s, pod, "the restart", func() bool { return pod.Status.ContainerStatuses[0].RestartCount == 1 })
	suite.Same(s, "UID", uid, pod.UID)
	suite.Same(s, "stops", []stopped{{"app", 30}}, s.stopped())
	suite.Same(s, "commands run", 0, s.runtime.Calls("ExecSync"))
	suite.Same(s, "source", "kruise-daemon-containermeta", s.event("Killing", "Stopping container app by container meta restarter").Source.Component)
}

func TestAnUpdateThatBeganWhileTheRuntimeWasDownFinishes(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	set, pod := s.cloneSet()
	s.reports(pod, appEnvHash, noEnvHash)
	s.runtime.Stop()
	s.merge(set, `{"spec":{"template":{"metadata":{"labels":{"mode":"y"}}}}}`)
	await(s, pod, "the new label", func() bool { return pod.Labels["mode"] == "y" })
	s.runtime.Resume()
	s.rolledOut(set)
	suite.Same(s, "stops", []stopped{{"app", 30}}, s.stopped())
}

func TestEnvIsReadByACommandIfTheRuntimeDoesNotTellIt(t *testing.T) {
	s := newScene(t)
	s.change(func() { s.silentEnv = true })
	var hasProgram atomic.Bool
	s.runtime.OnExec(func(_ context.Context, _ critest.Container, command []string) (*runtimeapi.ExecSyncResponse, error) {
		if !hasProgram.Load() || strings.Join(command, " ") != "env -0" {
			return &runtimeapi.ExecSyncResponse{ExitCode: 127}, nil
		}
		return &runtimeapi.ExecSyncResponse{Stdout: []byte("A=x\x00OTHER=1\nA=wrong\x00B=\x00")}, nil
	})
	s.startAgent()
	set, pod := s.cloneSet()
	s.reports(pod, "", noEnvHash)
	s.merge(set, `{"spec":{"template":{"metadata":{"labels":{"mode":"y"}}}}}`)
	s.event("FailedToReadEnv", "exit code 127")
	suite.Same(s, "stops", 0, len(s.stopped()))

	_, _ = s.holdStops()
	hasProgram.Store(true)
	s.reports(pod, appEnvHash, noEnvHash)
	s.event("Killing", "Stopping container app")
}

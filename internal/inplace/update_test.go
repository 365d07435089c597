package inplace

import (
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/inplace/report"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/podtemplate"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func podOf(template *podtemplate.Template) *corev1.Pod {
	copied := template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: copied.ObjectMeta, Spec: copied.Spec}
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: pub.InPlaceUpdateReady}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: pub.InPlaceUpdateReady, Status: "True"}, {Type: corev1.PodReady, Status: "True"}}
	for i := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{})
		start(pod, i)
	}
	return pod
}

// start is the kubelet running a container as the spec now has it.
func start(pod *corev1.Pod, i int) *corev1.ContainerStatus {
	container, status := pod.Spec.Containers[i], &pod.Status.ContainerStatuses[i]
	*status = corev1.ContainerStatus{
		Name: container.Name, Image: container.Image, ImageID: "id-" + container.Image, ContainerID: status.ContainerID + "c", Ready: true,
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, Resources: container.Resources.DeepCopy(),
	}
	return status
}

func begin(pod *corev1.Pod, from, to *podtemplate.Template, graceSeconds int32) {
	change := Compare(from, to, allRules)
	change.Withdraw(pod, noon)
	change.Begin(pod, "web-new", graceSeconds, noon)
	pod.Labels[appsv1.ControllerRevisionHashLabelKey], pod.Labels[pub.LifecycleStateLabel] = "new", string(pub.StateUpdating)
}

func prioritize(pod *corev1.Pod, priorities ...int) *corev1.Pod {
	for i, priority := range priorities {
		pod.Spec.Containers[i].Env = append(pod.Spec.Containers[i].Env, corev1.EnvVar{Name: barrierEnv, ValueFrom: &corev1.EnvVarSource{
			ConfigMapKeyRef: &corev1.ConfigMapKeySelector{Key: fmt.Sprintf("p_%d", priority)},
		}})
	}
	return pod
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func images(pod *corev1.Pod) []string {
	return []string{pod.Spec.Containers[0].Image, pod.Spec.Containers[1].Image}
}

func TestBatchesFollowLaunchPriorityInTheStoredFormat(t *testing.T) {
	pod := prioritize(podOf(edited(t)), -1, 0)
	begin(pod, edited(t), edited(t, "app:1", "app:2", "side:1", "side:2", "mode: web", "mode: batch", "100m", "200m"), 0)
	expect(t, "state", pod.Annotations[pub.InPlaceStateAnnotation], `{"revision":"web-new","updateTimestamp":"2030-01-01T12:00:00Z",`+
		`"lastContainerStatuses":{"side":{"imageID":"id-side:1"}},"updateEnvFromMetadata":true,"updateResources":true,"updateImages":true,`+
		`"nextContainerImages":{"app":"app:2"},"nextContainerRefMetadata":{"app":{"creationTimestamp":null,"labels":{"mode":"batch"}}},`+
		`"nextContainerResources":{"app":{"requests":{"cpu":"200m"}}},"preCheckBeforeNext":{"containersRequiredReady":["side"]},`+
		`"containerBatchesRecord":[{"timestamp":"2030-01-01T12:00:00Z","containers":["side"]}]}`)
	expect(t, "images", images(pod), []string{"app:1", "side:2"})
	expect(t, "label", pod.Labels["mode"], "web")
}

func TestALaterBatchOfResourcesAloneIsWritten(t *testing.T) {
	pod := prioritize(podOf(edited(t)), -1, 0)
	begin(pod, edited(t), edited(t, "side:1", "side:2", "100m", "200m"), 0)
	expect(t, "before the restart", Observe(pod).Stage, AwaitingRestart)
	start(pod, 1).Ready = false
	expect(t, "before it is ready", Observe(pod).Stage, AwaitingBatchReady)
	pod.Status.ContainerStatuses[1].Ready = true
	expect(t, "then", Observe(pod).Stage, BatchDue)
	NextBatch(pod, noon)
	expect(t, "recorded", Observe(pod).Stage, ResizeDue)
	Resize(pod, noon)
	expect(t, "written", Observe(pod).Stage, AwaitingResize)
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodResizePending, Reason: corev1.PodReasonInfeasible})
	expect(t, "refused by the node", Observe(pod).Stage, ResizeInfeasible)
	start(pod, 0)
	expect(t, "at last", Observe(pod).Stage, Idle)
	Finish(pod, noon)
	expect(t, "cpu", pod.Spec.Containers[0].Resources.Requests.Cpu().String(), "200m")
	r, err := readRecord(pod)
	expect(t, "left over", []bool{r.state.next().empty(), r.replaced == nil, err == nil}, []bool{true, true, true})
}

func TestANewerUpdateCarriesWhatIsStillOwed(t *testing.T) {
	second := []string{"app:1", "app:2", "side:1", "side:2"}
	pod := prioritize(podOf(edited(t)), -1, 0)
	begin(pod, edited(t), edited(t, second...), 0)
	begin(pod, edited(t, second...), edited(t, append(second, "note: one", "note: two")...), 0)
	expect(t, "images", images(pod), []string{"app:2", "side:2"})
	start(pod, 0)
	expect(t, "the first restart is still awaited", Observe(pod), Progress{Stage: AwaitingRestart, Detail: "side"})
}

func TestAGracePeriodHoldsEverythingBack(t *testing.T) {
	pod := podOf(edited(t))
	begin(pod, edited(t), edited(t, "app:1", "app:2", "tier: a", "rank: b"), 10)
	patch := base64.StdEncoding.EncodeToString([]byte(`{"metadata":{"labels":{"rank":"b","tier":null}}}`))
	expect(t, "grace", pod.Annotations[pub.InPlaceGraceAnnotation],
		`{"revision":"web-new","containerImages":{"app":"app:2"},"metaDataPatch":"`+patch+`","graceSeconds":10}`)
	expect(t, "state", pod.Annotations[pub.InPlaceStateAnnotation],
		`{"revision":"web-new","updateTimestamp":"2030-01-01T12:00:00Z","lastContainerStatuses":null,"updateImages":true}`)
	expect(t, "progress", Observe(pod), Progress{Stage: InGrace, GraceEnds: noon.Add(10 * time.Second)})

	relabelled := pod.DeepCopy()
	relabelled.Labels[appsv1.ControllerRevisionHashLabelKey] = "web-other"
	EndGrace(nil)(relabelled, noon)
	expect(t, "under another label", images(relabelled)[0]+relabelled.Annotations[pub.InPlaceGraceAnnotation], "app:1")
	EndGrace(nil)(pod, noon)
	expect(t, "applied", []string{images(pod)[0], pod.Labels["rank"], pod.Labels["tier"]}, []string{"app:2", "b", ""})
}

func TestAnInheritedPatchThatWipesAnnotationsRemovesOnlyTheTemplates(t *testing.T) {
	pod := podOf(edited(t))
	pod.Labels[appsv1.ControllerRevisionHashLabelKey] = "web-new"
	pod.Annotations["theirs"] = "kept"
	pod.Annotations[legacyGraceAnnotation] = fmt.Sprintf(`{"revision":"web-new","oldTemplate":{},"metaDataPatch":%q}`,
		base64.StdEncoding.EncodeToString([]byte(`{"metadata":{"annotations":null}}`)))
	EndGrace([]*podtemplate.Template{edited(t)})(pod, noon)
	delete(pod.Annotations, pub.InPlaceStateAnnotation)
	expect(t, "annotations", pod.Annotations, map[string]string{"theirs": "kept"})
}

func TestOnlyARestartTakesThePodOutOfService(t *testing.T) {
	restarting := []string{"name: side,", "name: side, resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}],"}
	for name, c := range map[string]struct {
		edit []string
		want corev1.ConditionStatus
	}{
		"metadata":          {[]string{"note: one", "note: two"}, "True"},
		"resize":            {[]string{"100m", "200m"}, "True"},
		"restarting resize": {[]string{"1Gi", "2Gi"}, "False"},
		"image":             {[]string{"app:1", "app:2"}, "False"},
	} {
		pod := podOf(edited(t, restarting...))
		begin(pod, edited(t, restarting...), edited(t, append(c.edit, restarting...)...), 0)
		expect(t, name, podedit.Condition(pod, corev1.PodReady).Status, c.want)
		expect(t, name+": time stamped", podedit.Condition(pod, corev1.PodReady).LastTransitionTime.Time.Equal(noon), c.want == "False")
	}
}

func TestWhenAContainerCountsAsRestarted(t *testing.T) {
	for name, c := range map[string]struct {
		node func(*corev1.Pod, *corev1.ContainerStatus)
		want Stage
	}{
		"nothing yet":             {func(*corev1.Pod, *corev1.ContainerStatus) {}, AwaitingRestart},
		"another image ID":        {func(_ *corev1.Pod, s *corev1.ContainerStatus) { s.ImageID = "other" }, Idle},
		"an emptied image ID":     {func(_ *corev1.Pod, s *corev1.ContainerStatus) { s.ImageID, s.State = "", corev1.ContainerState{} }, AwaitingRestart},
		"same image, old name":    {func(_ *corev1.Pod, s *corev1.ContainerStatus) { s.ContainerID = "new" }, Idle},
		"new name, old container": {func(_ *corev1.Pod, s *corev1.ContainerStatus) { s.Image = "app:2" }, AwaitingRestart},
		"a crash before the kubelet saw the spec": {func(pod *corev1.Pod, s *corev1.ContainerStatus) {
			pod.Generation, pod.Status.ObservedGeneration, s.ContainerID = 2, 1, "new"
		}, AwaitingRestart},
		"begun by OpenKruise, full name": {func(pod *corev1.Pod, s *corev1.ContainerStatus) {
			delete(pod.Annotations, pub.ReplacedContainersAnnotation)
			s.Image = "docker.io/library/app:2"
		}, Idle},
	} {
		pod := podOf(edited(t))
		begin(pod, edited(t), edited(t, "app:1", "app:2"), 0)
		c.node(pod, &pod.Status.ContainerStatuses[0])
		expect(t, name, Observe(pod).Stage, c.want)
	}
}

func TestAContainerThatStartsFromTheOldImageAfterTheUpdateIsAwaited(t *testing.T) {
	pod := podOf(edited(t))
	status := &pod.Status.ContainerStatuses[0]
	started := *status
	*status = corev1.ContainerStatus{Name: started.Name, Image: started.Image}
	begin(pod, edited(t), edited(t, "app:1", "app:2"), 0)
	*status = started
	expect(t, "under the old name", Observe(pod).Stage, AwaitingRestart)
	pod.Annotations[pub.RuntimeContainersAnnotation] = fmt.Sprintf(`{"containers": [{"name": %q, "containerID": %q, "hashes": {"plainHash": %d}}]}`,
		started.Name, started.ContainerID, report.Hash(map[string]string{"image": "app:2", "name": started.Name}))
	expect(t, "on the agent's word", Observe(pod).Stage, Idle)
	delete(pod.Annotations, pub.RuntimeContainersAnnotation)
	start(pod, 0)
	expect(t, "after a restart", Observe(pod).Stage, Idle)
}

func TestAnImageThatWasOvertakenWhileItWasPulledFinishesNoUpdate(t *testing.T) {
	second, third := edited(t, "app:1", "app:2"), edited(t, "app:1", "app:3")
	pod := podOf(edited(t))
	begin(pod, edited(t), second, 0)
	late := *start(pod.DeepCopy(), 0)
	begin(pod, second, third, 0)
	pod.Status.ContainerStatuses[0] = late
	expect(t, "under the second image", Observe(pod).Stage, AwaitingRestart)
	start(pod, 0)
	expect(t, "under the third", Observe(pod).Stage, Idle)
}

func TestAnUpdateUndoneBeforeTheKubeletActedIsComplete(t *testing.T) {
	pod := podOf(edited(t))
	begin(pod, edited(t), edited(t, "app:1", "app:2"), 0)
	begin(pod, edited(t, "app:1", "app:2"), edited(t), 0)
	expect(t, "stage", Observe(pod).Stage, Idle)
}

func TestAnEnvUpdateWaitsForTheAgentsReport(t *testing.T) {
	pod := podOf(edited(t, "mode: web", "mode: batch"))
	begin(pod, edited(t, "mode: web", "mode: batch"), edited(t), 0)
	report := func(appEnv int, appID string) Stage {
		pod.Annotations[pub.RuntimeContainersAnnotation] = fmt.Sprintf(`{"containers":[`+
			`{"name":"app","containerID":%q,"hashes":{"extractedEnvFromMetadataHash":%d}},`+
			`{"name":"side","containerID":"c","hashes":{"extractedEnvFromMetadataHash":86995377}}]}`, appID, appEnv)
		return Observe(pod).Stage
	}
	expect(t, "stages", []Stage{report(1, "c"), report(3765398059, "gone"), report(3765398059, "c")}, []Stage{AwaitingEnvRestart, AwaitingEnvRestart, Idle})
}

func TestAFinishedRecordIsHistory(t *testing.T) {
	pod := podOf(edited(t))
	begin(pod, edited(t), edited(t, "100m", "200m"), 0)
	Resize(pod, noon)
	Finish(pod, noon)
	pod.Labels[pub.LifecycleStateLabel] = string(pub.StateNormal)
	podedit.CloseGate(pod, pub.InPlaceUpdateReady, "", "", noon.Add(time.Hour))
	expect(t, "stage, though the resources differ from the status", Observe(pod).Stage, Idle)
}

func TestAGarbledRecordIsRebuiltOnlyInTheMiddleOfAnUpdate(t *testing.T) {
	pod := podOf(edited(t))
	pod.Annotations[pub.InPlaceGraceAnnotation] = "{"
	expect(t, "at rest", Observe(pod).Stage, Idle)
	expectText(t, Observe(pod).Fault.Error(), pub.InPlaceGraceAnnotation)

	target := edited(t, "app:1", "app:2")
	begin(pod, edited(t), target, 10)
	pod.Annotations[pub.InPlaceGraceAnnotation] = `{"metaDataPatch":"bm9uc2Vuc2U="}`
	expect(t, "in its grace period", Observe(pod).Stage, RestoreDue)
	Restore(pod, target, allRules).Begin(pod, "web-new", 0, noon)
	expect(t, "restored", Observe(pod), Progress{Stage: AwaitingRestart, Detail: "app"})
}

func FuzzPodAnnotations(f *testing.F) {
	f.Add(`{"nextContainerImages":{"app":"x"},"nextContainerResources":{"gone":{}},"containerBatchesRecord":[{}]}`, "", "null", "[]")
	f.Add("null", `{"revision":"new","containerRefMetadata":{"app":{}},"metaDataPatch":"e30="}`, `{"app":{}}`, `{"containers":[null]}`)
	f.Fuzz(func(t *testing.T, state, grace, replaced, report string) {
		from, to := edited(t), edited(t, "app:1", "app:2")
		pod := podOf(from)
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: barrierEnv, Value: "by hand"})
		pod.Labels[appsv1.ControllerRevisionHashLabelKey] = "new"
		for key, value := range map[string]string{
			pub.InPlaceStateAnnotation: state, pub.InPlaceGraceAnnotation: grace, pub.ReplacedContainersAnnotation: replaced, pub.RuntimeContainersAnnotation: report,
		} {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
		}
		for _, edit := range []podedit.Edit{EndGrace(nil), NextBatch, Resize, Finish} {
			if _, err := edit.Patch(pod, noon); err != nil {
				t.Fatal(err)
			}
		}
		begin(pod, from, to, 0)
		if progress := Observe(pod); progress.Fault != nil || pod.Spec.Containers[0].Image != "app:2" {
			t.Fatalf("an update did not replace the record: %+v", progress)
		}
	})
}

package restart

import (
	"errors"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/test/suite"
)

func TestAdmissionTiesARequestToItsPodInBothVersions(t *testing.T) {
	s := newScene(t)
	pod := s.pod(withHook(`{exec: {command: [/drain]}}`) + `, terminationGracePeriodSeconds: 7`)
	beta := s.draft(`containers: [{name: app}]`)
	alpha := &v1alpha1.ContainerRecreateRequest{ObjectMeta: *beta.ObjectMeta.DeepCopy(), Spec: *beta.Spec.DeepCopy()}
	alpha.Annotations = map[string]string{v1alpha1.RecreateDrainAnnotation: "2020-01-01T00:00:00Z"}
	s.Must(errors.Join(api.Create(t.Context(), beta), api.Create(t.Context(), alpha)))

	want := s.draft(`strategy: {failurePolicy: Fail, terminationGracePeriodSeconds: 7}, containers: [{name: app, preStop: {exec: {command: [/drain]}},
		statusContext: {restartCount: 0, containerID: "` + pod.Status.ContainerStatuses[0].ContainerID + `"}}]`)
	labels := map[string]string{pub.RecreatePodUIDLabel: string(pod.UID), pub.RecreateNodeLabel: s.namespace, pub.RecreateActiveLabel: "true"}
	suite.Same(s, "specs", []pub.ContainerRecreateRequestSpec{want.Spec, want.Spec}, []pub.ContainerRecreateRequestSpec{alpha.Spec, beta.Spec})
	suite.Same(s, "labels", []map[string]string{labels, labels}, []map[string]string{alpha.Labels, beta.Labels})
	suite.Same(s, "annotations taken over from another request", 0, len(alpha.Annotations))

	for patch, phrase := range map[string]string{
		`{"spec":{"activeDeadlineSeconds":5}}`:                               "is immutable",
		`{"metadata":{"labels":{"crr.apps.kruise.io/node-name":"another"}}}`: "immutable label",
		`{"metadata":{"labels":{"crr.apps.kruise.io/pod-uid":null}}}`:        "immutable label",
	} {
		s.RefusedAs(api.Patch(t.Context(), alpha, client.RawPatch(types.MergePatchType, []byte(patch))), 403, phrase)
		s.RefusedAs(api.Patch(t.Context(), beta, client.RawPatch(types.MergePatchType, []byte(patch))), 403, phrase)
	}
}

func TestAdmissionNamesWhatIsWrong(t *testing.T) {
	s := newScene(t)
	s.pod(twoContainers + `, initContainers: [{name: setup, image: "app:1"}]`)
	app := []corev1.Container{{Name: "app", Image: "app:1"}}
	running := corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "app", ContainerID: "containerd://1"}}}
	for name, pod := range map[string]corev1.Pod{
		"unbound":  {Spec: corev1.PodSpec{SchedulerName: "none"}},
		"new":      {Spec: corev1.PodSpec{NodeName: "absent"}},
		"creating": {Spec: corev1.PodSpec{NodeName: "absent"}, Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "app"}}}},
		"ended":    {Spec: corev1.PodSpec{NodeName: "absent"}, Status: corev1.PodStatus{Phase: corev1.PodFailed}},
		"orphan":   {Spec: corev1.PodSpec{NodeName: "absent"}, Status: running},
		"far":      {Spec: corev1.PodSpec{NodeName: strings.Repeat("n", 64)}, Status: running},
	} {
		status := pod.Status
		pod.ObjectMeta, pod.Spec.Containers = metav1.ObjectMeta{Namespace: s.namespace, Name: name}, app
		s.Must(api.Create(t.Context(), &pod))
		pod.Status = status
		s.Must(api.Status().Update(t.Context(), &pod))
	}
	const one = `containers: [{name: app}], `
	for spec, phrase := range map[string]string{
		one + `podName: ""`:                                   "podName can not be empty",
		`containers: []`:                                      "containers list can not be null",
		one + `activeDeadlineSeconds: 2`:                      "can not be less than 3s",
		one + `strategy: {terminationGracePeriodSeconds: -1}`: "terminationGracePeriodSeconds must be non-negative",
		one + `strategy: {unreadyGracePeriodSeconds: -1}`:     "unreadyGracePeriodSeconds must be non-negative",
		one + `strategy: {minStartedSeconds: -1}`:             "minStartedSeconds must be non-negative",
		one + `ttlSecondsAfterFinished: -1`:                   "ttlSecondsAfterFinished must be non-negative",
		one + `strategy: {failurePolicy: Retry}`:              "unknown failurePolicy",
		one + `podName: nobody`:                               "no found Pod",
		one + `podName: pod/web`:                              "without kind or namespace",
		one + `podName: unbound`:                              "pending Pod",
		one + `podName: ended`:                                "inactive Pod",
		one + `podName: new`:                                  "containerStatus in Pod Status",
		one + `podName: creating`:                             "no containerID",
		one + `podName: orphan`:                               "failed to get Node",
		one + `podName: far`:                                  "holds 63 characters",
		`containers: [{name: app}, {name: app}]`:              "multi times",
		`containers: [{name: other}]`:                         "not found in Pod",
		`containers: [{name: setup}]`:                         "init containers cannot be restarted",
		`containers: [{name: app, preStop: {}}]`:              "ready-only fields",
	} {
		s.RefusedAs(api.Create(t.Context(), s.draft(spec)), 400, phrase)
	}
}

func TestTheExampleIsAdmitted(t *testing.T) {
	s := newScene(t)
	s.pod(twoContainers)
	text, err := os.ReadFile("../../examples/node/restart.yaml")
	s.Must(err)
	var r request
	s.Must(yaml.UnmarshalStrict(text, &r))
	r.Namespace, r.Spec.PodName = s.namespace, "web"
	s.Must(api.Create(t.Context(), &r))
}

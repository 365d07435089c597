package sidecars

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/test/suite"
)

const (
	stopped = `{name: KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT, value: "true"}`
	ignored = stopped + `, {name: KRUISE_TERMINATE_SIDECAR_IGNORE_EXIT_CODE, value: "true"}`
	swapped = `{name: KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT_WITH_IMAGE, value: "lab.test/exit:1"}`
)

// startJob makes pod job, with container app and two sidecars.
func (s *scene) startJob(node, firstEnv, secondEnv string) *corev1.Pod {
	cluster.Kubelets().Pause(s.name)
	s.create(kindPod, `metadata: {name: job}, spec: {nodeName: `+node+`, restartPolicy: Never, containers: [`+app+`,
		{name: first, image: i, env: [`+firstEnv+`]}, {name: second, image: i, env: [`+secondEnv+`]}]}`)
	return s.pod("job")
}

// exit reports that the named containers have ended well, and that the others run.
func (s *scene) exit(names string) {
	var statuses []string
	for _, name := range []string{"app", "first", "second"} {
		state := "running: {}"
		if strings.Contains(names, name) {
			state = "terminated: {exitCode: 0}"
		}
		statuses = append(statuses, "{name: "+name+", containerID: 'test://"+name+"', state: {"+state+"}}")
	}
	s.report("job", "phase: Running, containerStatuses: ["+strings.Join(statuses, ", ")+"]")
}

func (s *scene) askedToStop(pod *corev1.Pod, suffix, container string) {
	s.Helper()
	var request v1beta1.ContainerRecreateRequest
	s.Eventually(func() error {
		return api.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: "sidecar-termination-" + string(pod.UID) + suffix}, &request)
	})
	suite.Same(s, "containers", []pub.RecreateContainer{{Name: container, StatusContext: &pub.RecreateStatusContext{ContainerID: "test://" + container}}}, request.Spec.Containers)
	strategy := request.Spec.Strategy
	suite.Same(s, "forced, lenient and the pod's", true, strategy.ForceRecreate && strategy.FailurePolicy == pub.RecreateFailurePolicyIgnore && metav1.IsControlledBy(&request, pod))
}

func TestBothKindsOfSidecarAreStoppedInTurn(t *testing.T) {
	s := parallel(t)
	pod := s.startJob("node-1", stopped, ignored)
	s.exit("app")
	s.askedToStop(pod, "", "first")
	s.event(pod, corev1.EventTypeNormal, "SidecarTerminator", "first")
	suite.Same(s, "the phase while an exit code may count", corev1.PodRunning, s.pod("job").Status.Phase)

	s.exit("app first")
	s.askedToStop(pod, "-2", "second")
	pod = s.pod("job")
	suite.Same(s, "the phase", corev1.PodSucceeded, pod.Status.Phase)
	suite.Same(s, "the condition", "Terminated by Sidecar Terminator", podedit.Condition(pod, "SidecarTerminated").Message)

	// A kubelet that overwrites the phase is told again, by a change that it acts on.
	told := pod.Annotations["refit.dev/job-ended"]
	s.exit("app first")
	s.Eventually(func() error {
		if pod = s.pod("job"); pod.Status.Phase != corev1.PodSucceeded || pod.Annotations["refit.dev/job-ended"] == told {
			return fmt.Errorf("the pod is %s, with annotations %v", pod.Status.Phase, pod.Annotations)
		}
		return nil
	})
}

func TestARequestThatNoAgentTookIsMadeAgain(t *testing.T) {
	s := parallel(t)
	pod := s.startJob("node-1", stopped, swapped)
	s.exit("app")
	s.askedToStop(pod, "", "first")
	lapsed := &v1beta1.ContainerRecreateRequest{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "sidecar-termination-" + string(pod.UID)}}
	s.Must(api.Status().Patch(s.Context(), lapsed, client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Completed"}}`))))
	s.askedToStop(pod, "-2", "first")
}

func TestASidecarMarkedForTheOtherKindOfNodeIsReported(t *testing.T) {
	s := parallel(t)
	pod := s.startJob("node-1", stopped, swapped)
	s.exit("app")
	s.askedToStop(pod, "", "first")
	s.event(pod, corev1.EventTypeWarning, "SidecarTerminator", "Sidecar second cannot be stopped on a real node")
}

func TestOnAVirtualNodeASidecarGetsTheImageThatExits(t *testing.T) {
	s := parallel(t)
	s.create("apiVersion: v1, kind: Node", `metadata: {labels: {type: virtual-kubelet}}, spec: {unschedulable: true}`)
	pod := s.startJob(s.name, stopped, swapped)
	s.exit("app")
	s.Eventually(func() error {
		return suite.Differs("the image", "lab.test/exit:1", record.Container(s.pod("job"), "second").Image)
	})
	s.event(pod, corev1.EventTypeWarning, "SidecarTerminator", "Sidecar first cannot be stopped on a virtual node")
}

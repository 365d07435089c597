package restart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/restart/plan"
	"refit.dev/refit/internal/podedit"
)

const (
	shortestDeadline = 3
)

// sidecarTerminated marks a finished pod whose sidecars may still run.
const sidecarTerminated corev1.PodConditionType = "SidecarTerminated"

// submitted is what both versions have in common, and all that admission touches.
type submitted struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              pub.ContainerRecreateRequestSpec `json:"spec"`
}

// Admitter validates requests, and ties a new one to its pod as that runs now.
type Admitter struct {
	Gates features.Gates
	// Reader must not be a cache.
	Reader client.Reader
}

// Handle implements admission.Handler.
func (a Admitter) Handle(ctx context.Context, review admission.Request) admission.Response {
	var request, old submitted
	if err := json.Unmarshal(review.Object.Raw, &request); err != nil {
		return admission.Errored(http.StatusBadRequest, fmt.Errorf("decoding the ContainerRecreateRequest: %w", err))
	}
	alpha := review.Kind.Version == v1alpha1.GroupVersion.Version
	if review.Operation == admissionv1.Update {
		if err := json.Unmarshal(review.OldObject.Raw, &old); err != nil {
			return admission.Errored(http.StatusBadRequest, fmt.Errorf("decoding the stored ContainerRecreateRequest: %w", err))
		}
		if err := checkUpdate(&old, &request, alpha); err != nil {
			return admission.Denied(err.Error())
		}
		return admission.Allowed("")
	}
	if !a.Gates.Enabled(features.KruiseDaemon) {
		return admission.Denied(fmt.Sprintf("feature-gate %s is not enabled", features.KruiseDaemon))
	}
	if err := checkSpec(&request.Spec, alpha); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	return a.bind(ctx, review.Namespace, &request)
}

func (a Admitter) bind(ctx context.Context, namespace string, request *submitted) admission.Response {
	before, _ := json.Marshal(request) // it was just decoded
	var pod corev1.Pod
	switch err := a.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: request.Spec.PodName}, &pod); {
	case apierrors.IsNotFound(err):
		return admission.Errored(http.StatusBadRequest, fmt.Errorf("spec.podName: no found Pod named %s in namespace %s", request.Spec.PodName, namespace))
	case err != nil:
		return admission.Errored(http.StatusInternalServerError, fmt.Errorf("reading pod %s: %w", request.Spec.PodName, err))
	}
	if err := tie(request, &pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	node := metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
	if err := a.Reader.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node); err != nil {
		return admission.Errored(http.StatusBadRequest, fmt.Errorf("failed to get Node %s of the pod: %w", pod.Spec.NodeName, err))
	}
	if node.Labels[is.NodeTypeLabel] == is.VirtualNode {
		request.Labels[is.NodeTypeLabel] = is.VirtualNode
	}
	after, _ := json.Marshal(request)
	response := admission.PatchResponseFromRaw(before, after)
	if request.Spec.Strategy.UnreadyGracePeriodSeconds != nil && !podedit.HasGate(&pod, pub.KruisePodReady) {
		return response.WithWarnings("spec.strategy.unreadyGracePeriodSeconds: the pod lacks readiness gate KruisePodReady, so it stays ready while the request waits")
	}
	return response
}

func checkUpdate(old, request *submitted, alpha bool) error {
	if !equality.Semantic.DeepEqual(old.Spec, request.Spec) {
		return errors.New("spec of ContainerRecreateRequest is immutable: create another request")
	}
	for _, label := range []string{pub.RecreatePodUIDLabel, pub.RecreateNodeLabel} {
		if old.Labels[label] != request.Labels[label] {
			return fmt.Errorf("cannot change immutable label %s", label)
		}
	}
	if since := old.Annotations[v1alpha1.RecreateDrainAnnotation]; alpha && since != "" && since != request.Annotations[v1alpha1.RecreateDrainAnnotation] {
		return fmt.Errorf("cannot change immutable annotation %s", v1alpha1.RecreateDrainAnnotation)
	}
	return nil
}

func negative[N int32 | int64](n *N) bool { return n != nil && *n < 0 }

func checkSpec(spec *pub.ContainerRecreateRequestSpec, alpha bool) error {
	var strategy pub.RecreateStrategy
	if spec.Strategy != nil {
		strategy = *spec.Strategy
	}
	switch policy := strategy.FailurePolicy; {
	case spec.PodName == "":
		return errors.New("spec.podName can not be empty: name a pod in the request's namespace")
	case len(validation.IsDNS1123Subdomain(spec.PodName)) > 0:
		return fmt.Errorf("spec.podName: no found Pod named %.80q: give a pod's name alone, without kind or namespace", spec.PodName)
	case len(spec.Containers) == 0:
		return errors.New("spec.containers list can not be null: name at least one container")
	case spec.ActiveDeadlineSeconds != nil && *spec.ActiveDeadlineSeconds < shortestDeadline:
		return fmt.Errorf("spec.activeDeadlineSeconds can not be less than %ds", shortestDeadline)
	case negative(strategy.TerminationGracePeriodSeconds):
		return errors.New("spec.strategy.terminationGracePeriodSeconds must be non-negative")
	case negative(strategy.UnreadyGracePeriodSeconds):
		return errors.New("spec.strategy.unreadyGracePeriodSeconds must be non-negative")
	case !alpha && strategy.MinStartedSeconds < 0:
		return errors.New("spec.strategy.minStartedSeconds must be non-negative")
	case !alpha && negative(spec.TTLSecondsAfterFinished):
		return errors.New("spec.ttlSecondsAfterFinished must be non-negative")
	case policy != "" && policy != pub.RecreateFailurePolicyFail && policy != pub.RecreateFailurePolicyIgnore:
		return fmt.Errorf("spec.strategy: unknown failurePolicy %.80q: give Fail or Ignore", policy)
	}
	return nil
}

// tie writes into the request what it needs to know of the pod.
func tie(request *submitted, pod *corev1.Pod) error {
	active := is.Active(pod)
	switch {
	case !active && podedit.Condition(pod, sidecarTerminated).Type == "":
		return fmt.Errorf("spec.podName: cannot restart containers in an inactive Pod: %s has ended or is being deleted", pod.Name)
	case pod.Spec.NodeName == "":
		return fmt.Errorf("spec.podName: cannot restart containers in a pending Pod: %s has no node yet", pod.Name)
	case len(validation.IsValidLabelValue(pod.Spec.NodeName)) > 0:
		return fmt.Errorf("spec.podName: the name of node %s does not fit label %s, which holds 63 characters; delete the pod instead", pod.Spec.NodeName, pub.RecreateNodeLabel)
	}
	seen := map[string]bool{}
	for i := range request.Spec.Containers {
		container := &request.Spec.Containers[i]
		if seen[container.Name] {
			return fmt.Errorf("spec.containers[%d]: container %s is listed multi times; list it once", i, container.Name)
		}
		seen[container.Name] = true
		if err := describe(container, pod); err != nil {
			return fmt.Errorf("spec.containers[%d]: %w", i, err)
		}
	}
	if request.Spec.Strategy == nil {
		request.Spec.Strategy = &pub.RecreateStrategy{}
	}
	strategy := request.Spec.Strategy
	if strategy.FailurePolicy == "" {
		strategy.FailurePolicy = pub.RecreateFailurePolicyFail
	}
	if strategy.TerminationGracePeriodSeconds == nil {
		strategy.TerminationGracePeriodSeconds = pod.Spec.TerminationGracePeriodSeconds
	}
	metav1.SetMetaDataLabel(&request.ObjectMeta, pub.RecreatePodUIDLabel, string(pod.UID))
	metav1.SetMetaDataLabel(&request.ObjectMeta, pub.RecreateNodeLabel, pod.Spec.NodeName)
	metav1.SetMetaDataLabel(&request.ObjectMeta, pub.RecreateActiveLabel, "true")
	// Copied from an earlier request, these would become status and skip the draining.
	delete(request.Annotations, v1alpha1.RecreateDrainAnnotation)
	delete(request.Annotations, v1alpha1.RecreateSnapshotAnnotation)
	return nil
}

func describe(container *pub.RecreateContainer, pod *corev1.Pod) error {
	inPod, status := plan.Container(pod, container.Name), plan.ContainerStatus(pod, container.Name)
	isInit := slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container.Name })
	switch {
	case container.PreStop != nil || container.Ports != nil || container.StatusContext != nil:
		return errors.New("preStop, ports and statusContext are ready-only fields: give only the name")
	case isInit:
		return fmt.Errorf("no %s containerStatus in Pod Status: init containers cannot be restarted", container.Name)
	case inPod == nil:
		return fmt.Errorf("container %.80q not found in Pod %s", container.Name, pod.Name)
	case status.Name == "":
		return fmt.Errorf("no %s containerStatus in Pod Status: wait until the container has started", container.Name)
	case status.ContainerID == "":
		return fmt.Errorf("no containerID in the status of %s: wait until the container has started", container.Name)
	}
	container.StatusContext = &pub.RecreateStatusContext{ContainerID: status.ContainerID, RestartCount: status.RestartCount}
	if inPod.Lifecycle == nil || inPod.Lifecycle.PreStop == nil || inPod.Lifecycle.PreStop.Sleep != nil {
		return nil
	}
	hook := inPod.Lifecycle.PreStop
	container.PreStop = &pub.RecreateHook{Exec: hook.Exec, HTTPGet: hook.HTTPGet, TCPSocket: hook.TCPSocket}
	if hook.HTTPGet != nil {
		container.Ports = inPod.Ports
	}
	return nil
}

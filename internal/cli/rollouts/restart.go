package rollouts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/access"
)

// requestsKept is how long a finished request stays, for `refit why` and for audit.
const requestsKept = time.Hour

// Restart says how containers are restarted.
type Restart struct {
	// Drain is how long a pod is out of service first.
	Drain time.Duration
	// Timeout holds for each pod.
	Timeout time.Duration
}

// Containers checks the names given for a pod. With none it picks as kubectl does.
func Containers(pod *corev1.Pod, names []string) ([]string, error) {
	var all []string
	for i := range pod.Spec.Containers {
		all = append(all, pod.Spec.Containers[i].Name)
	}
	if preferred := pod.Annotations["kubectl.kubernetes.io/default-container"]; len(names) == 0 && preferred != "" {
		names = []string{preferred}
	}
	if len(names) == 0 && len(all) > 1 {
		return nil, fmt.Errorf("pod %s has several containers: give -c with one of %s", pod.Name, strings.Join(all, ", "))
	} else if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("pod %s has no container %q: give -c with one of %s", pod.Name, name, strings.Join(all, ", "))
		}
	}
	return names, nil
}

// Pod restarts containers of one pod, and waits until they are ready.
func (r Restart) Pod(ctx context.Context, cluster *access.Cluster, pod *corev1.Pod, containers []string) error {
	request, err := r.begin(ctx, cluster, pod, containers)
	for done := false; err == nil && !done; {
		if err = rest(ctx, time.Now()); err == nil {
			done, err = finished(ctx, cluster, request)
		}
	}
	return err
}

func (r Restart) begin(ctx context.Context, cluster *access.Cluster, pod *corev1.Pod, containers []string) (*v1beta1.ContainerRecreateRequest, error) {
	request := &v1beta1.ContainerRecreateRequest{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: pod.Name + "-"},
		Spec: pub.ContainerRecreateRequestSpec{
			PodName: pod.Name, ActiveDeadlineSeconds: new(int64(r.Timeout.Seconds())), TTLSecondsAfterFinished: new(int32(requestsKept.Seconds())),
		},
	}
	if r.Drain > 0 {
		request.Spec.Strategy = &pub.RecreateStrategy{UnreadyGracePeriodSeconds: new(int64((r.Drain + time.Second - 1) / time.Second))}
	}
	for _, name := range containers {
		request.Spec.Containers = append(request.Spec.Containers, pub.RecreateContainer{Name: name})
	}
	if err := cluster.Create(ctx, request); err != nil {
		return nil, fmt.Errorf("restarting pod %s: %w", pod.Name, err)
	}
	return request, nil
}

// finished has an error for a request that ended without all its containers back.
func finished(ctx context.Context, cluster *access.Cluster, request *v1beta1.ContainerRecreateRequest) (bool, error) {
	if err := cluster.Get(ctx, client.ObjectKeyFromObject(request), request); err != nil || request.Status.Phase != pub.RecreateCompleted {
		return false, err
	}
	problem := request.Status.Message
	for _, state := range request.Status.ContainerRecreateStates {
		if state.Phase == pub.RecreateFailed {
			problem = "container " + state.Name + ": " + state.Message
		}
	}
	if problem != "" {
		return true, fmt.Errorf("restarting pod %s: %s; see refit why crr/%s -n %s", request.Spec.PodName, problem, request.Name, request.Namespace)
	}
	return true, nil
}

// Package launch starts a pod's containers in order. Each waits for a key of a
// ConfigMap, the barrier, which gets the key once those before it are ready.
package launch

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"

	"refit.dev/refit/internal/admission/pods"
)

const (
	orderAnnotation     = "apps.kruise.io/container-launch-priority"
	completedAnnotation = "apps.kruise.io/container-launch-priority-completed"
	priorityEnv         = "KRUISE_CONTAINER_PRIORITY"
	barrierEnv          = "KRUISE_CONTAINER_BARRIER"
	barrierSuffix       = "-barrier"
	keyPrefix           = "p_"

	// These are the API server's, for a generated name.
	maxNamePrefix, randomLength = 58, 5
)

// Step implements pods.Step. It must follow the injection of sidecars.
func Step(_ context.Context, creation *pods.Creation) error {
	pod := creation.Pod
	// A copy of another pod has yet to start.
	delete(pod.Annotations, completedAnnotation)
	priorities, err := requested(pod)
	if err != nil || priorities == nil {
		return err
	}
	if pod.Name == "" && pod.GenerateName != "" {
		pod.Name = pod.GenerateName[:min(len(pod.GenerateName), maxNamePrefix)] + rand.String(randomLength)
	}
	if longest := validation.DNS1123SubdomainMaxLength - len(barrierSuffix); len(pod.Name) > longest {
		return fmt.Errorf("metadata.name: a pod with launch priorities needs a name of at most %d characters", longest)
	}
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		container.Env = append(slices.DeleteFunc(container.Env, func(env corev1.EnvVar) bool { return env.Name == barrierEnv }), corev1.EnvVar{
			Name: barrierEnv,
			ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: pod.Name + barrierSuffix}, Key: keyPrefix + strconv.Itoa(priorities[i]),
			}},
		})
	}
	return nil
}

// requested gives each container's priority, or nil if there is no order to keep.
func requested(pod *corev1.Pod) ([]int, error) {
	if len(pod.Spec.Containers) < 2 {
		return nil, nil
	}
	priorities := make([]int, len(pod.Spec.Containers))
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		if pod.Annotations[orderAnnotation] == "Ordered" {
			priorities[i] = -i
			continue
		}
		for _, env := range container.Env {
			if env.Name != priorityEnv {
				continue
			}
			var err error
			if priorities[i], err = strconv.Atoi(env.Value); err != nil {
				return nil, fmt.Errorf("container %s: env %s must have a whole number as its literal value", container.Name, priorityEnv)
			}
		}
	}
	if slices.Min(priorities) == slices.Max(priorities) {
		return nil, nil
	}
	return priorities, nil
}

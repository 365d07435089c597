package inplace

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

var resizable = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// diffResources holds only the values that change.
func diffResources(from, to corev1.ResourceRequirements) corev1.ResourceRequirements {
	diff := func(from, to corev1.ResourceList) corev1.ResourceList {
		changed := corev1.ResourceList{}
		for name, quantity := range to {
			if quantity.Cmp(from[name]) != 0 {
				changed[name] = quantity
			}
		}
		return changed
	}
	resized := corev1.ResourceRequirements{Limits: diff(from.Limits, to.Limits), Requests: diff(from.Requests, to.Requests)}
	// The server copied each limit into a request that the template leaves out.
	// That copy must follow, or the pod's QoS class would change.
	for name, limit := range resized.Limits {
		if _, explicit := to.Requests[name]; !explicit {
			resized.Requests[name] = limit
		}
	}
	return resized
}

func withResources(base, resized corev1.ResourceRequirements) corev1.ResourceRequirements {
	overlay := func(base, values corev1.ResourceList) corev1.ResourceList {
		if len(values) == 0 {
			return base
		}
		merged := corev1.ResourceList{}
		maps.Copy(merged, base)
		maps.Copy(merged, values)
		return merged
	}
	base.Limits, base.Requests = overlay(base.Limits, resized.Limits), overlay(base.Requests, resized.Requests)
	return base
}

// hasResources reports whether have holds each cpu and memory value of want.
func hasResources(have, want corev1.ResourceRequirements) bool {
	for _, name := range resizable {
		if limit, ok := want.Limits[name]; ok && limit.Cmp(have.Limits[name]) != 0 {
			return false
		}
		if request, ok := want.Requests[name]; ok && request.Cmp(have.Requests[name]) != 0 {
			return false
		}
	}
	return true
}

func restartsOnResize(container *corev1.Container, resized corev1.ResourceRequirements) bool {
	return slices.ContainsFunc(container.ResizePolicy, func(policy corev1.ContainerResizePolicy) bool {
		_, limit := resized.Limits[policy.ResourceName]
		_, request := resized.Requests[policy.ResourceName]
		return policy.RestartPolicy == corev1.RestartContainer && (limit || request)
	})
}

// qosClass is the class that pods of a template get, with requests defaulted
// from limits as the server does for pods.
func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	var all []corev1.ResourceRequirements
	if spec.Resources != nil {
		all = append(all, *spec.Resources)
	} else {
		for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
			all = append(all, container.Resources)
		}
	}
	asksForAny, guaranteed := false, true
	for _, resources := range all {
		for _, name := range resizable {
			limit := resources.Limits[name]
			request, explicit := resources.Requests[name]
			if !explicit {
				request = limit
			}
			asksForAny = asksForAny || !limit.IsZero() || !request.IsZero()
			guaranteed = guaranteed && !limit.IsZero() && limit.Cmp(request) == 0
		}
	}
	switch {
	case !asksForAny:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	default:
		return corev1.PodQOSBurstable
	}
}

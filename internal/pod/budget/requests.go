package budget

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	policy "refit.dev/refit/api/policy/v1beta1"
)

// Handle judges the deletion, eviction, update or resize of a pod.
func (g *Guard) Handle(ctx context.Context, request admission.Request) admission.Response {
	d, err := g.demandOf(ctx, request)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	if d.operation == "" {
		return admission.Allowed("")
	}
	refusal, refused := errors.AsType[*apierrors.StatusError](g.charge(ctx, d))
	if !refused {
		return admission.Allowed("")
	}
	result := refusal.Status()
	// kubectl drain waits on this code, and gives up on any other.
	if d.operation == policy.Evict {
		result.Code, result.Reason = http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests
	}
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &result}}
}

// demandOf leaves the operation empty for a request that takes nothing down.
func (g *Guard) demandOf(ctx context.Context, request admission.Request) (d demand, err error) {
	d = demand{pod: &corev1.Pod{}, user: request.UserInfo.Username, dryRun: ptr.Deref(request.DryRun, false)}
	var after corev1.Pod
	switch {
	case request.SubResource == "eviction":
		var eviction policyv1.Eviction
		err = utiljson.Unmarshal(request.Object.Raw, &eviction)
		d.operation, d.dryRun = policy.Evict, d.dryRun || eviction.DeleteOptions != nil && len(eviction.DeleteOptions.DryRun) > 0
		// A missing pod has no link, and the API server answers for it.
		err = errors.Join(err, client.IgnoreNotFound(g.Live.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: request.Name}, d.pod)))
	case request.Operation == admissionv1.Delete:
		d.operation, err = policy.Delete, utiljson.Unmarshal(request.OldObject.Raw, d.pod)
	case request.Operation == admissionv1.Update && (request.SubResource == "" || request.SubResource == "resize"):
		err = errors.Join(utiljson.Unmarshal(request.OldObject.Raw, d.pod), utiljson.Unmarshal(request.Object.Raw, &after))
		d.operation = classify(d.pod, &after)
	}
	d.link = cmp.Or(LinkOf(d.pod), LinkOf(&after))
	return d, err
}

// classify lets edits that stop no container, such as a new toleration, go free.
func classify(before, after *corev1.Pod) policy.Operation {
	old, current := slices.Concat(before.Spec.InitContainers, before.Spec.Containers), slices.Concat(after.Spec.InitContainers, after.Spec.Containers)
	if len(old) != len(current) || !markedUnavailable(before) && markedUnavailable(after) ||
		!ptr.Equal(before.Spec.ActiveDeadlineSeconds, after.Spec.ActiveDeadlineSeconds) {
		return policy.Update
	}
	var operation policy.Operation
	if !equality.Semantic.DeepEqual(before.Spec.Resources, after.Spec.Resources) {
		operation = policy.Resize
	}
	_, static := before.Annotations[corev1.MirrorPodAnnotationKey]
	for i := range old {
		resized := !equality.Semantic.DeepEqual(old[i].Resources, current[i].Resources)
		switch {
		case old[i].Image != current[i].Image, resized && (static || restartsToResize(&old[i], &current[i])):
			return policy.Update
		case resized:
			operation = policy.Resize
		}
	}
	return operation
}

// restartsToResize need not look at the QoS class: the server refuses to change that.
func restartsToResize(before, after *corev1.Container) bool {
	return slices.ContainsFunc(after.ResizePolicy, func(p corev1.ContainerResizePolicy) bool {
		name := p.ResourceName
		return p.RestartPolicy == corev1.RestartContainer &&
			(!before.Resources.Limits[name].Equal(after.Resources.Limits[name]) || !before.Resources.Requests[name].Equal(after.Resources.Requests[name]))
	})
}

package probe

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/is"
)

// podMarker puts results on pods, one pod at a time, so that a pod whose write
// is refused holds up no other.
type podMarker struct {
	view

	client     client.Client
	server     client.Reader
	serverless bool
}

func addResults(mgr ctrl.Manager, cached view, options Options) error {
	p := podMarker{cached, mgr.GetClient(), mgr.GetAPIReader(), options.Gates.Enabled(features.EnablePodProbeMarkerOnServerless)}
	settings := options.controller(options.NodeWorkers)
	settings.EnableWarmup = new(false)
	return ctrl.NewControllerManagedBy(mgr).Named("podprobe-result-controller").
		Watches(&v1alpha1.NodePodProbe{}, onChange(0, p.resultsChanged)).
		Watches(&v1alpha1.PodProbeMarker{}, onChange(0, p.markerChanged)).
		Watches(&corev1.Pod{}, onChange(0, p.podChanged)).
		WithOptions(settings).
		Complete(reconcile.AsReconciler(p.client, p))
}

func (p podMarker) Reconcile(ctx context.Context, cached *corev1.Pod) (reconcile.Result, error) {
	if err := p.mark(ctx, cached); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, fmt.Errorf("marking the pod: %w", err)
	}
	return reconcile.Result{}, nil
}

func (p podMarker) mark(ctx context.Context, cached *corev1.Pod) error {
	markers, err := p.markersOf(ctx, cached)
	if err != nil || len(markers) == 0 {
		return err
	}
	node, err := p.node(ctx, cached.Spec.NodeName)
	if err != nil {
		return err
	}
	// Only the pod's own node speaks for it.
	probes, err := p.nodeProbes(ctx, cached.Spec.NodeName)
	results := resultsOf(probes, cached.UID)
	virtual := p.serverless && node != nil && is.Virtual(node)
	if err != nil || (len(results) == 0 && !virtual) {
		return err
	}
	// The cache keeps neither the annotations nor the conditions of most pods.
	pod := &corev1.Pod{}
	if err := p.server.Get(ctx, client.ObjectKeyFromObject(cached), pod); err != nil || pod.UID != cached.UID {
		return err
	}
	markers = matching(markers, pod)
	wanted := marksFromResults(pod, markers, results)
	if virtual {
		wanted = marksFromConditions(pod, markers)
	}
	patch, err := wanted.patch(pod)
	switch {
	case err != nil || patch == nil:
		return err
	case virtual:
		return p.client.Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, patch))
	default:
		return p.client.Status().Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, patch))
	}
}

func resultsOf(probes *v1alpha1.NodePodProbe, pod types.UID) []v1alpha1.ContainerProbeState {
	if probes != nil {
		for _, entry := range probes.Status.PodProbeStatuses {
			if entry.UID == pod {
				return entry.ProbeStates
			}
		}
	}
	return nil
}

func (podMarker) resultsChanged(_ context.Context, before, after *v1alpha1.NodePodProbe) ([]client.ObjectKey, error) {
	if after == nil {
		return nil, nil
	}
	same := func(a, b v1alpha1.ContainerProbeState) bool {
		return a.Name == b.Name && a.State == b.State && a.Message == b.Message
	}
	var pods []client.ObjectKey
	for _, entry := range after.Status.PodProbeStatuses {
		if !slices.EqualFunc(resultsOf(before, entry.UID), entry.ProbeStates, same) {
			pods = append(pods, client.ObjectKey{Namespace: entry.Namespace, Name: entry.Name})
		}
	}
	return pods, nil
}

func (p podMarker) markerChanged(ctx context.Context, before, after *v1alpha1.PodProbeMarker) ([]client.ObjectKey, error) {
	if after == nil || sameSpec(before, after) {
		return nil, nil
	}
	pods, err := p.podsOf(ctx, after)
	var keys []client.ObjectKey
	for _, pod := range pods {
		keys = append(keys, client.ObjectKeyFromObject(pod))
	}
	return keys, err
}

// podChanged takes every write to a matched pod, as the cache cannot tell which
// of them touched a mark.
func (p podMarker) podChanged(ctx context.Context, before, after *corev1.Pod) ([]client.ObjectKey, error) {
	if before != nil && after != nil && before.ResourceVersion == after.ResourceVersion {
		return nil, nil
	}
	markers, err := p.markersOf(ctx, after)
	if len(markers) == 0 {
		return nil, err
	}
	return []client.ObjectKey{client.ObjectKeyFromObject(after)}, err
}

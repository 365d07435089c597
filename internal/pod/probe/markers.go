package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/overtaken"
)

const (
	markerController = "podprobemarker-controller"
	// recountDelay makes one status write of a burst of pods.
	recountDelay = 500 * time.Millisecond
)

// markerKeeper keeps each marker's finalizer and status.
type markerKeeper struct {
	view

	client   client.Client
	recorder record.EventRecorder
}

func addMarkers(mgr ctrl.Manager, cached view, options Options) error {
	k := markerKeeper{cached, mgr.GetClient(), options.Recorder}
	return ctrl.NewControllerManagedBy(mgr).Named(markerController).
		For(&v1alpha1.PodProbeMarker{}).
		Watches(&corev1.Pod{}, onChange(recountDelay, k.podChanged)).
		Watches(&corev1.Node{}, onChange(recountDelay, k.nodeChanged)).
		Watches(&v1alpha1.NodePodProbe{}, onChange(0, k.nodeProbesChanged)).
		WithOptions(options.controller(options.MarkerWorkers)).
		Complete(reconcile.AsReconciler(k.client, k))
}

func addReleaser(mgr ctrl.Manager, options Options) error {
	api := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).Named(markerController).
		For(&v1alpha1.PodProbeMarker{}).
		WithOptions(options.controller(options.MarkerWorkers)).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			var m v1alpha1.PodProbeMarker
			if err := api.Get(ctx, request.NamespacedName, &m); err != nil || m.DeletionTimestamp == nil {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			return reconcile.Result{}, editFinalizer(ctx, api, &m, controllerutil.RemoveFinalizer)
		}))
}

func (k markerKeeper) Reconcile(ctx context.Context, m *v1alpha1.PodProbeMarker) (reconcile.Result, error) {
	if m.DeletionTimestamp == nil {
		return reconcile.Result{}, errors.Join(editFinalizer(ctx, k.client, m, controllerutil.AddFinalizer), k.count(ctx, m))
	}
	nodes, err := k.holders(ctx, m)
	if err != nil || len(nodes) > 0 {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, editFinalizer(ctx, k.client, m, controllerutil.RemoveFinalizer)
}

func editFinalizer(ctx context.Context, api client.Client, m *v1alpha1.PodProbeMarker, edit func(client.Object, string) bool) error {
	edited := m.DeepCopy()
	if !edit(edited, v1alpha1.ProbeCleanupFinalizer) {
		return nil
	}
	err := api.Patch(ctx, edited, client.MergeFromWithOptions(m, client.MergeFromWithOptimisticLock{}))
	if overtaken.Ignore(err) != nil {
		return fmt.Errorf("editing the finalizer: %w", err)
	}
	return nil
}

func (k markerKeeper) count(ctx context.Context, m *v1alpha1.PodProbeMarker) error {
	pods, err := k.podsOf(ctx, m)
	if err != nil {
		return err
	}
	status := v1alpha1.PodProbeMarkerStatus{ObservedGeneration: m.Generation}
	for _, pod := range pods {
		node, err := k.node(ctx, pod.Spec.NodeName)
		if err != nil {
			return err
		}
		if node != nil {
			status.MatchedPods++
		}
	}
	if status == m.Status {
		return nil
	}
	k.warnOfSkipped(m, pods)
	patch := fmt.Appendf(nil, `{"status":{"observedGeneration":%d,"matchedPods":%d}}`, status.ObservedGeneration, status.MatchedPods)
	if err := k.client.Status().Patch(ctx, m, client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	return nil
}

// warnOfSkipped names, for each probe, one pod on which it cannot run.
func (k markerKeeper) warnOfSkipped(m *v1alpha1.PodProbeMarker, pods []*corev1.Pod) {
	for _, probe := range m.Spec.Probes {
		for _, pod := range pods {
			if _, err := fit(m.Name, probe, pod); err != nil {
				k.recorder.Eventf(m, corev1.EventTypeWarning, "ProbeSkipped", "Probe %q does not run on pod %s: %v", probe.Name, pod.Name, err)
				break
			}
		}
	}
}

func (k markerKeeper) podChanged(ctx context.Context, before, after *corev1.Pod) ([]client.ObjectKey, error) {
	if sameTarget(before, after) {
		return nil, nil
	}
	matched, errBefore := k.markersOf(ctx, before)
	matches, errAfter := k.markersOf(ctx, after)
	was, is := keysOf(matched), keysOf(matches)
	if slices.Equal(was, is) && (before == nil || after == nil || before.UID == after.UID) {
		was, is = nil, nil
	}
	return append(was, is...), errors.Join(errBefore, errAfter)
}

func (k markerKeeper) nodeChanged(ctx context.Context, before, after *corev1.Node) ([]client.ObjectKey, error) {
	if before != nil && after != nil {
		return nil, nil
	}
	markers, err := k.markers(ctx, "")
	return keysOf(markers), err
}

// nodeProbesChanged wakes the deleted markers that may have waited for this node.
func (k markerKeeper) nodeProbesChanged(ctx context.Context, before, after *v1alpha1.NodePodProbe) ([]client.ObjectKey, error) {
	if before == nil || sameSpec(before, after) {
		return nil, nil
	}
	var list v1alpha1.PodProbeMarkerList
	err := k.cache.List(ctx, &list, client.UnsafeDisableDeepCopy)
	var keys []client.ObjectKey
	for i := range list.Items {
		if m := &list.Items[i]; m.DeletionTimestamp != nil && holds(before.Spec, m) {
			keys = append(keys, client.ObjectKeyFromObject(m))
		}
	}
	return keys, err
}

func keysOf(markers []marker) []client.ObjectKey {
	var keys []client.ObjectKey
	for _, m := range markers {
		keys = append(keys, client.ObjectKeyFromObject(m.PodProbeMarker))
	}
	return keys
}

// Package readiness gives the KruisePodReady gate its first status on any pod
// that has the gate, so that the pod can turn Ready.
package readiness

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/internal/overtaken"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/roster"
)

const workers = 8

// Add registers the controller.
func Add(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("pod-readiness-controller").
		For(&corev1.Pod{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
			pod, ok := object.(*corev1.Pod)
			return ok && owed(pod)
		}))).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, EnableWarmup: new(false)}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), opener{mgr.GetClient()}))
}

// owed leaves out the workloads' pods: their owner sets this gate in a write that
// it has to make anyway.
func owed(pod *corev1.Pod) bool {
	return podedit.HoldersGateOwed(pod) && pod.DeletionTimestamp == nil &&
		!slices.ContainsFunc([]string{"CloneSet", "StatefulSet", "DaemonSet"}, func(kind string) bool { return roster.ControllerOf(pod, kind) != nil })
}

type opener struct{ client client.Client }

func (o opener) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	if !owed(pod) {
		return reconcile.Result{}, nil
	}
	patch, err := podedit.Edit(podedit.SettleHoldersGate).Patch(pod, time.Now())
	if err != nil || patch == nil {
		return reconcile.Result{}, err
	}
	err = o.client.Status().Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, patch.Body))
	if overtaken.Ignore(err) != nil {
		return reconcile.Result{}, fmt.Errorf("setting KruisePodReady: %w", err)
	}
	return reconcile.Result{}, nil
}

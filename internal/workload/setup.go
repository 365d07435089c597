package workload

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/image/predownload"
	"refit.dev/refit/internal/monitor"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/roster"
)

// Options configure one kind's controller.
type Options struct {
	Gates       features.Gates
	Workers     int
	RateLimiter *alarm.Backoff
	Recorder    record.EventRecorder
	Clock       clock.PassiveClock
	Budgets     executor.Budgets
	Steps       *monitor.Steps
	// Leakage, if set, counts by namespace and name the times that the watch owed
	// a set its own write for longer than ExpectationTimeout.
	Leakage            *prometheus.CounterVec
	ExpectationTimeout time.Duration
}

// Index must be called once, before any kind is added.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(revision.IndexByController(ctx, indexer), indexer.IndexField(ctx, &corev1.Pod{}, orphanIndex, func(pod client.Object) []string {
		if isOrphan(pod) {
			return []string{"true"}
		}
		return nil
	}))
}

// Add registers a kind's controller, which also wakes for the given sources.
func Add[S client.Object](mgr ctrl.Manager, kind Kind[S], options Options, sources ...source.Source) error {
	downloader, err := predownload.New(mgr, kind.Name, options.Gates.Enabled(kind.PreDownloadGate))
	if err != nil {
		return err
	}
	pods, claims := roster.New[*corev1.Pod](kind.Name), roster.New[*corev1.PersistentVolumeClaim](kind.Name)
	c := &controller[S]{
		Options:    options,
		kind:       kind,
		Client:     mgr.GetClient(),
		Live:       mgr.GetAPIReader(),
		executor:   &executor.Executor{Client: mgr.GetClient(), Pods: pods, Claims: claims, Clock: options.Clock, Budgets: options.Budgets},
		revisions:  &revision.Keeper{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
		downloader: downloader,
		memories:   memories[S]{byName: map[types.NamespacedName]*memory[S]{}},
	}
	sources = append(sources,
		source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			c.backlog = queue.Len
			return nil
		}),
		source.Kind(mgr.GetCache(), &corev1.Pod{}, pods.Handler(rollout.Matters, c.namesake)),
		source.Kind(mgr.GetCache(), &appsv1.ControllerRevision{}, handler.TypedEnqueueRequestsFromMapFunc(c.ownerOf)))
	if kind.ControlsClaims {
		sources = append(sources, source.Kind(mgr.GetCache(), &corev1.PersistentVolumeClaim{}, claims.Handler(claimMatters, nil)))
	}
	if kind.Adopts != nil {
		sources = append(sources, source.Kind(mgr.GetCache(), &corev1.Pod{}, handler.TypedEnqueueRequestsFromMapFunc(c.adopters), newOrphans()))
	}
	builder := ctrl.NewControllerManagedBy(mgr).Named(strings.ToLower(kind.Name) + "-controller").For(kind.New()).
		WithOptions(runtimecontroller.Options{MaxConcurrentReconciles: options.Workers, RateLimiter: options.RateLimiter})
	for _, s := range sources {
		builder = builder.WatchesRawSource(s)
	}
	return builder.Complete(c)
}

func (c *controller[S]) ownerOf(_ context.Context, r *appsv1.ControllerRevision) []reconcile.Request {
	if owner := roster.ControllerOf(r, c.kind.Name); owner != nil {
		return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: r.Namespace, Name: owner.Name}}}
	}
	return nil
}

// namesake is the set that may want the name, or the claims, of a pod that it
// does not control. One that has had no round is left out, or a standby would
// queue the name of every job whose pod is deleted.
func (c *controller[S]) namesake(pod *corev1.Pod) (string, bool) {
	name := pod.Name[:max(strings.LastIndexByte(pod.Name, '-'), 0)]
	return name, c.remembers(types.NamespacedName{Namespace: pod.Namespace, Name: name})
}

func newOrphans() predicate.TypedPredicate[*corev1.Pod] {
	return predicate.TypedFuncs[*corev1.Pod]{
		CreateFunc: func(e event.TypedCreateEvent[*corev1.Pod]) bool { return !e.IsInInitialList && isOrphan(e.Object) },
		UpdateFunc: func(e event.TypedUpdateEvent[*corev1.Pod]) bool {
			return isOrphan(e.ObjectNew) && (!isOrphan(e.ObjectOld) || !maps.Equal(e.ObjectOld.Labels, e.ObjectNew.Labels))
		},
		DeleteFunc: func(event.TypedDeleteEvent[*corev1.Pod]) bool { return false },
	}
}

func claimMatters(before, after *corev1.PersistentVolumeClaim) bool {
	return !before.DeletionTimestamp.Equal(after.DeletionTimestamp) || !maps.Equal(before.Labels, after.Labels)
}

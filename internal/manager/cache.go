package manager

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	policy "refit.dev/refit/api/policy/v1beta1"
)

const podPageSize = 500

func (o *Options) cacheOptions(scheme *runtime.Scheme) cache.Options {
	intake := &intake{scheme: scheme}
	options := cache.Options{DefaultTransform: intake.transform, NewInformer: intake.newInformer}
	if o.WatchNamespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{o.WatchNamespace: {}}
	}
	if period, err := time.ParseDuration(o.SyncPeriod); err == nil && period >= 0 {
		options.SyncPeriod = &period
	} else if o.SyncPeriod != "" {
		o.logger().Info("Ignoring --sync-period: give a duration such as 10h, or 0", "value", o.SyncPeriod)
	}
	return options
}

// intake decides what the cache keeps, and which pods the controllers hear of.
type intake struct {
	scheme *runtime.Scheme
	// inUse has the namespaces in which an object of Refit's has been seen.
	inUse sync.Map
}

// transform runs before an object is stored. So whatever happened to a pod
// unheard is in the cache by the time that the object is first reconciled.
func (i *intake) transform(object any) (any, error) {
	if object, ok := object.(client.Object); ok && object.GetNamespace() != "" {
		if kinds, _, err := i.scheme.ObjectKinds(object); err == nil && (kinds[0].Group == pub.Group || kinds[0].Group == policy.GroupVersion.Group) {
			i.inUse.LoadOrStore(object.GetNamespace(), true)
		}
	}
	return trim(object)
}

// matters relies on cluster-wide kinds marking the pods that they follow.
func (i *intake) matters(pod *corev1.Pod) bool {
	_, inUse := i.inUse.Load(pod.Namespace)
	return inUse || bearsMark(pod)
}

func (i *intake) newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	if _, ok := kind.(*corev1.Pod); !ok {
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}
	whole := toolscache.ToListerWatcherWithContext(source)
	trimmed := &toolscache.ListWatch{
		WatchFuncWithContext: whole.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return listTrimmedPods(ctx, whole, options)
		},
	}
	return newSieve(toolscache.NewSharedIndexInformer(trimmed, kind, 0, indexers), resync, i.matters)
}

// listTrimmedPods bounds the peak at start-up where the API server cannot
// stream a list: an informer would hold every pod whole before trimming any.
func listTrimmedPods(ctx context.Context, source toolscache.ListerWithContext, options metav1.ListOptions) (*corev1.PodList, error) {
	// A list at resource version 0 ignores the limit.
	options.ResourceVersion, options.ResourceVersionMatch, options.Limit = "", "", podPageSize
	all := &corev1.PodList{}
	for {
		result, err := source.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		page, ok := result.(*corev1.PodList)
		if !ok {
			return nil, fmt.Errorf("listing pods returned a %T", result)
		}
		for i := range page.Items {
			trimPod(&page.Items[i])
		}
		all.Items, all.ResourceVersion = append(all.Items, page.Items...), page.ResourceVersion
		if options.Continue = page.Continue; options.Continue == "" {
			return all, nil
		}
	}
}

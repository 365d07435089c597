package distribution

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/overtaken"
)

const (
	parallelWrites = 16
	// attempts is how often a copy is read again when someone else wrote it first.
	attempts = 3

	conflictCause    = "conflict with existing resources: an object of that name has another owner, or none"
	noNamespaceCause = "namespace not found, or it is being deleted"
)

type round struct {
	*Controller
	d       *v1beta1.ResourceDistribution
	wanted  *resource
	targets targets
	watch   *namesakes
	// unusable, if it has a problem, is the outcome in every target namespace.
	unusable outcome
}

// run returns no outcomes if the distribution has changed meanwhile.
func (r *round) run(ctx context.Context) (map[string]outcome, error) {
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	var namespaces corev1.NamespaceList
	if err := r.client.List(ctx, &namespaces, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	outcomes := map[string]outcome{}
	for name := range r.targets.included {
		if r.covers(name) {
			outcomes[name] = outcome{target: true}.failing(pub.DistributionNoNamespace, noNamespaceCause)
		}
	}
	var open []string
	for i := range namespaces.Items {
		if namespace := &namespaces.Items[i]; r.covers(namespace.Name) {
			o, known := r.judge(namespace)
			if outcomes[namespace.Name] = o; !known {
				open = append(open, namespace.Name)
			}
		}
	}
	if r.watch != nil {
		maps.DeleteFunc(r.watch.verified, func(namespace, _ string) bool { return !outcomes[namespace].target })
	}
	if len(open) == 0 {
		return outcomes, nil
	}

	var latest v1beta1.ResourceDistribution
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(r.d), &latest); err != nil ||
		latest.UID != r.d.UID || latest.Generation != r.d.Generation || latest.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for _, namespace := range open {
		mu.Lock()
		target := outcomes[namespace].target
		mu.Unlock()
		group.Go(func() error {
			o := r.settle(ctx, namespace, target)
			mu.Lock()
			defer mu.Unlock()
			if outcomes[namespace] = o; o.version != "" {
				r.watch.verified[namespace] = o.version
			}
			return nil
		})
	}
	return outcomes, group.Wait()
}

func (r *round) covers(namespace string) bool { return r.Namespace == "" || r.Namespace == namespace }

// prepare leaves a stored spec that cannot be used to the status. Nothing is deleted for it.
func (r *round) prepare(ctx context.Context) (err error) {
	wanted, faults := parse(r.d.Spec.Resource)
	if r.targets, err = newTargets(r.d.Spec.Targets); err != nil {
		// Which namespaces are meant is unknown, so all are reported.
		r.targets.all, r.unusable = true, outcome{target: true}.failing(pub.DistributionGetFailed, "the namespace selector is malformed: "+err.Error())
		return nil
	}
	if r.wanted = wanted; wanted == nil {
		r.unusable = outcome{target: true}.failing(pub.DistributionCreateFailed, faults.ToAggregate().Error())
		return nil
	}
	if r.watch, err = r.watchFor(r.d, wanted); err != nil {
		return err
	}
	if err := r.watch.awaitFilled(ctx); err != nil {
		r.unusable = outcome{target: true}.refused(pub.DistributionGetFailed, fmt.Errorf("watching %s: %w", wanted.plural().Resource, err))
	}
	if r.watch.verified == nil || r.watch.generation != r.d.Generation {
		r.watch.generation, r.watch.verified = r.d.Generation, map[string]string{}
	}
	return nil
}

// judge decides from the caches, if they are enough.
func (r *round) judge(namespace *corev1.Namespace) (o outcome, known bool) {
	o.target = r.targets.has(namespace)
	switch {
	case o.target && namespace.DeletionTimestamp != nil:
		return o.failing(pub.DistributionNoNamespace, noNamespaceCause), true
	case o.target && r.unusable.problem != "":
		return r.unusable, true
	case namespace.DeletionTimestamp != nil, r.unusable.problem != "":
		return o, true
	}
	found := r.watch.in(namespace.Name)
	ours := found != nil && metav1.IsControlledBy(found, r.d)
	switch {
	case !o.target:
		return o, !ours || found.DeletionTimestamp != nil
	case found != nil && !ours:
		return o.failing(pub.DistributionConflict, conflictCause), true
	case r.isManagers(namespace.Name):
		return o.failing(pub.DistributionCreateFailed, "the manager's own configuration and certificates are never distributed to its namespace"), true
	default:
		return o, ours && found.ResourceVersion == r.watch.verified[namespace.Name]
	}
}

func (r *round) isManagers(namespace string) bool {
	names := r.Own.ConfigMaps
	if r.wanted.kind == secretKind {
		names = r.Own.Secrets
	}
	return namespace == r.Own.Namespace && slices.Contains(names, r.wanted.meta.Name)
}

// settle reads one namespace's object afresh, and writes only to the very version that it found to be ours.
func (r *round) settle(ctx context.Context, namespace string, target bool) outcome {
	o := outcome{target: target}
	for attempt := 1; ; attempt++ {
		object := r.wanted.blank(namespace)
		err := r.live.Get(ctx, client.ObjectKeyFromObject(object), object)
		if client.IgnoreNotFound(err) != nil {
			return o.refused(pub.DistributionGetFailed, err)
		}
		exists := err == nil
		ours := exists && metav1.IsControlledBy(object, r.d)
		var problem pub.DistributionProblem
		switch {
		case !target && !ours:
			return o
		case !target:
			problem, err = pub.DistributionDeleteFailed, r.remove(ctx, object)
		case !exists:
			r.wanted.applyTo(object, r.d)
			problem, err = pub.DistributionCreateFailed, r.client.Create(ctx, object)
		case !ours:
			return o.failing(pub.DistributionConflict, conflictCause)
		case r.wanted.applyTo(object, r.d):
			problem, err = pub.DistributionUpdateFailed, r.client.Update(ctx, object)
		}
		switch {
		case err == nil && target:
			o.version = object.GetResourceVersion()
			return o
		case err == nil:
			return o
		case overtaken.Ignore(err) != nil || attempt == attempts:
			return o.refused(problem, err)
		}
	}
}

// remove believes only the API server that the namespace is no target. If it is
// one after all, the cache will soon say so.
func (r *round) remove(ctx context.Context, object client.Object) error {
	var namespace corev1.Namespace
	if err := r.live.Get(ctx, client.ObjectKey{Name: object.GetNamespace()}, &namespace); err != nil || r.targets.has(&namespace) {
		return err
	}
	return r.client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
}

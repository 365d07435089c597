package sidecar

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/pod/sidecar/planner"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/roster"
)

// memory is what one set's rounds hand on. A set that has never had to write a pod has none.
type memory struct {
	// ahead holds the versions of pods that the watch has yet to deliver.
	ahead map[types.UID]*corev1.Pod
	// verified says that ahead and the cache together have every update made so
	// far, by any manager. Only then may the budget be spent.
	verified bool
	// members saves judging unchanged pods again during a rollout.
	members   map[types.UID]*planner.Member
	judgedFor string
	// After a refusal no pod is written before retryAt.
	refusal error
	retryAt time.Time
	pause   time.Duration
}

func (r *reconciler) recall(set string) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.memories[set]; m != nil {
		return m
	}
	return &memory{}
}

// remember forgets the set if m is nil.
func (r *reconciler) remember(set string, m *memory) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m == nil || !m.verified && len(m.ahead) == 0 && m.refusal == nil {
		delete(r.memories, set)
	} else {
		r.memories[set] = m
	}
}

func (m *memory) learn(pod *corev1.Pod) {
	if m.ahead == nil {
		m.ahead = map[types.UID]*corev1.Pod{}
	}
	if known := m.ahead[pod.UID]; known == nil || roster.Newer(pod, known) {
		m.ahead[pod.UID] = pod
	}
}

// pods lists the newest known version of each pod that names the set. They are shared with the cache.
func (r *reconciler) pods(ctx context.Context, set string, m *memory) ([]*corev1.Pod, error) {
	var list corev1.PodList
	if err := r.client.List(ctx, &list, client.MatchingFields{injectedIndex: set}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	pods, ahead := make([]*corev1.Pod, len(list.Items)), m.ahead
	m.ahead = nil
	for i := range list.Items {
		pods[i] = &list.Items[i]
		if known := ahead[pods[i].UID]; known != nil && roster.Newer(known, pods[i]) {
			pods[i] = known
			m.learn(known)
		}
	}
	return pods, nil
}

// verify asks the API server for what a former leader, or a write without an answer, may have done.
func (r *reconciler) verify(ctx context.Context, set *spec.Set, m *memory) error {
	const pageSize = 500
	for next := ""; ; {
		var page corev1.PodList
		if err := r.live.List(ctx, &page, client.InNamespace(r.WatchNamespace), client.MatchingLabelsSelector{Selector: set.Pods},
			client.Limit(pageSize), client.Continue(next)); err != nil {
			return fmt.Errorf("listing pods: %w", err)
		}
		for _, pod := range page.Items {
			var cached corev1.Pod
			if r.client.Get(ctx, client.ObjectKeyFromObject(&pod), &cached, client.UnsafeDisableDeepCopy) == nil && roster.Newer(&pod, &cached) {
				m.learn(&pod)
			}
		}
		if next = page.Continue; next == "" {
			m.verified = true
			return nil
		}
	}
}

func (r *reconciler) members(ctx context.Context, set *spec.Set, m *memory) ([]*planner.Member, error) {
	pods, err := r.pods(ctx, set.Name, m)
	if err != nil {
		return nil, err
	}
	// A namespace's labels change without a trace on its pods.
	namespaces := map[string]labels.Set{}
	selected := map[string]bool{}
	for _, pod := range pods {
		if _, known := namespaces[pod.Namespace]; !known && set.Spec.NamespaceSelector != nil {
			if namespaces[pod.Namespace], err = r.namespaceLabels(ctx, pod.Namespace); err != nil {
				return nil, err
			}
			selected[pod.Namespace] = set.Namespaces.Matches(namespaces[pod.Namespace])
		}
	}
	earlier := m.members
	if judgedFor := fmt.Sprint(set.UID, set.Generation, set.Latest.Hash, selected); judgedFor != m.judgedFor {
		earlier, m.judgedFor = nil, judgedFor
	}
	m.members = make(map[types.UID]*planner.Member, len(pods))
	for _, pod := range pods {
		member := earlier[pod.UID]
		if member == nil || member.Pod.ResourceVersion != pod.ResourceVersion {
			member = planner.Judge(set, new(*pod), namespaces[pod.Namespace]) // The copy lets the list be freed.
		}
		m.members[pod.UID] = member
	}
	return slices.Collect(maps.Values(m.members)), nil
}

func (r *reconciler) namespaceLabels(ctx context.Context, name string) (labels.Set, error) {
	var namespace corev1.Namespace
	err := r.client.Get(ctx, client.ObjectKey{Name: name}, &namespace, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) {
		err = r.live.Get(ctx, client.ObjectKey{Name: name}, &namespace)
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading namespace %s: %w", name, err)
	}
	return namespace.Labels, nil
}

// Package inject adds the containers of SidecarSets to new pods.
package inject

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/pod/sidecar/history"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/rollout"
)

// Injector is the admission step.
type Injector struct {
	Catalog *Catalog
	// Live is asked for a namespace that the catalog's cache lacks.
	Live      client.Reader
	Revisions *history.Store
	// SortContainers orders containers by name, as init containers always are.
	SortContainers bool
}

// Step implements pods.Step.
func (in *Injector) Step(ctx context.Context, creation *pods.Creation) error {
	pod := creation.Pod
	var namespace corev1.Namespace
	key := client.ObjectKey{Name: pod.Namespace}
	err := in.Catalog.cached.Get(ctx, key, &namespace, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) {
		err = in.Live.Get(ctx, key, &namespace)
	}
	if err != nil {
		return fmt.Errorf("reading the namespace to match SidecarSets against: %w", err)
	}
	sets, err := in.Catalog.Selecting(ctx, pod, namespace.Labels)
	if err != nil {
		return err
	}
	var chosen []Choice
	for _, set := range inOrder(sets) {
		version, err := in.version(ctx, set, pod)
		if err != nil {
			return fmt.Errorf("SidecarSet %s: %w", set.Name, err)
		}
		chosen = append(chosen, Choice{Set: set.Name, Version: version})
	}
	warnings, err := Into(pod, chosen, in.SortContainers, time.Now())
	for _, warning := range warnings {
		creation.Warn(warning)
	}
	return err
}

// inOrder drops the sets that a canary displaces, and puts first those that name the pod's namespace.
func inOrder(sets []*spec.Set) []*spec.Set {
	displaced := map[string]bool{}
	for _, set := range sets {
		displaced[spec.Base(set)] = true
	}
	sets = slices.DeleteFunc(sets, func(set *spec.Set) bool { return displaced[set.Name] && !spec.IsCanary(set) })
	general := func(set *spec.Set) bool {
		return !slices.ContainsFunc(requirements(set.Spec.NamespaceSelector), func(r labels.Requirement) bool {
			return r.Key() == corev1.LabelMetadataName && r.Values().Len() > 0
		})
	}
	slices.SortFunc(sets, func(a, b *spec.Set) int {
		return cmp.Or(rollout.FalseFirst(general(a), general(b)), cmp.Compare(a.Name, b.Name))
	})
	return sets
}

func (in *Injector) version(ctx context.Context, set *spec.Set, pod *corev1.Pod) (*spec.Version, error) {
	if set.Fault != nil || set.Spec.InjectionStrategy.Revision == nil {
		return set.Latest, set.Fault
	}
	stored, err := in.Revisions.Pinned(ctx, set.SidecarSet)
	if err != nil {
		return nil, fmt.Errorf("spec.injectionStrategy.revision: %w; pin another, or remove the pin", err)
	}
	if !getsPinned(set, stored.Name, pod) {
		return set.Latest, nil
	}
	known, _ := in.Catalog.compiled.Get(stored.UID)
	if version, ok := known.(*spec.Version); ok {
		return version, nil
	}
	version, err := spec.VersionOf(stored)
	if err == nil {
		in.Catalog.compiled.Add(stored.UID, version)
	}
	return version, err
}

func getsPinned(set *spec.Set, pinned string, pod *corev1.Pod) bool {
	strategy := &set.Spec.UpdateStrategy
	if strategy.Paused || set.Spec.InjectionStrategy.Revision.Policy != pub.PinPartial || !set.Rolling.Matches(labels.Set(pod.Labels)) {
		return true
	}
	if strategy.Partition == nil || strategy.Partition.Type == intstr.Int {
		return false
	}
	const lots = 10000
	share, _ := rollout.Amount(strategy.Partition, lots, rollout.RoundUp)
	// A pod's second pass through admission keeps the lot that it drew.
	entries, _ := record.Entries(pod, record.HashAnnotation)
	if drawn := entries[set.Name].Revision; share > 0 && share < lots && (drawn == pinned || drawn == set.Latest.Revision) {
		return drawn == pinned
	}
	return rand.N(lots) < share
}

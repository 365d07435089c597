package admit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/spec"
)

const (
	claimIndex = "claims"
	// liveSets is how many sets are read from the API server, so that one written a
	// moment ago counts. Beyond that the cache is asked.
	liveSets = 100
	// maxConflicts bounds the sets that one answer names.
	maxConflicts = 10
)

// IndexClaims files sets by the names that they can conflict over.
func IndexClaims(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &v1beta1.SidecarSet{}, claimIndex, func(object client.Object) []string {
		if set, ok := object.(*v1beta1.SidecarSet); ok {
			return claims(&set.Spec.SidecarSetContent)
		}
		return nil
	})
}

// claims decodes nothing but names. What is malformed claims none.
func claims(content *pub.SidecarSetContent) []string {
	type named struct {
		Name string `json:"name"`
	}
	var names []string
	for _, container := range slices.Concat(content.Containers, content.InitContainers) {
		if c := (named{}); json.Unmarshal(container.JSON, &c) == nil {
			names = append(names, c.Name)
		}
	}
	if volumes := []named{}; content.Volumes != nil && json.Unmarshal(content.Volumes.JSON, &volumes) == nil {
		for _, volume := range volumes {
			names = append(names, volume.Name)
		}
	}
	for _, patch := range content.PatchPodMetadata {
		names = slices.AppendSeq(names, maps.Keys(patch.Annotations))
	}
	return names
}

// rivals lists the sets whose selectors may overlap, by name. It leaves out only some that share no claim.
func (v *verdict) rivals(ctx context.Context) (map[string]*v1beta1.SidecarSet, error) {
	rivals := map[string]*v1beta1.SidecarSet{}
	add := func(reader client.Reader, options ...client.ListOption) (more bool, err error) {
		var list v1beta1.SidecarSetList
		if err := reader.List(ctx, &list, options...); err != nil {
			return false, fmt.Errorf("listing SidecarSets to check for conflicts: %w", err)
		}
		for i := range list.Items {
			other := &list.Items[i]
			related := other.Name == v.set.Name || other.Name == spec.Base(v.set) || spec.Base(other) == v.set.Name
			if !related && rivals[other.Name] == nil && v.overlap(other) != apart {
				rivals[other.Name] = other
			}
		}
		return list.Continue != "", nil
	}
	if more, err := add(v.Live, client.Limit(liveSets)); err != nil || !more {
		return rivals, err
	}
	cached, err := v.Cached(ctx)
	for _, claim := range claims(&v.set.Spec.SidecarSetContent) {
		if err == nil {
			_, err = add(cached, client.MatchingFields{claimIndex: claim}, client.UnsafeDisableDeepCopy)
		}
	}
	return rivals, err
}

func (v *verdict) overlap(other *v1beta1.SidecarSet) overlap {
	pods := overlapOf(v.set.Spec.Selector, other.Spec.Selector)
	if pods == apart || v.set.Spec.NamespaceSelector == nil || other.Spec.NamespaceSelector == nil {
		return pods
	}
	return min(pods, overlapOf(v.set.Spec.NamespaceSelector, other.Spec.NamespaceSelector))
}

func (v *verdict) checkConflicts(ctx context.Context) error {
	rivals, err := v.rivals(ctx)
	if err != nil {
		return err
	}
	named := 0
	for _, name := range slices.Sorted(maps.Keys(rivals)) {
		theirs, err := spec.Decode(&rivals[name].Spec.SidecarSetContent)
		if err != nil { // It refuses its pods anyway.
			continue
		}
		faults := conflicts(v.set.Latest.Content, theirs, name)
		for _, fault := range faults {
			if v.overlap(rivals[name]) == overlapping {
				v.refuse(fault)
			} else {
				v.warn(fault)
			}
		}
		if named += min(len(faults), 1); named == maxConflicts {
			break
		}
	}
	return nil
}

func conflicts(ours, theirs *spec.Content, other string) (faults field.ErrorList) {
	conflict := func(path *field.Path, what, name, remedy string) {
		faults = append(faults, field.Invalid(path, name,
			fmt.Sprintf("%s %s is in conflict with SidecarSet %s, which can select the same pods; %s, or make the selectors disjoint", what, name, other, remedy)))
	}
	eachContainer(ours, func(c *spec.Container, path *field.Path, init bool) {
		list := theirs.Containers
		if init {
			list = theirs.InitContainers
		}
		if slices.ContainsFunc(list, func(t spec.Container) bool { return t.Name == c.Name }) {
			conflict(path.Child("name"), "container", c.Name, "rename it")
		}
	})
	for i, volume := range ours.Volumes {
		for _, their := range theirs.Volumes {
			if their.Name == volume.Name && !equality.Semantic.DeepEqual(their, volume) {
				conflict(spec.Path("volumes").Index(i), "volume", volume.Name, "rename it, define it alike")
			}
		}
	}
	for i, patch := range ours.Patches {
		for _, their := range theirs.Patches {
			policies := []pub.SidecarPatchPolicy{patch.PatchPolicy, their.PatchPolicy}
			if slices.Contains(policies, pub.PatchRetain) || !slices.Contains(policies, pub.PatchOverwrite) {
				continue
			}
			for _, key := range slices.Sorted(maps.Keys(patch.Annotations)) {
				if _, both := their.Annotations[key]; both {
					conflict(spec.Path("patchPodMetadata").Index(i).Child("annotations"), "annotation", key, "use Retain")
				}
			}
		}
	}
	return faults
}

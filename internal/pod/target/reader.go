package target

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/settings"
)

// AllowList names the custom kinds that may be targets.
type AllowList struct{ Workloads []Entry }

// Entry permits one kind.
type Entry struct {
	schema.GroupVersionKind
	ReplicasPath string
	// SubResources may stand between the workload and its pods.
	SubResources []schema.GroupKind
}

func (l *AllowList) find(kind schema.GroupKind) (Entry, bool) {
	if l != nil {
		for _, entry := range l.Workloads {
			if entry.GroupKind() == kind {
				return entry, true
			}
		}
	}
	return Entry{}, false
}

// Reader reads targets from the API server. Caches hold too little of them, and
// a workload creates pods sooner than a cache learns that it was scaled.
type Reader struct {
	Live   client.Reader
	Mapper meta.RESTMapper
	// BuiltIn are permitted without the list.
	BuiltIn []schema.GroupKind
	List    *settings.Latest[AllowList]
}

// Permit returns the kind's entry, or an Obstacle. Only a custom kind needs the settings.
func (r *Reader) Permit(ctx context.Context, kind schema.GroupKind) (Entry, error) {
	if slices.Contains(r.BuiltIn, kind) {
		return Entry{GroupVersionKind: kind.WithVersion(versions[kind])}, nil
	}
	list, err := r.List.Get(ctx)
	switch entry, found := list.find(kind); {
	case found:
		return entry, nil
	case err != nil:
		return entry, Obstructed(Unreadable, "kind %s needs the allow-list, which cannot be read: %v", kind, err)
	default:
		return entry, Obstructed(NotAllowed, "kind %s is not supported; add it to key %s of ConfigMap %s/%s", kind, r.List.Key, r.List.Source.Namespace, settings.Name)
	}
}

// Workload is a target as it is stored.
type Workload struct {
	*unstructured.Unstructured
	Entry Entry
}

// Read returns the target, or an Obstacle if it is missing or may not be read.
func (r *Reader) Read(ctx context.Context, namespace string, reference pub.TargetReference) (*Workload, error) {
	ref := Of(reference)
	entry, err := r.Permit(ctx, ref.GroupKind)
	if err != nil {
		return nil, err
	}
	w := &Workload{Unstructured: &unstructured.Unstructured{}, Entry: entry}
	mapping, err := r.Mapping(ref.WithVersion(cmp.Or(entry.Version, reference.GroupVersionKind().Version)))
	if err == nil {
		w.SetGroupVersionKind(mapping.GroupVersionKind)
		err = r.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, w.Unstructured)
	}
	switch {
	case err == nil:
		return w, nil
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err), len(nameFaults(ref.Name)) > 0:
		return nil, Obstructed(Missing, "%s does not exist; create it, or delete this object", ref)
	case apierrors.IsForbidden(err):
		return nil, Obstructed(Unreadable, "the manager may not read %s; grant it get, list and watch on that kind", ref)
	default:
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
}

// Mapping prefers the given version, which may no longer be served.
func (r *Reader) Mapping(kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	if kind.Version != "" {
		if mapping, err := r.Mapper.RESTMapping(kind.GroupKind(), kind.Version); !meta.IsNoMatchError(err) {
			return mapping, err
		}
	}
	return r.Mapper.RESTMapping(kind.GroupKind())
}

// Package history keeps the ControllerRevisions of SidecarSets, in the manager's namespace.
package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/overtaken"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/revision"
)

// maxCollisions bounds the names tried in one round.
const maxCollisions = 16

// ErrNoSuchRevision says that a pin names none of the set's revisions.
var ErrNoSuchRevision = errors.New("the set has no such revision")

// Store reads and writes revisions.
type Store struct {
	Namespace string
	Writer    client.Writer
	Live      client.Reader
	// Cached needs revision.IndexByController. It is nil if no cache covers the namespace.
	Cached client.Reader
}

// History is one set's revisions, oldest first. They are shared: treat them as read-only.
type History []appsv1.ControllerRevision

// Latest is the newest revision.
func (h History) Latest() *appsv1.ControllerRevision { return &h[len(h)-1] }

// Pinned finds the revision that a pin names, or returns nil.
func (h History) Pinned(pin *pub.SidecarSetPin) *appsv1.ControllerRevision {
	if pin == nil {
		return nil
	}
	name, version := ptr.Deref(pin.RevisionName, ""), ptr.Deref(pin.CustomVersion, "")
	for i := range slices.Backward(h) {
		if h[i].Name == name || name == "" && version != "" && h[i].Labels[pub.SidecarSetCustomVersionLabel] == version {
			return &h[i]
		}
	}
	return nil
}

func (s *Store) list(ctx context.Context, set *v1beta1.SidecarSet, live bool) (History, error) {
	reader, queries := s.Live, []client.MatchingFields{nil}
	if !live && s.Cached != nil {
		reader, queries = s.Cached, revision.Claimable(set.UID)
	}
	var all History
	for _, query := range queries {
		options := []client.ListOption{client.InNamespace(s.Namespace), client.MatchingLabels{pub.SidecarSetNameLabel: set.Name}, client.UnsafeDisableDeepCopy}
		if query != nil {
			options = append(options, query)
		}
		var list appsv1.ControllerRevisionList
		if err := reader.List(ctx, &list, options...); err != nil {
			return nil, fmt.Errorf("listing revisions: %w", err)
		}
		all = append(all, list.Items...)
	}
	// A revision without a controller is what a restored backup or an orphaning deletion leaves.
	all = slices.DeleteFunc(all, func(r appsv1.ControllerRevision) bool {
		owner := metav1.GetControllerOfNoCopy(&r)
		return owner != nil && owner.UID != set.UID
	})
	slices.SortFunc(all, func(a, b appsv1.ControllerRevision) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

// Read asks the API server for the set's history.
func (s *Store) Read(ctx context.Context, set *v1beta1.SidecarSet) (History, error) {
	return s.list(ctx, set, true)
}

// Pinned finds the revision that the set pins. Only the API server is believed that there is none.
func (s *Store) Pinned(ctx context.Context, set *v1beta1.SidecarSet) (*appsv1.ControllerRevision, error) {
	for _, live := range []bool{false, true} {
		all, err := s.list(ctx, set, live)
		if err != nil {
			return nil, err
		}
		if found := all.Pinned(set.Spec.InjectionStrategy.Revision); found != nil {
			return found, nil
		}
	}
	return nil, ErrNoSuchRevision
}

// Sync returns the set's history, which ends in the revision of its present
// spec, and the collision count for its status.
func (s *Store) Sync(ctx context.Context, set *spec.Set) (History, int32, error) {
	data, collisions := set.Latest.RevisionData(), ptr.Deref(set.Status.CollisionCount, 0)
	all, err := s.list(ctx, set.SidecarSet, false)
	if err != nil {
		return nil, 0, err
	}
	// A set that was never edited has no revision that the cache could hide. That
	// spares many new sets a search each, through all revisions there are.
	unedited := set.Generation == 1
	if len(all) > 0 && holds(all.Latest(), data) && isCurrent(all.Latest(), set) && (unedited || all.Latest().Name == set.Status.LatestRevision) {
		return all, collisions, nil
	}
	if !unedited || len(all) > 0 {
		if all, err = s.list(ctx, set.SidecarSet, true); err != nil {
			return nil, 0, err
		}
	}
	next, found := int64(1), -1
	for i := range all {
		if next = all[i].Revision + 1; holds(&all[i], data) {
			found = i
		}
	}
	var latest *appsv1.ControllerRevision
	switch {
	case found < 0:
		latest, collisions, err = s.create(ctx, set, data, next, collisions)
	case found < len(all)-1:
		latest, err = s.reuse(ctx, set, &all[found], next)
	default:
		latest, err = s.reuse(ctx, set, &all[found], all[found].Revision)
	}
	if err != nil {
		return nil, 0, err
	}
	earlier := slices.DeleteFunc(slices.Clone(all), func(r appsv1.ControllerRevision) bool { return r.Name == latest.Name })
	return append(earlier, *latest), collisions, nil
}

// holds compares by meaning, so that no change of library makes a new revision.
func holds(stored *appsv1.ControllerRevision, data []byte) bool {
	if bytes.Equal(stored.Data.Raw, data) {
		return true
	}
	content, err := spec.DecodeRevision(stored.Data.Raw)
	return err == nil && bytes.Equal(content.RevisionData(), data)
}

func isCurrent(stored *appsv1.ControllerRevision, set *spec.Set) bool {
	version := set.Spec.CustomVersion
	return metav1.IsControlledBy(stored, set) && (version == "" || stored.Labels[pub.SidecarSetCustomVersionLabel] == version)
}

func mark(stored *appsv1.ControllerRevision, set *spec.Set, number int64) {
	stored.Revision = number
	if !metav1.IsControlledBy(stored, set) {
		stored.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, v1beta1.GroupVersion.WithKind("SidecarSet"))}
	}
	if version := set.Spec.CustomVersion; version != "" {
		metav1.SetMetaDataLabel(&stored.ObjectMeta, pub.SidecarSetCustomVersionLabel, version)
	}
}

func (s *Store) reuse(ctx context.Context, set *spec.Set, stored *appsv1.ControllerRevision, number int64) (*appsv1.ControllerRevision, error) {
	if stored.Revision == number && isCurrent(stored, set) {
		return stored, nil
	}
	stored = stored.DeepCopy()
	mark(stored, set, number)
	// A patch would re-encode the data, and the server refuses any change to its bytes.
	if err := s.Writer.Update(ctx, stored); err != nil {
		return nil, fmt.Errorf("updating revision %s: %w", stored.Name, err)
	}
	return stored, nil
}

func (s *Store) create(ctx context.Context, set *spec.Set, data []byte, number int64, first int32) (*appsv1.ControllerRevision, int32, error) {
	for collisions := first; collisions < first+maxCollisions; collisions++ {
		name := revision.NameFor(set.Name, data, collisions)
		created := &appsv1.ControllerRevision{Data: runtime.RawExtension{Raw: data}, ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: name,
			Labels: labels.Merge(set.Labels, labels.Set{pub.SidecarSetNameLabel: set.Name, revision.HashLabel: revision.HashOf(name)}),
			Annotations: labels.Merge(set.Annotations, labels.Set{
				pub.SidecarSetHashAnnotation: set.Latest.Hash, pub.SidecarSetHashWithoutImageAnnotation: set.Latest.HashWithoutImage,
			}),
		}}
		mark(created, set, number)
		err := s.Writer.Create(ctx, created)
		if err == nil {
			return created, collisions, nil
		}
		var taken appsv1.ControllerRevision
		if apierrors.IsAlreadyExists(err) {
			err = s.Live.Get(ctx, client.ObjectKeyFromObject(created), &taken)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("creating revision %s: %w", name, err)
		}
		// A deleted namesake's revision may still await the garbage collector.
		if taken.Labels[pub.SidecarSetNameLabel] == set.Name && holds(&taken, data) {
			adopted, err := s.reuse(ctx, set, &taken, number)
			return adopted, collisions, err
		}
	}
	return nil, 0, fmt.Errorf("%d revision names in a row are taken by other data", maxCollisions)
}

// Surplus lists the oldest revisions beyond the set's limit that nothing refers to.
func (h History) Surplus(set *v1beta1.SidecarSet, inUse sets.Set[string]) History {
	excess := len(h) - max(int(ptr.Deref(set.Spec.RevisionHistoryLimit, spec.DefaultHistoryLimit)), 1)
	pinned := h.Pinned(set.Spec.InjectionStrategy.Revision)
	var surplus History
	for i := 0; i < len(h)-1 && len(surplus) < excess; i++ {
		if &h[i] != pinned && !inUse.Has(h[i].Name) {
			surplus = append(surplus, h[i])
		}
	}
	return surplus
}

// Delete removes revisions, unless they have changed since they were read.
func (s *Store) Delete(ctx context.Context, surplus History) error {
	for i := range surplus {
		r := &surplus[i]
		err := s.Writer.Delete(ctx, r, client.Preconditions{UID: &r.UID, ResourceVersion: &r.ResourceVersion})
		if overtaken.Ignore(err) != nil {
			return fmt.Errorf("deleting revision %s: %w", r.Name, err)
		}
	}
	return nil
}

// Earlier finds the content that has a hash without images, or returns nil.
func (h History) Earlier(hashWithoutImage string) *spec.Content {
	for i := range h {
		if version, err := spec.VersionOf(&h[i]); err == nil && version.HashWithoutImage == hashWithoutImage {
			return version.Content
		}
	}
	return nil
}

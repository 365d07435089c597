package revision

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/overtaken"
	"refit.dev/refit/internal/podtemplate"
)

const (
	controllerIndex = "controller"
	noController    = "none"
	// maxCollisions bounds the names tried in one round.
	maxCollisions = 16
)

// IndexByController must be called once before a Keeper reads from the cache.
func IndexByController(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &appsv1.ControllerRevision{}, controllerIndex, func(object client.Object) []string {
		if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
			return []string{string(owner.UID)}
		}
		return []string{noController}
	})
}

// Claimable selects, from the cache, the revisions that an object controls and then those that nobody does.
func Claimable(owner types.UID) []client.MatchingFields {
	return []client.MatchingFields{{controllerIndex: string(owner)}, {controllerIndex: noController}}
}

// Keeper reads and writes revisions.
type Keeper struct {
	Client client.Client
	Live   client.Reader
}

// Memo saves one workload's rounds from decoding its revisions again, and from
// asking again for those that are gone. The zero value is ready.
type Memo struct {
	templates map[types.UID]*podtemplate.Template
	absent    sets.Set[string]
	// collisions holds a raised count until the status has it.
	collisions int32
}

// Sync returns the workload's history, after creating or renumbering the
// revision of its template if need be. Only the API server is believed when a
// revision seems to be missing, since pods are recreated for that.
func (k *Keeper) Sync(ctx context.Context, w *Workload, memo *Memo) (History, error) {
	w.CollisionCount = max(w.CollisionCount, memo.collisions)
	stored, err := k.cached(ctx, w)
	if err != nil {
		return History{}, err
	}
	history := choose(w, memo.decode(stored))
	if history.upToDate(w) && memo.absent.IsSuperset(history.lacking(w)) {
		return history, nil
	}

	if stored, err = k.listed(ctx, w); err != nil {
		return History{}, err
	}
	history = choose(w, memo.decode(stored))
	if !history.upToDate(w) && w.Object.GetDeletionTimestamp() == nil {
		var update *appsv1.ControllerRevision
		collisions := w.CollisionCount
		if history.Update == nil {
			update, collisions, err = k.create(ctx, w, history.nextNumber())
		} else {
			update, err = k.renumber(ctx, w, history.Update, history.nextNumber())
		}
		if err != nil {
			return History{}, err
		}
		stored = slices.DeleteFunc(stored, func(r appsv1.ControllerRevision) bool { return r.Name == update.Name })
		history = choose(w, memo.decode(append(stored, *update)))
		history.CollisionCount, memo.collisions = collisions, collisions
	}
	memo.absent = history.lacking(w)
	return history, nil
}

// Preview returns the history that Sync would, and writes nothing.
func (k *Keeper) Preview(ctx context.Context, w *Workload) (History, error) {
	stored, err := k.listed(ctx, w)
	if err != nil {
		return History{}, err
	}
	history := choose(w, new(Memo).decode(stored))
	if history.upToDate(w) {
		return history, nil
	}
	if history.Update != nil {
		history.Update.Revision, history.Update.Annotations = history.nextNumber(), labels.Merge(history.Update.Annotations, w.Stamp)
		return choose(w, history.All), nil
	}
	data, err := encode(w.Template)
	if err != nil {
		return History{}, fmt.Errorf("encoding the template: %w", err)
	}
	return choose(w, append(history.All, &Revision{w.newRevision(data, w.CollisionCount, history.nextNumber()), w.Template})), nil
}

// HasSurplus reports whether Trim would delete anything.
func (h *History) HasSurplus(w *Workload) bool { return len(h.surplus(w)) > 0 }

// Trim deletes the unused revisions beyond the workload's limit.
func (k *Keeper) Trim(ctx context.Context, w *Workload, history *History) error {
	for _, r := range history.surplus(w) {
		err := k.Client.Delete(ctx, r.ControllerRevision, client.Preconditions{UID: &r.UID, ResourceVersion: &r.ResourceVersion})
		if overtaken.Ignore(err) != nil {
			return fmt.Errorf("deleting revision %s: %w", r.Name, err)
		}
	}
	return nil
}

// Orphans lists the revisions that nobody controls.
func (h *History) Orphans() []*Revision {
	return slices.DeleteFunc(slices.Clone(h.All), func(r *Revision) bool {
		return metav1.GetControllerOfNoCopy(r) != nil || r.DeletionTimestamp != nil
	})
}

// Adopt makes the orphans the workload's.
func (k *Keeper) Adopt(ctx context.Context, w *Workload, history *History) error {
	for _, r := range history.Orphans() {
		adopted := r.DeepCopy()
		adopted.OwnerReferences = append(adopted.OwnerReferences, w.Owner)
		if err := k.Client.Update(ctx, adopted); overtaken.Ignore(err) != nil {
			return fmt.Errorf("adopting revision %s: %w", r.Name, err)
		}
	}
	return nil
}

func (k *Keeper) cached(ctx context.Context, w *Workload) ([]appsv1.ControllerRevision, error) {
	var stored []appsv1.ControllerRevision
	for _, controller := range Claimable(w.Object.GetUID()) {
		var list appsv1.ControllerRevisionList
		if err := k.Client.List(ctx, &list, client.InNamespace(w.Object.GetNamespace()), controller,
			client.MatchingLabelsSelector{Selector: w.Selector}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing cached revisions: %w", err)
		}
		stored = append(stored, list.Items...)
	}
	return withRecorded(ctx, k.Client, w, stored)
}

func (k *Keeper) listed(ctx context.Context, w *Workload) ([]appsv1.ControllerRevision, error) {
	var list appsv1.ControllerRevisionList
	if err := k.Live.List(ctx, &list, client.InNamespace(w.Object.GetNamespace()), client.MatchingLabelsSelector{Selector: w.Selector}); err != nil {
		return nil, fmt.Errorf("listing revisions: %w", err)
	}
	return withRecorded(ctx, k.Live, w, slices.DeleteFunc(list.Items, func(r appsv1.ControllerRevision) bool {
		owner := metav1.GetControllerOfNoCopy(&r)
		return owner != nil && owner.UID != w.Object.GetUID()
	}))
}

// withRecorded adds the revisions that the status names but the workload does
// not control: a namesake may have stored the same template first.
func withRecorded(ctx context.Context, reader client.Reader, w *Workload, stored []appsv1.ControllerRevision) ([]appsv1.ControllerRevision, error) {
	for _, name := range []string{w.UpdateName, w.CurrentName} {
		if name == "" || slices.ContainsFunc(stored, func(r appsv1.ControllerRevision) bool { return r.Name == name }) {
			continue
		}
		var r appsv1.ControllerRevision
		if err := reader.Get(ctx, client.ObjectKey{Namespace: w.Object.GetNamespace(), Name: name}, &r); err == nil {
			stored = append(stored, r)
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading revision %s: %w", name, err)
		}
	}
	return stored, nil
}

func (k *Keeper) create(ctx context.Context, w *Workload, number int64) (*appsv1.ControllerRevision, int32, error) {
	data, err := encode(w.Template)
	if err != nil {
		return nil, 0, fmt.Errorf("encoding the template: %w", err)
	}
	for collisions := w.CollisionCount; collisions < w.CollisionCount+maxCollisions; collisions++ {
		r := w.newRevision(data, collisions, number)
		err := k.Client.Create(ctx, r)
		if err == nil {
			return r, collisions, nil
		}
		if !apierrors.IsAlreadyExists(err) {
			return nil, 0, fmt.Errorf("creating revision %s: %w", r.Name, err)
		}
		var taken appsv1.ControllerRevision
		if err := k.Live.Get(ctx, client.ObjectKeyFromObject(r), &taken); err != nil {
			return nil, 0, fmt.Errorf("reading revision %s: %w", r.Name, err)
		}
		if template, err := decode(taken.Data.Raw); err == nil && template.Digest() == w.Template.Digest() {
			return &taken, collisions, nil
		}
	}
	return nil, 0, fmt.Errorf("%d revision names in a row are taken by other data", maxCollisions)
}

func (w *Workload) newRevision(data []byte, collisions int32, number int64) *appsv1.ControllerRevision {
	name, hashLabel := NameFor(w.Object.GetName(), data, collisions), HashLabel
	if w.PerNode {
		hashLabel = appsv1.ControllerRevisionHashLabelKey
	}
	return &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       w.Object.GetNamespace(),
			Name:            name,
			Labels:          labels.Merge(w.Template.Labels, labels.Set{hashLabel: HashOf(name)}),
			Annotations:     labels.Merge(w.Object.GetAnnotations(), w.Stamp),
			OwnerReferences: []metav1.OwnerReference{w.Owner},
		},
		Data:     runtime.RawExtension{Raw: data},
		Revision: number,
	}
}

func (k *Keeper) renumber(ctx context.Context, w *Workload, r *Revision, number int64) (*appsv1.ControllerRevision, error) {
	next := r.DeepCopy()
	next.Revision = number
	if next.Annotations == nil {
		next.Annotations = map[string]string{}
	}
	maps.Copy(next.Annotations, w.Stamp)
	// A patch would re-encode the data, and the server refuses any change to its bytes.
	if err := k.Client.Update(ctx, next); err != nil {
		return nil, fmt.Errorf("renumbering revision %s: %w", r.Name, err)
	}
	return next, nil
}

// decode relies on a revision's data being immutable.
func (m *Memo) decode(stored []appsv1.ControllerRevision) []*Revision {
	templates := make(map[types.UID]*podtemplate.Template, len(stored))
	all := make([]*Revision, len(stored))
	for i, r := range stored {
		template, known := m.templates[r.UID]
		if !known {
			template, _ = decode(r.Data.Raw) // pods of an unreadable revision are reported by the planner
		}
		templates[r.UID] = template
		all[i] = &Revision{ControllerRevision: &r, Template: template}
	}
	m.templates = templates
	return all
}

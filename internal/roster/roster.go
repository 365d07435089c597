// Package roster keeps, for each workload, the newest known version of the
// objects it controls. It merges what the watch delivers with what Refit's own
// writes returned, so a controller never waits for its cache and never decides
// on a view that lacks its own acts.
package roster

import (
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
)

// tombstoneLifetime is how long a deleted object is remembered for a watch that
// may still deliver its earlier versions.
const tombstoneLifetime = 10 * time.Minute

// Roster holds objects of one type that workloads of one kind control. The
// objects are shared with the cache: treat them as read-only.
type Roster[T client.Object] struct {
	kind string

	mu      sync.Mutex
	entries map[types.UID]*entry[T]
	byOwner map[types.UID]map[types.UID]*entry[T]
}

type entry[T client.Object] struct {
	object T
	owner  types.UID
	// watched is the version that the watch last delivered.
	watched string
	// aheadSince is set while the watch has yet to deliver what is known here.
	aheadSince time.Time
	deleting   bool
	gone       bool
	disowned   bool
}

// New makes a roster for the workloads of a kind in group apps.kruise.io.
func New[T client.Object](kind string) *Roster[T] {
	return &Roster[T]{kind: kind, entries: map[types.UID]*entry[T]{}, byOwner: map[types.UID]map[types.UID]*entry[T]{}}
}

// ControllerOf returns the object's controller if that is a workload of the
// given kind, in whichever API version.
func ControllerOf(object metav1.Object, kind string) *metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil || owner.Kind != kind || !strings.HasPrefix(owner.APIVersion, pub.Group+"/") {
		return nil
	}
	return owner
}

// Newer reports whether a is a later version than b of the same object.
func Newer(a, b metav1.Object) bool {
	order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	return err != nil || order > 0
}

// List returns what the owner controls, in no order.
func (r *Roster[T]) List(owner types.UID) []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	objects := make([]T, 0, len(r.byOwner[owner]))
	for _, e := range r.byOwner[owner] {
		if !e.gone && !e.disowned {
			objects = append(objects, e.object)
		}
	}
	return objects
}

// Count is about the length of List.
func (r *Roster[T]) Count(owner types.UID) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.byOwner[owner])
}

// Has reports whether any version of the object is known.
func (r *Roster[T]) Has(uid types.UID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries[uid] != nil
}

// Superseded reports whether this version of the object is known to be past.
func (r *Roster[T]) Superseded(object T) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[object.GetUID()]
	return e == nil || e.gone || Newer(e.object, object)
}

// Watched takes a version from the watch, and reports whether it is news.
func (r *Roster[T]) Watched(object T) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	uid, version := object.GetUID(), object.GetResourceVersion()
	known := r.entries[uid]
	if known != nil && !known.aheadSince.IsZero() {
		known.watched = version
		caughtUp := version == known.object.GetResourceVersion() && !known.deleting
		if known.gone || !caughtUp && !Newer(object, known.object) {
			return false
		}
	}
	news := known == nil || version != known.object.GetResourceVersion()
	r.remove(uid)
	if owner := ControllerOf(object, r.kind); owner != nil {
		r.add(&entry[T]{object: object, owner: owner.UID, watched: version})
	}
	return news
}

// WatchedDeletion takes a deletion from the watch.
func (r *Roster[T]) WatchedDeletion(object T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(object.GetUID())
}

// Created takes the answer to a creation or an adoption.
func (r *Roster[T]) Created(object T, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.learn(object, now)
}

// Changed takes the answer to a patch.
func (r *Roster[T]) Changed(object T, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries[object.GetUID()] != nil { // else the watch was quicker, with a deletion
		r.learn(object, now)
	}
}

// Deleted notes that this very version of the object was deleted. It is listed
// as terminating until the watch says more.
func (r *Roster[T]) Deleted(object T, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[object.GetUID()]
	if e == nil || Newer(e.object, object) {
		return
	}
	if terminating, ok := object.DeepCopyObject().(T); ok {
		terminating.SetDeletionTimestamp(&metav1.Time{Time: now})
		e.object, e.deleting = terminating, true
		e.markAhead(now)
	}
}

// Outdated notes that the server has moved past this version of the object.
func (r *Roster[T]) Outdated(object T, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[object.GetUID()]; e != nil && !Newer(e.object, object) {
		e.markAhead(now)
	}
}

// BehindSince is when the watch began to owe the oldest thing it still owes the
// owner. It is zero if the watch has caught up.
func (r *Roster[T]) BehindSince(owner types.UID, now time.Time) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	var oldest time.Time
	for uid, e := range r.byOwner[owner] {
		switch {
		case e.aheadSince.IsZero():
		case e.gone:
			if now.Sub(e.aheadSince) > tombstoneLifetime {
				r.remove(uid)
			}
		case oldest.IsZero() || e.aheadSince.Before(oldest):
			oldest = e.aheadSince
		}
	}
	return oldest
}

// Forget drops what the watch never delivered of an owner that is gone, and so
// will never take back.
func (r *Roster[T]) Forget(owner types.UID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for uid, e := range r.byOwner[owner] {
		if e.watched == "" || e.gone {
			r.remove(uid)
		}
	}
}

// learn takes a version that came straight from the server.
func (r *Roster[T]) learn(object T, now time.Time) {
	owner := ControllerOf(object, r.kind)
	e := r.entries[object.GetUID()]
	if e == nil {
		if owner == nil {
			return
		}
		e = &entry[T]{object: object, owner: owner.UID}
		r.add(e)
	} else if !Newer(object, e.object) {
		return
	}
	object.SetManagedFields(nil)
	e.object, e.deleting, e.disowned = object, false, owner == nil || owner.UID != e.owner
	e.markAhead(now)
}

func (e *entry[T]) markAhead(now time.Time) {
	if e.aheadSince.IsZero() {
		e.aheadSince = now
	}
}

func (r *Roster[T]) add(e *entry[T]) {
	if r.byOwner[e.owner] == nil {
		r.byOwner[e.owner] = map[types.UID]*entry[T]{}
	}
	uid := e.object.GetUID()
	r.entries[uid], r.byOwner[e.owner][uid] = e, e
}

func (r *Roster[T]) remove(uid types.UID) {
	e := r.entries[uid]
	if e == nil {
		return
	}
	delete(r.entries, uid)
	delete(r.byOwner[e.owner], uid)
	if len(r.byOwner[e.owner]) == 0 {
		delete(r.byOwner, e.owner)
	}
}

// Package job is what BroadcastJob, AdvancedCronJob and EphemeralJob share:
// their conditions, their writes, and what one round leaves to the next.
package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/overtaken"
)

// Options configure one kind's controller.
type Options struct {
	Workers     int
	RateLimiter *alarm.Backoff
	Recorder    record.EventRecorder
	Clock       clock.PassiveClock
}

// Controller gives the options in controller-runtime's terms.
func (o Options) Controller() controller.Options {
	return controller.Options{MaxConcurrentReconciles: o.Workers, RateLimiter: o.RateLimiter}
}

// ErrMoved ends a round whose object is no longer as the round saw it. The
// watch brings the next.
var ErrMoved = errors.New("the object has changed, or is being deleted")

// Conclude turns the end of a round into the controller's answer.
func (o Options) Conclude(request reconcile.Request, wake *alarm.Alarm, err error) (reconcile.Result, error) {
	if errors.Is(err, ErrMoved) {
		err = nil
	}
	return o.RateLimiter.Conclude(request, o.Clock.Now(), wake.At, err)
}

// Reread replaces a cached object with the API server's, before a round acts on
// it. A pause, an end or a deletion thus holds at once.
func Reread(ctx context.Context, live client.Reader, object client.Object) error {
	uid := object.GetUID()
	if err := live.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return moved("reading the object anew", err)
	}
	if object.GetUID() != uid || object.GetDeletionTimestamp() != nil {
		return ErrMoved
	}
	return nil
}

// WriteStatus stores a status if the object is still at its version, or has its
// UID if that is unset. The object takes the answer.
func WriteStatus[S any](ctx context.Context, writer client.Client, object client.Object, status *S) error {
	guard := jsonpatch.NewOperation("replace", "/metadata/resourceVersion", object.GetResourceVersion())
	if object.GetResourceVersion() == "" {
		guard = jsonpatch.NewOperation("test", "/metadata/uid", object.GetUID())
	}
	body, err := json.Marshal([]jsonpatch.Operation{guard, jsonpatch.NewOperation("add", "/status", status)})
	if err == nil {
		err = writer.Status().Patch(ctx, object, client.RawPatch(types.JSONPatchType, body))
	}
	return moved("writing the status", err)
}

// After is so many seconds after a time, without overflow.
func After[N int32 | int64](start *metav1.Time, seconds N) time.Time {
	return start.Add(task.Seconds(seconds))
}

// Expire deletes a finished job once its TTL has passed, unless it was edited meanwhile.
func Expire(ctx context.Context, writer client.Client, object client.Object, finished *metav1.Time, ttl *int32, wake *alarm.Alarm) error {
	if finished == nil || ttl == nil || !wake.Passed(After(finished, *ttl)) {
		return nil
	}
	return moved("deleting the job after its TTL", writer.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground),
		client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}))
}

func moved(doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case overtaken.Is(err):
		return ErrMoved
	default:
		return fmt.Errorf("%s: %w", doing, err)
	}
}

// Memories hold what an object's rounds pass on to each other. They save work
// and repeated events; a manager that starts without them does the same things.
// The zero value is ready.
type Memories[M any] struct {
	mu     sync.Mutex
	byName map[types.NamespacedName]remembered[M]
}

type remembered[M any] struct {
	uid    types.UID
	memory *M
}

// Recall needs no further lock, because an object's rounds never overlap.
func (m *Memories[M]) Recall(object client.Object) *M {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byName == nil {
		m.byName = map[types.NamespacedName]remembered[M]{}
	}
	name := client.ObjectKeyFromObject(object)
	if m.byName[name].uid != object.GetUID() {
		m.byName[name] = remembered[M]{object.GetUID(), new(M)}
	}
	return m.byName[name].memory
}

// Forget returns the UID of the object that had the name, if one is remembered.
func (m *Memories[M]) Forget(name types.NamespacedName) types.UID {
	m.mu.Lock()
	defer m.mu.Unlock()
	uid := m.byName[name].uid
	delete(m.byName, name)
	return uid
}

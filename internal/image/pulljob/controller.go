// Package pulljob is the ImagePullJob controller. It asks nodes to pull by
// writing tasks into their NodeImages, and counts their answers.
package pulljob

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/pullsecret"
	"refit.dev/refit/internal/image/store"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/overtaken"
)

type controller struct {
	Options
	client  client.Client
	live    client.Reader
	secrets *pullsecret.Copier
	recent  store.Recent[*v1beta1.ImagePullJob]

	mu       sync.Mutex
	memories map[client.ObjectKey]*memory
}

// memory is what one job's rounds hand on. Losing it repeats an event or a refused write.
type memory struct {
	uid     types.UID
	said    sets.Set[note]
	refused map[string]string
	// refusedAt is when the last refusal came.
	refusedAt metav1.Time
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, job := request.NamespacedName, &v1beta1.ImagePullJob{}
	if err := c.client.Get(ctx, key, job); apierrors.IsNotFound(err) {
		c.recent.Forget(key)
		c.forget(key)
		return reconcile.Result{}, c.secrets.Release(ctx, key)
	} else if err != nil {
		return reconcile.Result{}, err
	}
	r := &round{controller: c, job: c.recent.Newest(job), clock: &alarm.Alarm{Now: c.Clock.Now()}}
	// After a conflict or a deletion, the watch brings the next round.
	if err := r.run(ctx); err != nil && !errors.Is(err, errOvertaken) {
		return reconcile.Result{}, err
	}
	return r.clock.Result(), nil
}

func (c *controller) recall(job *v1beta1.ImagePullJob) *memory {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := client.ObjectKeyFromObject(job)
	if m := c.memories[key]; m == nil || m.uid != job.UID {
		c.memories[key] = &memory{uid: job.UID, refused: map[string]string{}}
	}
	return c.memories[key]
}

func (c *controller) forget(key client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.memories, key)
}

var errOvertaken = errors.New("the job has changed")

// round is one look at one job.
type round struct {
	*controller
	job   *v1beta1.ImagePullJob
	clock *alarm.Alarm
}

func ended(job *v1beta1.ImagePullJob) bool {
	return job.DeletionTimestamp != nil || job.Status.CompletionTime != nil
}

func (r *round) run(ctx context.Context) error {
	if !ended(r.job) {
		if err := r.editFinalizers(ctx, controllerutil.AddFinalizer); err != nil {
			return err
		}
		if err := r.advance(ctx); err != nil || !ended(r.job) {
			return err
		}
	}
	key := client.ObjectKeyFromObject(r.job)
	r.forget(key)
	if len(r.job.Spec.PullSecrets) > 0 {
		if err := r.secrets.Release(ctx, key); err != nil {
			return fmt.Errorf("releasing the copies of pull secrets: %w", err)
		}
	}
	if err := r.editFinalizers(ctx, controllerutil.RemoveFinalizer); err != nil {
		return err
	}
	return r.deleteIfExpired(ctx)
}

// deleteIfExpired spares the jobs of a list, which needs their results and takes them with it.
func (r *round) deleteIfExpired(ctx context.Context) error {
	ttl, owner := r.job.Spec.CompletionPolicy.TTLSecondsAfterFinished, metav1.GetControllerOfNoCopy(r.job)
	if ttl == nil || r.job.DeletionTimestamp != nil || owner != nil && owner.Kind == "ImageListPullJob" ||
		!r.clock.Passed(r.job.Status.CompletionTime.Add(task.Seconds(*ttl))) {
		return nil
	}
	return asOvertaken(r.client.Delete(ctx, r.job, client.Preconditions{UID: &r.job.UID, ResourceVersion: &r.job.ResourceVersion}))
}

func (r *round) editFinalizers(ctx context.Context, edit func(client.Object, string) bool) error {
	after := r.job.DeepCopy()
	if !edit(after, pub.PullJobFinalizer) {
		return nil
	}
	return r.wrote(after, r.client.Patch(ctx, after, r.patch()))
}

func (r *round) report(ctx context.Context, status pub.ImagePullJobStatus) error {
	if equality.Semantic.DeepEqual(r.job.Status, status) {
		return nil
	}
	after := r.job.DeepCopy()
	after.Status = status
	return r.wrote(after, r.client.Status().Patch(ctx, after, r.patch()))
}

func (r *round) patch() client.Patch {
	return client.MergeFromWithOptions(r.job, client.MergeFromWithOptimisticLock{})
}

func (r *round) wrote(job *v1beta1.ImagePullJob, err error) error {
	if err == nil {
		r.job = job
		r.recent.Note(job)
	}
	return asOvertaken(err)
}

func asOvertaken(err error) error {
	if overtaken.Is(err) {
		return errOvertaken
	}
	return err
}

package predownload

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/task"
)

const (
	workers    = 3
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Minute
	crdRecheck = 10 * time.Second
)

// Downloader creates and deletes the jobs of one kind of workload. A nil one does nothing.
type Downloader struct {
	client client.Client
	live   client.Reader
	// index finds jobs by the UID of their controller, once indexed is set.
	index   string
	indexed atomic.Bool
	queue   workqueue.TypedRateLimitingInterface[types.UID]

	mu      sync.Mutex
	pending map[types.UID]*request
}

// request is what is still to be done for one workload.
type request struct {
	workload corev1.ObjectReference
	recorder record.EventRecorder
	// revision is empty if the workload's jobs are to go.
	revision string
	number   int64
	ignore   bool
	jobs     []*v1beta1.ImagePullJob
}

// New returns the Downloader of one kind, such as "CloneSet". If the kind's gate
// is not enabled it returns nil and watches nothing.
func New(mgr manager.Manager, kind string, enabled bool) (*Downloader, error) {
	if !enabled {
		return nil, nil
	}
	d := &Downloader{
		client:  mgr.GetClient(),
		live:    mgr.GetAPIReader(),
		index:   "predownload-" + kind,
		queue:   workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[types.UID](firstRetry, lastRetry)),
		pending: map[types.UID]*request{},
	}
	return d, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		d.run(ctx, mgr.GetFieldIndexer())
		return nil
	}))
}

// Sync is for every round of a workload's controller. It makes no request
// itself; failures are retried, and reported as events of the workload.
func (d *Downloader) Sync(ctx context.Context, r Rollout) {
	if d == nil || r.Object.GetDeletionTimestamp() != nil {
		return
	}
	if r.Complete && !d.mayHaveJobs(ctx, r.Owner.UID) || !r.Complete && !r.due() {
		return
	}
	next := &request{recorder: r.Recorder, ignore: r.Ignore, workload: corev1.ObjectReference{
		APIVersion: r.Owner.APIVersion, Kind: r.Owner.Kind, Namespace: r.Object.GetNamespace(), Name: r.Owner.Name, UID: r.Owner.UID,
	}}
	if !r.Complete {
		var err error
		if next.jobs, err = r.jobs(); err != nil {
			next.failed(err)
			return
		}
		next.revision, next.number = r.History.Update.Name, r.History.Update.Revision
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	// Repeating a request must not cut its back-off short.
	if last := d.pending[r.Owner.UID]; last != nil && last.revision == next.revision && last.number == next.number {
		return
	}
	d.pending[r.Owner.UID] = next
	d.queue.Forget(r.Owner.UID)
	d.queue.Add(r.Owner.UID)
}

func (d *Downloader) mayHaveJobs(ctx context.Context, owner types.UID) bool {
	if !d.indexed.Load() || d.requestOf(owner) != nil {
		return true
	}
	jobs, err := d.jobsOf(ctx, owner)
	return err != nil || len(jobs) > 0
}

func (d *Downloader) requestOf(owner types.UID) *request {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.pending[owner]
}

func (d *Downloader) jobsOf(ctx context.Context, owner types.UID) ([]v1beta1.ImagePullJob, error) {
	var jobs v1beta1.ImagePullJobList
	err := d.client.List(ctx, &jobs, client.MatchingFields{d.index: string(owner)}, client.UnsafeDisableDeepCopy)
	return jobs.Items, err
}

func (d *Downloader) run(ctx context.Context, indexer client.FieldIndexer) {
	defer d.queue.ShutDown()
	err := wait.PollUntilContextCancel(ctx, crdRecheck, true, func(ctx context.Context) (bool, error) {
		err := indexer.IndexField(ctx, &v1beta1.ImagePullJob{}, d.index, func(job client.Object) []string {
			if owner := metav1.GetControllerOfNoCopy(job); owner != nil && job.GetDeletionTimestamp() == nil {
				return []string{string(owner.UID)}
			}
			return nil
		})
		if err != nil {
			log.FromContext(ctx).Error(err, "Pre-download waits for the ImagePullJob CRD")
		}
		return err == nil, nil
	})
	if err != nil {
		return
	}
	// The first read waits for the cache to fill, which Sync must never do.
	if _, err := d.jobsOf(ctx, ""); err == nil {
		d.indexed.Store(true)
	}
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for owner, stop := d.queue.Get(); !stop; owner, stop = d.queue.Get() {
				d.serve(ctx, owner)
			}
		})
	}
	<-ctx.Done()
	d.queue.ShutDown()
	group.Wait()
}

func (d *Downloader) serve(ctx context.Context, owner types.UID) {
	defer d.queue.Done(owner)
	r := d.requestOf(owner)
	if r == nil {
		return
	}
	act := d.start
	if r.revision == "" {
		act = d.clear
	}
	if err := act(ctx, r); err != nil {
		log.FromContext(ctx).V(1).Info("Pre-download will be retried", "workload", r.workload.Namespace+"/"+r.workload.Name, "cause", err)
		d.queue.AddRateLimited(owner)
		return
	}
	d.queue.Forget(owner)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pending[owner] == r {
		delete(d.pending, owner)
	}
}

func (d *Downloader) clear(ctx context.Context, r *request) error {
	jobs, err := d.jobsOf(ctx, r.workload.UID)
	for i := range jobs {
		err = errors.Join(err, d.delete(ctx, &jobs[i]))
	}
	return err
}

func (d *Downloader) delete(ctx context.Context, job *v1beta1.ImagePullJob) error {
	return client.IgnoreNotFound(d.client.Delete(ctx, job, client.Preconditions{UID: &job.UID}))
}

// start marks the revision only once all of its jobs exist.
func (d *Downloader) start(ctx context.Context, r *request) error {
	var stored appsv1.ControllerRevision
	err := d.live.Get(ctx, client.ObjectKey{Namespace: r.workload.Namespace, Name: r.revision}, &stored)
	if err != nil || stored.Revision != r.number || decided(&stored) {
		return client.IgnoreNotFound(err)
	}
	for _, job := range r.jobs {
		err = errors.Join(err, d.create(ctx, r, job))
	}
	if err != nil {
		return err
	}
	label, other := CreatedLabel, IgnoredLabel
	if r.ignore {
		label, other = other, label
	}
	delete(stored.Labels, other)
	metav1.SetMetaDataLabel(&stored.ObjectMeta, label, "true")
	metav1.SetMetaDataAnnotation(&stored.ObjectMeta, numberAnnotation, strconv.FormatInt(r.number, 10))
	// A patch would re-encode the data, and the server refuses any change to its bytes.
	return d.client.Update(ctx, &stored)
}

func (d *Downloader) create(ctx context.Context, r *request, job *v1beta1.ImagePullJob) error {
	err := d.client.Create(ctx, job.DeepCopy())
	if err == nil {
		r.recorder.Eventf(&r.workload, corev1.EventTypeNormal, "CreatedImagePullJob", "created ImagePullJob %s for image %s", job.Name, job.Spec.Image)
		return nil
	}
	if !apierrors.IsAlreadyExists(err) {
		r.failed(fmt.Errorf("%s for image %s: %w", job.Name, job.Spec.Image, err))
		return err
	}
	var existing v1beta1.ImagePullJob
	if err := d.live.Get(ctx, client.ObjectKeyFromObject(job), &existing); err != nil {
		return err
	}
	switch owner := metav1.GetControllerOfNoCopy(&existing); {
	case owner == nil || owner.UID != r.workload.UID:
		r.failed(fmt.Errorf("%s: the name is taken by a job of someone else", job.Name))
		return err
	case existing.DeletionTimestamp == nil && existing.Annotations[numberAnnotation] == job.Annotations[numberAnnotation]:
		return nil
	default: // left from an earlier use of the revision
		return errors.Join(err, d.delete(ctx, &existing))
	}
}

func (r *request) failed(err error) {
	r.recorder.Eventf(&r.workload, corev1.EventTypeNormal, "FailedCreateImagePullJob", "failed to create %s %v", task.JobKind, err)
}

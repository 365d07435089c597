package nodeimage

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/task"
)

// recheck is how long an answer of the API server serves all nodes.
const recheck = time.Minute

// inquiry finds out whether owners and Secrets still exist.
type inquiry struct {
	// cachedJobs is nil while jobs are turned off, and so not watched.
	cachedJobs client.Reader
	server     client.Reader
	// goneJobs and presentSecrets spare the server one request for each node.
	goneJobs, presentSecrets *cache.Expiring
}

func (q *inquiry) inquire(ctx context.Context, image *v1beta1.NodeImage, clock *alarm.Alarm) (evidence, error) {
	known := evidence{jobs: map[types.UID]*v1beta1.ImagePullJob{}, missingSecrets: sets.New[pub.PullSecretReference]()}
	var faults []error
	for _, tag := range task.All(&image.Spec) {
		for _, owner := range tag.OwnerReferences {
			if !task.IsJob(owner) {
				continue
			}
			if job, err := q.job(ctx, owner, clock); err != nil {
				faults = append(faults, err)
			} else {
				known.jobs[owner.UID] = job
			}
		}
	}
	for _, spec := range image.Spec.Images {
		for _, secret := range spec.PullSecrets {
			if secret.Mode == task.SharedMode {
				continue
			}
			clock.In(recheck)
			if q.missing(ctx, secret) {
				known.missingSecrets.Insert(secret)
			}
		}
	}
	return known, errors.Join(faults...)
}

// job returns nil only on the API server's word that the job is gone or going.
func (q *inquiry) job(ctx context.Context, owner corev1.ObjectReference, clock *alarm.Alarm) (*v1beta1.ImagePullJob, error) {
	if _, gone := q.goneJobs.Get(owner); gone || !nameable(owner.Namespace, owner.Name) {
		return nil, nil
	}
	job, key := &v1beta1.ImagePullJob{}, client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name}
	alive := func(err error) bool { return err == nil && job.UID == owner.UID && job.DeletionTimestamp == nil }
	if q.cachedJobs != nil && alive(q.cachedJobs.Get(ctx, key, job, client.UnsafeDisableDeepCopy)) {
		return job, nil
	}
	job = &v1beta1.ImagePullJob{}
	err := q.server.Get(ctx, key, job)
	if alive(err) {
		clock.In(recheck) // no watch may tell of its end
		return job, nil
	}
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	q.goneJobs.Set(owner, true, recheck)
	return nil, nil
}

// missing is false for a Secret that the manager may not read.
func (q *inquiry) missing(ctx context.Context, secret pub.PullSecretReference) bool {
	if !nameable(secret.Namespace, secret.Name) {
		return true
	}
	if _, present := q.presentSecrets.Get(secret); present {
		return false
	}
	found := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	if apierrors.IsNotFound(q.server.Get(ctx, client.ObjectKey{Namespace: secret.Namespace, Name: secret.Name}, found)) {
		return true
	}
	q.presentSecrets.Set(secret, true, recheck)
	return false
}

func nameable(namespace, name string) bool {
	return len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) == 0
}

package pull

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/clock"

	"refit.dev/refit/internal/agent/credentials"
	"refit.dev/refit/internal/image/task"
)

// missMemory is safe for shared copies, which exist before they are referred to
// and never come back under the same name.
const missMemory = time.Minute

type secretReader func(ctx context.Context, namespace, name string) (*corev1.Secret, error)

// secrets reads pull secrets for each attempt and keeps none.
type secrets struct {
	get    secretReader
	misses *cache.Expiring
}

func newSecrets(get secretReader, clock clock.Clock) *secrets {
	return &secrets{get, cache.NewExpiringWithClock(clock)}
}

// keyring also returns why Secrets were skipped. Those remarks reach the job, so
// for a job they name no Secret: it might be another namespace's.
func (s *secrets) keyring(ctx context.Context, want wanted) (keyring credentials.Keyring, remarks []error, _ error) {
	for _, reference := range want.secrets {
		if _, missed := s.misses.Get(reference); missed {
			continue
		}
		secret, err := s.get(ctx, reference.Namespace, reference.Name)
		switch {
		case apierrors.IsNotFound(err) && reference.Mode == task.SharedMode:
			s.misses.Set(reference, true, missMemory)
		case err != nil && want.owned:
			remarks = append(remarks, fmt.Errorf("a pull secret could not be read (%s)", cmp.Or(string(apierrors.ReasonForError(err)), "no answer")))
		case err != nil:
			remarks = append(remarks, fmt.Errorf("a pull secret could not be read: %w", err))
		case !want.owned || entitled(want.owners, secret):
			entries, err := parse(secret)
			if err != nil {
				return nil, nil, fmt.Errorf("pull secret %s: %w", cmp.Or(secret.Annotations[task.SourceAnnotation], secret.Namespace+"/"+secret.Name), err)
			}
			keyring = append(keyring, entries...)
		}
	}
	return keyring, remarks, nil
}

// entitled admits only Secrets of one namespace, that of the job that asked
// last, and of its copies only those that were made for a waiting job. A policy
// gets no copies.
func entitled(owners []corev1.ObjectReference, secret *corev1.Secret) bool {
	jobs := slices.DeleteFunc(slices.Clone(owners), func(owner corev1.ObjectReference) bool { return !task.IsJob(owner) })
	_, isCopy := secret.Annotations[task.SourceAnnotation]
	if len(jobs) == 0 {
		return !isCopy && slices.ContainsFunc(owners, task.IsPolicy)
	}
	namespace := jobs[len(jobs)-1].Namespace
	if !isCopy {
		return secret.Namespace == namespace
	}
	return slices.ContainsFunc(jobs, func(job corev1.ObjectReference) bool {
		return job.Namespace == namespace && slices.Contains(task.Users(secret.Annotations), job.Namespace+"/"+job.Name)
	})
}

func parse(secret *corev1.Secret) (credentials.Keyring, error) {
	switch key := task.RegistryKey(secret.Type); key {
	case corev1.DockerConfigJsonKey:
		return credentials.ParseConfigJSON(secret.Data[key])
	case corev1.DockerConfigKey:
		return credentials.ParseDockercfg(secret.Data[key])
	default:
		return nil, nil
	}
}

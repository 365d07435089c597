// Package pullsecret copies jobs' registry credentials into the one namespace in
// which agents may read Secrets. It watches no Secret: originals are read by
// name, again and again while a job needs them.
package pullsecret

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/image/task"
)

// Copier is the only writer of copies while its manager leads.
type Copier struct {
	Client client.Writer
	Live   client.Reader
	// Namespace holds the copies.
	Namespace string
	Clock     clock.PassiveClock

	mu sync.Mutex
	// copies holds the annotations of each copy, by name. It is nil when it has
	// to be listed, as after a write of unknown outcome.
	copies  map[string]map[string]string
	sources map[client.ObjectKey]*source
}

// source is the last reading of an original.
type source struct {
	readAt time.Time
	// secret is nil if obstacle says why it is of no use.
	secret   *corev1.Secret
	obstacle string
	// served holds the jobs for which this reading has been acted on, and the
	// copy that each was given.
	served map[string]pub.PullSecretReference
}

// Supply is what a job can pull with.
type Supply struct {
	References []pub.PullSecretReference
	// Skipped explains each Secret that is left out.
	Skipped []string
}

// Provide brings a job's copies up to date with originals read within maxAge.
// A job's first call always reads them.
func (c *Copier) Provide(ctx context.Context, job client.ObjectKey, names []string, maxAge time.Duration) (Supply, error) {
	var supply Supply
	if len(names) == 0 {
		return supply, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range names {
		s, err := c.provide(ctx, job.String(), client.ObjectKey{Namespace: job.Namespace, Name: name}, maxAge)
		if err != nil {
			return Supply{}, fmt.Errorf("copying Secret %s into namespace %s: %w", name, c.Namespace, err)
		}
		if s.secret == nil {
			supply.Skipped = append(supply.Skipped, fmt.Sprintf("Secret %.253q %s; pulling without it", name, s.obstacle))
		} else {
			supply.References = append(supply.References, s.served[job.String()])
		}
	}
	return supply, nil
}

func (c *Copier) provide(ctx context.Context, user string, key client.ObjectKey, maxAge time.Duration) (*source, error) {
	last := c.sources[key]
	if last != nil && c.Clock.Since(last.readAt) < maxAge {
		if _, served := last.served[user]; served {
			return last, nil
		}
	}
	s, err := c.read(ctx, key)
	if err != nil {
		return nil, err
	}
	reference := pub.PullSecretReference{Namespace: key.Namespace, Name: key.Name}
	if key.Namespace != c.Namespace {
		if reference, err = c.mirror(ctx, user, key, s.secret); err != nil {
			return nil, err
		}
	}
	// Those who share the copy need not each read the original again.
	if last != nil {
		for other, theirs := range last.served {
			if theirs == reference && c.lists(reference, other) {
				s.served[other] = theirs
			}
		}
	}
	s.served[user] = reference
	if c.sources == nil {
		c.sources = map[client.ObjectKey]*source{}
	}
	c.sources[key] = s
	return s, nil
}

// lists is also true of a reference that is not to a copy.
func (c *Copier) lists(reference pub.PullSecretReference, user string) bool {
	annotations, isCopy := c.copies[reference.Name]
	return !isCopy || slices.Contains(task.Users(annotations), user)
}

func (c *Copier) read(ctx context.Context, key client.ObjectKey) (*source, error) {
	s := &source{readAt: c.Clock.Now(), served: map[string]pub.PullSecretReference{}}
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		s.obstacle = "is not a valid name"
		return s, nil
	}
	secret := &corev1.Secret{}
	switch err := c.Live.Get(ctx, key, secret); {
	case apierrors.IsNotFound(err):
		s.obstacle = "does not exist"
	case err != nil:
		return nil, err
	case task.RegistryKey(secret.Type) == "":
		s.obstacle = fmt.Sprintf("has type %q and not %s", secret.Type, corev1.SecretTypeDockerConfigJson)
	default:
		registry := task.RegistryKey(secret.Type)
		s.secret = &corev1.Secret{Type: secret.Type, Data: map[string][]byte{registry: secret.Data[registry]}}
	}
	return s, nil
}

// Release takes a job off its copies, and deletes those that it was the last to use.
func (c *Copier) Release(ctx context.Context, job client.ObjectKey) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	user := job.String()
	for key, s := range c.sources {
		if delete(s.served, user); len(s.served) == 0 {
			delete(c.sources, key)
		}
	}
	// The rights go with the namespace, and so do the copies. Should only the
	// rights be gone, Users finds what is left once they are back.
	if err := c.load(ctx); apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return err
	}
	var faults []error
	for _, name := range c.named(func(annotations map[string]string) bool { return slices.Contains(task.Users(annotations), user) }) {
		faults = append(faults, c.leave(ctx, name, user))
	}
	return errors.Join(faults...)
}

// Users lists the copies afresh, and returns the jobs that they name.
func (c *Copier) Users(ctx context.Context) (sets.Set[string], error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.copies = nil
	err := c.load(ctx)
	users := sets.New[string]()
	for _, annotations := range c.copies {
		users.Insert(task.Users(annotations)...)
	}
	return users, err
}

// Gone returns those of the references that are to shared copies which no longer exist.
func (c *Copier) Gone(references []pub.PullSecretReference) sets.Set[pub.PullSecretReference] {
	gone := sets.New[pub.PullSecretReference]()
	if len(references) == 0 {
		return gone
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, reference := range references {
		if c.copies != nil && reference.Mode == task.SharedMode && reference.Namespace == c.Namespace && c.copies[reference.Name] == nil {
			gone.Insert(reference)
		}
	}
	return gone
}

package pullsecret

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/image/task"
)

// maxNamePrefix leaves room for a suffix in a name of 253 characters.
const maxNamePrefix = 246

func (c *Copier) load(ctx context.Context) error {
	if c.copies != nil {
		return nil
	}
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	if err := c.Live.List(ctx, list, client.InNamespace(c.Namespace)); err != nil {
		return err
	}
	c.copies = map[string]map[string]string{}
	for i := range list.Items {
		if meta := &list.Items[i]; meta.Annotations[task.SourceAnnotation] != "" {
			c.copies[meta.Name] = bookkeeping(meta.Annotations)
		}
	}
	return nil
}

// bookkeeping leaves out all other annotations, which may quote the data.
func bookkeeping(annotations map[string]string) map[string]string {
	kept := map[string]string{}
	for _, key := range []string{task.SourceAnnotation, task.UsersAnnotation, task.ModeAnnotation} {
		if value, ok := annotations[key]; ok {
			kept[key] = value
		}
	}
	return kept
}

func (c *Copier) named(matches func(annotations map[string]string) bool) (names []string) {
	for name, annotations := range c.copies {
		if matches(annotations) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// mirror gives the user a copy with that content. Without content, it deletes
// every copy of the original.
func (c *Copier) mirror(ctx context.Context, user string, original client.ObjectKey, content *corev1.Secret) (pub.PullSecretReference, error) {
	var none pub.PullSecretReference
	if err := c.load(ctx); err != nil {
		return none, err
	}
	// Older operators left several copies of one original.
	names := c.named(func(annotations map[string]string) bool {
		return annotations[task.SourceAnnotation] == original.String()
	})
	if own := slices.IndexFunc(names, func(name string) bool { return slices.Contains(task.Users(c.copies[name]), user) }); own > 0 {
		names[0], names[own] = names[own], names[0]
	}
	for _, name := range names {
		stored, err := c.get(ctx, name)
		switch {
		case err != nil:
			return none, err
		case stored == nil:
		case content != nil && stored.Type == content.Type:
			return referenceTo(stored), c.refresh(ctx, stored, content, user)
		default:
			if err := c.delete(ctx, stored); err != nil {
				return none, err
			}
		}
	}
	if content == nil {
		return none, nil
	}
	created := content.DeepCopy()
	created.ObjectMeta = metav1.ObjectMeta{
		Namespace:   c.Namespace,
		Name:        fmt.Sprintf("%s-%06x", strings.TrimRight(original.Name[:min(len(original.Name), maxNamePrefix)], "."), rand.N(1<<24)),
		Annotations: map[string]string{task.SourceAnnotation: original.String(), task.UsersAnnotation: user, task.ModeAnnotation: task.SharedMode},
	}
	return referenceTo(created), c.wrote(created, c.Client.Create(ctx, created))
}

func referenceTo(secret *corev1.Secret) pub.PullSecretReference {
	return pub.PullSecretReference{Namespace: secret.Namespace, Name: secret.Name, Mode: secret.Annotations[task.ModeAnnotation]}
}

func (c *Copier) refresh(ctx context.Context, stored, content *corev1.Secret, user string) error {
	wanted := stored.DeepCopy()
	wanted.Data, wanted.Annotations = content.DeepCopy().Data, bookkeeping(stored.Annotations)
	wanted.Annotations[task.UsersAnnotation] = strings.Join(sets.List(sets.New(task.Users(stored.Annotations)...).Insert(user)), ",")
	if equality.Semantic.DeepEqual(stored, wanted) {
		return c.wrote(wanted, nil)
	}
	return c.wrote(wanted, c.Client.Update(ctx, wanted))
}

func (c *Copier) leave(ctx context.Context, name, user string) error {
	stored, err := c.get(ctx, name)
	if stored == nil {
		return err
	}
	others := sets.List(sets.New(task.Users(stored.Annotations)...).Delete(user))
	if len(others) == 0 {
		return c.delete(ctx, stored)
	}
	stored.Annotations[task.UsersAnnotation] = strings.Join(others, ",")
	return c.wrote(stored, c.Client.Update(ctx, stored))
}

// get returns nil if the Secret is gone, or is no longer a copy.
func (c *Copier) get(ctx context.Context, name string) (*corev1.Secret, error) {
	stored := &corev1.Secret{}
	if err := c.Live.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: name}, stored); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if stored.Annotations[task.SourceAnnotation] == "" {
		delete(c.copies, name)
		return nil, nil
	}
	return stored, nil
}

func (c *Copier) delete(ctx context.Context, stored *corev1.Secret) error {
	err := c.Client.Delete(ctx, stored, client.Preconditions{UID: &stored.UID, ResourceVersion: &stored.ResourceVersion})
	if err != nil && !apierrors.IsNotFound(err) {
		return c.wrote(stored, err)
	}
	delete(c.copies, stored.Name)
	return nil
}

func (c *Copier) wrote(secret *corev1.Secret, err error) error {
	if err != nil {
		c.copies = nil
	} else if c.copies != nil {
		c.copies[secret.Name] = bookkeeping(secret.Annotations)
	}
	return err
}

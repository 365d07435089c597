package scope

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/internal/admission/pods"
)

const widenPatience = 20 * time.Second

// Handle admits an object of a source once the API server sends the pods that
// it selects to the manager. Whether the object is valid is for others to say.
func (k *Keeper) Handle(ctx context.Context, request admission.Request) admission.Response {
	if request.Kind.Kind == "PodTemplate" {
		return admission.Denied("this label is reserved for Refit's probe of its webhooks' scope")
	}
	source, known := k.sources[request.Kind.Kind]
	if !known || ptr.Deref(request.DryRun, false) {
		return admission.Allowed("")
	}
	object, interests := source.read(request.Object.Raw)
	if request.Operation == admissionv1.Update {
		if _, before := source.read(request.OldObject.Raw); equality.Semantic.DeepEqual(before, interests) {
			return admission.Allowed("")
		}
	}
	var group errgroup.Group
	for _, c := range k.configurations {
		own := slices.DeleteFunc(slices.Clone(interests), func(i Interest) bool {
			return !slices.ContainsFunc(c.hooks, func(h Hook) bool { return h.Name == i.Hook })
		})
		if len(own) > 0 {
			group.Go(func() error {
				return k.widen(ctx, c, claim{
					Kind: request.Kind.Kind, Namespace: request.Namespace, Name: object.GetName(),
					UID: object.GetUID(), Generation: object.GetGeneration(), At: metav1.Now(), Interests: brief(own),
				})
			})
		}
	}
	if err := group.Wait(); err != nil {
		return admission.Errored(http.StatusServiceUnavailable, fmt.Errorf("the pod webhooks could not be extended to the pods that this object selects; try again: %w", err))
	}
	return admission.Allowed("")
}

func (s Source) blank() client.Object {
	object, _ := s.Object.DeepCopyObject().(client.Object)
	return object
}

func (s Source) read(text []byte) (client.Object, []Interest) {
	object := s.blank()
	if utiljson.Unmarshal(text, object) != nil {
		return object, nil
	}
	return object, s.Interests(object)
}

// A batch is the claims that are written together.
type batch struct {
	claims []claim
	done   bool
	err    error
}

const maxBatch = 8

func (k *Keeper) widen(ctx context.Context, c *configuration, own claim) error {
	c.queue.Lock()
	if c.queue.next == nil || len(c.queue.next.claims) == maxBatch {
		c.queue.next = &batch{}
	}
	b := c.queue.next
	b.claims = append(b.claims, own)
	c.queue.Unlock()

	c.writing.Lock()
	defer c.writing.Unlock()
	if !b.done {
		c.queue.Lock()
		if c.queue.next == b {
			c.queue.next = nil
		}
		c.queue.Unlock()
		b.done, b.err = true, k.writeClaims(ctx, c, b.claims)
	}
	return b.err
}

func (k *Keeper) writeClaims(ctx context.Context, c *configuration, claims []claim) error {
	var generation int64
	var last error
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, widenPatience, true, func(ctx context.Context) (bool, error) {
		present, err := c.read(ctx)
		if err != nil {
			return false, err
		}
		generation, last = c.write(ctx, present, interestsOf(claims), append(readClaims(present), claims...), true)
		if apierrors.IsConflict(last) || errors.Is(last, errCrowded) {
			return false, nil
		}
		return true, last
	})
	if wait.Interrupted(err) {
		return errors.Join(err, last)
	} else if err != nil {
		return err
	}
	c.phase.confirm(ctx, k.manager.GetClient(), k.Namespace, generation)
	return nil
}

// CatchUp is the pipeline's first step. It waits until this replica's cache
// holds the objects that were stored just before the pod was sent.
func (k *Keeper) CatchUp(ctx context.Context, creation *pods.Creation) error {
	for _, c := range ptr.Deref(k.configurations[mutating].claims.Load(), nil) {
		uncached := k.WatchNamespace != "" && c.Namespace != "" && c.Namespace != k.WatchNamespace
		if uncached || !c.mayConcern(creation.Pod) {
			continue
		}
		err := wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			if cached, _ := k.holds(ctx, k.manager.GetCache(), c); cached {
				return true, nil
			}
			stored, err := k.holds(ctx, k.manager.GetAPIReader(), c)
			return !stored, err
		})
		if err != nil {
			return fmt.Errorf("%s %s is new and could not be read yet; try again: %w", c.Kind, c.Name, err)
		}
	}
	return nil
}

func (k *Keeper) holds(ctx context.Context, reader client.Reader, c claim) (bool, error) {
	source, known := k.sources[c.Kind]
	if !known {
		return false, nil
	}
	object := source.blank()
	err := reader.Get(ctx, c.key(), object, client.UnsafeDisableDeepCopy)
	return err == nil && c.metBy(object), client.IgnoreNotFound(err)
}

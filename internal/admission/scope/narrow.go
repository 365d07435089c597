package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	recheckPeriod = time.Minute
	retryPeriod   = time.Second
)

// narrower runs on the leader, and makes the scope exactly that of the objects
// in its cache and of the claims.
type narrower struct {
	*Keeper
	watched map[string]bool
	// deleted holds the UIDs of objects that may have left a claim behind.
	deleted *utilcache.Expiring
}

func (*narrower) NeedLeaderElection() bool { return true }

func (n *narrower) Start(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-n.Ready:
	}
	// Against a writer that undoes every patch, write once a second at most.
	pace := rate.NewLimiter(1, 5)
	for pace.Wait(ctx) == nil {
		delay := recheckPeriod
		pending, err := n.narrow(ctx)
		if pending || err != nil {
			delay = retryPeriod
		}
		if err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) {
			n.manager.GetLogger().Error(err, "Cannot keep the pod webhooks in step with the objects that select pods")
		}
		select {
		case <-ctx.Done():
		case <-n.changed:
		case <-time.After(delay):
		}
	}
	return nil
}

func (n *narrower) narrow(ctx context.Context) (pending bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, recheckPeriod)
	defer cancel()
	for _, c := range n.configurations {
		left, failed := n.narrowOne(ctx, c)
		pending, err = pending || left, errors.Join(err, failed)
	}
	return pending, err
}

// narrowOne judges claims before it lists objects: one that it drops as seen is
// then sure to be in the list.
func (n *narrower) narrowOne(ctx context.Context, c *configuration) (pending bool, err error) {
	present, err := c.read(ctx)
	if err != nil {
		return false, client.IgnoreNotFound(err)
	}
	claims := readClaims(present)
	crowded := len(claims) > claimCrowd || len(present.Annotations[claimsAnnotation]) > maxClaimsSize/4
	claims = slices.DeleteFunc(claims, func(c claim) bool {
		if _, gone := n.deleted.Get(c.UID); gone {
			return true
		}
		age := time.Since(c.At.Time)
		if age < claimLinger && !crowded {
			return false
		}
		seen, _ := n.holds(ctx, n.manager.GetCache(), c)
		return seen || age > claimLifetime
	})
	interests := slices.Concat(n.Standing, interestsOf(claims))
	for kind, source := range n.sources {
		found, err := n.list(ctx, kind, source)
		if err != nil {
			return false, fmt.Errorf("listing kind %s: %w", kind, err)
		}
		interests = append(interests, found...)
	}
	if err := n.CheckLead(); err != nil {
		return false, err
	}
	_, err = c.write(ctx, present, interests, claims, false)
	return len(claims) > 0, err
}

// list waits for the kind's cache to fill. A kind without a CRD has no objects.
func (n *narrower) list(ctx context.Context, kind string, source Source) ([]Interest, error) {
	cache := n.manager.GetCache()
	informer, err := cache.GetInformer(ctx, source.Object)
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !n.watched[kind] {
		if _, err := informer.AddEventHandler(n.onChange()); err != nil {
			return nil, err
		}
		n.watched[kind] = true
	}
	list, _ := source.List.DeepCopyObject().(client.ObjectList)
	if err := cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var interests []Interest
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok {
			interests = append(interests, source.Interests(object)...)
		}
		return nil
	})
	return interests, err
}

func (n *narrower) onChange() toolscache.ResourceEventHandler {
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(any) { n.wake() },
		DeleteFunc: func(last any) {
			if object, ok := last.(client.Object); ok {
				n.deleted.Set(object.GetUID(), nil, claimLifetime)
			}
			n.wake()
		},
		UpdateFunc: func(old, current any) {
			before, _ := old.(client.Object)
			after, _ := current.(client.Object)
			if before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() {
				n.wake()
			}
		},
	}
}

package certs

import (
	"context"
	"errors"
	"slices"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// spread is the time given to every API server to load a patched bundle.
const spread = 3 * time.Second

type selfIssued struct {
	issuer issuer
	store  store
	// current is what this replica last served.
	current material
	// published is the bundle that every caller has held since publishedAt.
	published   string
	publishedAt time.Time
	// cleared makes the template annotation a matter of one write: an
	// OpenKruise replica that is still running puts it back each time.
	cleared map[*source]bool
}

// syncSelfIssued reads the store after the callers were read, and past any
// cache. So the bundle it publishes is never older than the one it replaces.
func (k *Keeper) syncSelfIssued(ctx context.Context, callers []caller) error {
	s := &k.self
	stored, err := s.store.load(ctx)
	if err != nil {
		return err
	}
	now, base := time.Now(), stored
	if stored == (material{}) && s.current != (material{}) {
		// Someone emptied the store to get new keys. Make that a change of CA,
		// which has no gap in admission.
		if base, err = newCA(now); err != nil {
			return err
		}
		base.bundle += s.current.bundle
		base.cert, base.key = s.current.cert, s.current.key
	}
	trusted := base.bundle == s.published && now.Sub(s.publishedAt) >= spread && k.allHold(callers, base.bundle)
	next, err := s.issuer.next(base, now, trusted)
	if err != nil {
		return err
	}
	var saveErr error
	if next != stored {
		saveErr = s.store.save(ctx, next)
	}
	if saveErr != nil {
		// A renewal that cannot be saved must not stop a pair that still works.
		lostRace := apierrors.IsConflict(saveErr) || apierrors.IsAlreadyExists(saveErr)
		if lostRace || !s.issuer.verifies(stored, stored.bundle, now) {
			return saveErr
		}
		k.log.Error(saveErr, "Could not renew the certificate; serving the stored one")
		next = stored
	}
	pair, err := next.pair()
	if err != nil {
		return err
	}
	s.current = next
	k.serve(pair)
	return k.publish(ctx, callers, next.bundle)
}

func (k *Keeper) allHold(callers []caller, bundle string) bool {
	return !slices.ContainsFunc(callers, func(c caller) bool { return len(k.options.corrections(c, []byte(bundle))) > 0 })
}

func (k *Keeper) publish(ctx context.Context, callers []caller, bundle string) error {
	s := &k.self
	var failures []error
	for _, c := range callers {
		patch := k.options.corrections(c, []byte(bundle))
		if len(patch) > 0 {
			s.published = ""
		}
		clearing := c.meta.GetAnnotations()[templateAnnotation] != "" && !s.cleared[c.source]
		if clearing {
			patch = append(patch, jsonpatch.NewOperation("replace", "/metadata/annotations/"+templateAnnotation, ""))
		}
		if len(patch) == 0 {
			continue
		}
		if err := c.patch(ctx, patch); err != nil {
			failures = append(failures, err)
			continue
		}
		s.cleared[c.source] = s.cleared[c.source] || clearing
		k.log.Info("Updated the address and CA bundle", "object", c.source.String())
	}
	if len(failures) == 0 && s.published != bundle {
		s.published, s.publishedAt = bundle, time.Now()
		time.AfterFunc(spread, k.wake)
	}
	return errors.Join(failures...)
}

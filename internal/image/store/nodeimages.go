package store

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
)

const (
	// maxConflicts is generous, as an agent with many pulls writes often.
	maxConflicts = 10
	lockCount    = 256
)

// NodeImages is the one way to NodeImages for all controllers of a manager.
// What it returns is shared: change it only through Edit.
type NodeImages struct {
	client client.Client
	live   client.Reader
	recent Recent[*v1beta1.NodeImage]
	// locks spare the jobs that meet on a node from conflicting with each other.
	locks keymutex.KeyMutex
}

// NewNodeImages starts no watch until it is read from.
func NewNodeImages(cached client.Client, live client.Reader) *NodeImages {
	return &NodeImages{client: cached, live: live, locks: keymutex.NewHashed(lockCount)}
}

// Get returns nil if the node has no NodeImage.
func (s *NodeImages) Get(ctx context.Context, node string) (*v1beta1.NodeImage, error) {
	image, key := &v1beta1.NodeImage{}, client.ObjectKey{Name: node}
	if err := s.client.Get(ctx, key, image, client.UnsafeDisableDeepCopy); err != nil {
		s.recent.Forget(key)
		return nil, client.IgnoreNotFound(err)
	}
	return s.recent.Newest(image), nil
}

// List returns them in no order.
func (s *NodeImages) List(ctx context.Context) ([]*v1beta1.NodeImage, error) {
	var list v1beta1.NodeImageList
	err := s.client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	images := make([]*v1beta1.NodeImage, len(list.Items))
	for i := range list.Items {
		images[i] = s.recent.Newest(&list.Items[i])
	}
	return images, err
}

// Edit applies a change of labels or spec to the latest state of the NodeImage,
// and returns the result. It writes only if something changed.
func (s *NodeImages) Edit(ctx context.Context, image *v1beta1.NodeImage, change func(*v1beta1.NodeImage)) (*v1beta1.NodeImage, error) {
	return s.edit(ctx, image, change, func(after *v1beta1.NodeImage, patch client.Patch) error { return s.client.Patch(ctx, after, patch) })
}

// EditStatus is Edit for the status.
func (s *NodeImages) EditStatus(ctx context.Context, image *v1beta1.NodeImage, change func(*v1beta1.NodeImage)) (*v1beta1.NodeImage, error) {
	return s.edit(ctx, image, change, func(after *v1beta1.NodeImage, patch client.Patch) error {
		return s.client.Status().Patch(ctx, after, patch)
	})
}

func (s *NodeImages) edit(ctx context.Context, seen *v1beta1.NodeImage, change func(*v1beta1.NodeImage),
	write func(*v1beta1.NodeImage, client.Patch) error,
) (*v1beta1.NodeImage, error) {
	s.locks.LockKey(seen.Name)
	defer func() { _ = s.locks.UnlockKey(seen.Name) }() // it cannot fail
	before, err := s.Get(ctx, seen.Name)
	if err != nil {
		return nil, err
	}
	if before == nil {
		before = seen
	}
	for conflicts := 0; ; conflicts++ {
		after := before.DeepCopy()
		if change(after); equality.Semantic.DeepEqual(before, after) {
			return before, nil
		}
		err := write(after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
		if err == nil {
			s.recent.Note(after)
			return after, nil
		}
		if !apierrors.IsConflict(err) || conflicts == maxConflicts {
			return nil, err
		}
		before = &v1beta1.NodeImage{}
		if err := s.live.Get(ctx, client.ObjectKeyFromObject(seen), before); err != nil {
			return nil, err
		}
		s.recent.Note(before)
	}
}

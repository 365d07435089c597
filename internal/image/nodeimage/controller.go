// Package nodeimage keeps a NodeImage for each node, prunes it, and answers for
// an agent that is silent.
package nodeimage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/is"
)

type controller struct {
	Options
	client client.Client
	live   client.Reader
	*inquiry
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	clock := &alarm.Alarm{Now: c.Clock.Now()}
	if err := c.round(ctx, request.Name, clock); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	return clock.Result(), nil
}

func (c *controller) round(ctx context.Context, name string, clock *alarm.Alarm) error {
	image, err := c.Images.Get(ctx, name)
	if err != nil {
		return err
	}
	node, err := servedNode(ctx, c.client, name)
	if err != nil {
		return err
	}
	if image == nil {
		return c.create(ctx, node, clock)
	}
	if _, fake := image.Labels[pub.FakeNodeImageLabel]; node == nil && !fake {
		return c.delete(ctx, image)
	}

	known, inquiryErr := c.inquire(ctx, image, clock)
	pruned, err := c.Images.Edit(ctx, image, func(image *v1beta1.NodeImage) {
		if node != nil {
			image.Labels = maps.Clone(node.Labels)
		}
		prune(image, known, clock)
	})
	if err == nil {
		image = pruned
	}
	return errors.Join(inquiryErr, err, c.answerForAgent(ctx, image, node, clock))
}

// servedNode returns nil for a node that is gone or going.
func servedNode(ctx context.Context, reader client.Reader, name string) (*corev1.Node, error) {
	node := &corev1.Node{}
	if err := reader.Get(ctx, client.ObjectKey{Name: name}, node); err != nil || node.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return node, nil
}

func (c *controller) create(ctx context.Context, node *corev1.Node, clock *alarm.Alarm) error {
	if node == nil || is.Virtual(node) {
		return nil
	}
	if ready, since := readiness(node); !ready || c.CreationDelay > 0 && !clock.Passed(since.Add(c.CreationDelay)) {
		return nil
	}
	return client.IgnoreAlreadyExists(c.client.Create(ctx, &v1beta1.NodeImage{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}}))
}

// delete asks the API server first, as the cache may not have the node yet.
func (c *controller) delete(ctx context.Context, image *v1beta1.NodeImage) error {
	if node, err := servedNode(ctx, c.live, image.Name); node != nil || err != nil {
		return err
	}
	return c.client.Delete(ctx, image, client.Preconditions{UID: &image.UID})
}

func (c *controller) answerForAgent(ctx context.Context, image *v1beta1.NodeImage, node *corev1.Node, clock *alarm.Alarm) error {
	var downSince time.Time
	if node != nil {
		if ready, since := readiness(node); !ready {
			downSince = since
		}
	}
	var causes map[task.ID]string
	image, err := c.Images.EditStatus(ctx, image, func(image *v1beta1.NodeImage) { causes = giveUp(image, downSince, clock) })
	if err != nil {
		return err
	}
	for id, cause := range causes {
		announce(c.Recorder, image, id, cause)
	}
	return nil
}

func announce(recorder record.EventRecorder, image *v1beta1.NodeImage, id task.ID, cause string) {
	message := fmt.Sprintf("node %s failed to pull %s: %s", image.Name, id, cause)
	recorder.Event(image, corev1.EventTypeWarning, task.FailedReason, message)
	if tag := id.In(&image.Spec); tag != nil {
		for _, owner := range task.Waiting(tag) {
			recorder.Event(&owner, corev1.EventTypeWarning, task.FailedReason, message)
		}
	}
}

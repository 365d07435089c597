package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/is"
)

const pageSize = 500

// Plan is a take-over or an uninstall that has written nothing yet. It follows from the cluster alone and each step can be
// repeated, so a new plan continues one that was cut off.
type Plan struct {
	Sections []Section
	Steps    []Step
}

// Section is something to know before the steps are taken.
type Section struct {
	Title string
	Lines []string
}

// Step is a part of a plan.
type Step struct {
	Does string
	Run  func(context.Context) error
}

func (p *Plan) tell(title string, lines ...string) {
	if len(lines) == 0 {
		return
	}
	if at := slices.IndexFunc(p.Sections, func(s Section) bool { return s.Title == title }); at >= 0 {
		p.Sections[at].Lines = append(p.Sections[at].Lines, lines...)
	} else {
		p.Sections = append(p.Sections, Section{title, lines})
	}
}

func (p *Plan) step(does string, run func(context.Context) error) {
	p.Steps = append(p.Steps, Step{does, run})
}

var errOverdue = errors.New("still waiting")

// until looks again and again, until nothing is pending.
func until(ctx context.Context, timeout time.Duration, look func() (pending string, err error)) error {
	for deadline := time.Now().Add(timeout); ; {
		pending, err := look()
		if pending == "" || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w after %s: %s", errOverdue, timeout, pending)
		}
		if err := pause(ctx, pollInterval/2); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}

// each visits the items of a list page by page, so that a large cluster need not fit in memory.
func each[Item client.Object](ctx context.Context, api client.Reader, empty client.ObjectList, visit func(Item) error, options ...client.ListOption) error {
	for token := ""; ; {
		page := empty.DeepCopyObject().(client.ObjectList)
		if err := api.List(ctx, page, append(slices.Clip(options), client.Limit(pageSize), client.Continue(token))...); err != nil {
			return err
		}
		err := meta.EachListItem(page, func(item runtime.Object) error { return visit(item.(Item)) })
		if token = page.GetContinue(); err != nil || token == "" {
			return err
		}
	}
}

// eachOf is each for the metadata of any kind.
func (c *Cluster) eachOf(ctx context.Context, kind schema.GroupVersionKind, visit func(*metav1.PartialObjectMetadata) error, options ...client.ListOption) error {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return each(ctx, c.api, list, func(object *metav1.PartialObjectMetadata) error {
		object.SetGroupVersionKind(kind)
		return visit(object)
	}, options...)
}

// edit patches the present version of an object, if that exists and change reports a difference.
func edit[Object client.Object](ctx context.Context, api client.Client, object Object, change func(Object) bool) error {
	if !change(object.DeepCopyObject().(Object)) {
		return nil
	}
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		present := object.DeepCopyObject().(Object)
		if err := api.Get(ctx, client.ObjectKeyFromObject(object), present); err != nil {
			return err
		}
		present.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
		before := present.DeepCopyObject().(Object)
		if !change(present) {
			return nil
		}
		return api.Patch(ctx, present, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(helmManager))
	}))
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func (c *Cluster) remove(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := c.api.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// awaitEnd waits until no pod of a namespace that counts can still be running.
func (c *Cluster) awaitEnd(ctx context.Context, timeout time.Duration, namespace string, counts func(*corev1.Pod) bool) error {
	return until(ctx, timeout, func() (pending string, err error) {
		err = each(ctx, c.api, &corev1.PodList{}, func(pod *corev1.Pod) error {
			if !is.Ended(pod) && counts(pod) {
				pending = fmt.Sprintf("pod %s/%s on node %s has not ended; if that node is gone, delete it", namespace, pod.Name, pod.Spec.NodeName)
			}
			return nil
		}, client.InNamespace(namespace))
		return pending, err
	})
}

// isOverdue reports whether a pod should have ended by now. Its node is then most likely down.
func isOverdue(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && time.Now().After(pod.DeletionTimestamp.Time)
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

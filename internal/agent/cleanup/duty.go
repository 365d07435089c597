// Package cleanup carries out the node's NodeCleanups, and watches its images for ImagePolicies.
package cleanup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/kube"
)

const firstRetry, longestRetry = 20 * time.Millisecond, 10 * time.Second

// Options configure the duty.
type Options struct {
	Location cri.Location
	// Budget limits one run's removals.
	Budget time.Duration
	// WatchPeriod separates two looks at the images, while an ImagePolicy selects the node.
	WatchPeriod time.Duration
}

type cleaner struct {
	Options
	kit     *duty.Kit
	api     *kube.Resource[*v1alpha1.NodeCleanup]
	store   *kube.Store[*v1alpha1.NodeCleanup]
	queue   *duty.Queue[string]
	record  kube.Recorder
	metrics metrics
	usage   *usage

	// The rest belongs to the one pass that runs at a time.
	// claimed is the run for which this process has asked to be briefed. A
	// briefing that an earlier process asked for may be of any age.
	claimed *v1alpha1.NodeCleanup
	// unreported is the outcome of that run, until it is stored.
	unreported *v1alpha1.NodeCleanupStatus
}

// New prepares the duty.
func New(kit *duty.Kit, options Options) (duty.Run, error) {
	api, err := kube.NewResource(kit.API, v1alpha1.GroupVersion.WithResource("nodecleanups"), &v1alpha1.NodeCleanup{}, &v1alpha1.NodeCleanupList{})
	if err != nil {
		return nil, err
	}
	c := &cleaner{
		Options: options, kit: kit, api: api, record: kit.Events.For("refit-agent-cleanup"), metrics: newMetrics(kit.Metrics), usage: newUsage(kit),
		store: api.Watch(kube.Scope[*v1alpha1.NodeCleanup]{
			Labels: labels.Set{v1alpha1.NodeLabel: v1alpha1.NodeLabelValue(kit.Node)},
			Trim: func(order *v1alpha1.NodeCleanup) {
				order.Spec.Images, order.Status = nil, v1alpha1.NodeCleanupStatus{Phase: order.Status.Phase, Briefing: order.Status.Briefing}
			},
		}),
	}
	c.queue = duty.NewQueue(kit, firstRetry, longestRetry, c.pass)
	c.store.Subscribe(func(_, _ *v1alpha1.NodeCleanup) { c.queue.Add(kit.Node) })
	watcher, err := newWatcher(kit, c.usage, options.WatchPeriod)
	return func(ctx context.Context) error {
		var running sync.WaitGroup
		running.Go(func() { c.queue.Run(ctx) })
		running.Go(func() { watcher.queue.Run(ctx) })
		running.Wait()
		return nil
	}, err
}

// pass takes the claimed run one step on, or claims the oldest that waits.
func (c *cleaner) pass(ctx context.Context, _ string) (time.Duration, error) {
	if c.claimed == nil {
		return 0, c.claim(ctx)
	}
	order, err := c.api.Get(ctx, "", c.claimed.Name)
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return 0, err
	case err != nil || order.UID != c.claimed.UID:
	case c.unreported != nil:
		if err := c.report(ctx, order); err != nil {
			return 0, err
		}
	case order.Status.Phase == v1alpha1.CleanupPreparing:
		return 0, nil
	case order.Status.Phase == v1alpha1.CleanupRunning:
		c.unreported = c.run(ctx, order)
		c.queue.Add(c.kit.Node)
		return 0, nil
	}
	c.claimed, c.unreported = nil, nil
	c.queue.Add(c.kit.Node)
	return 0, nil
}

func (c *cleaner) claim(ctx context.Context) error {
	waiting := slices.DeleteFunc(c.store.List(), func(order *v1alpha1.NodeCleanup) bool {
		return order.Spec.NodeName != c.kit.Node || order.Status.Phase.Finished() || order.Status.Phase == v1alpha1.CleanupScanning
	})
	if len(waiting) == 0 {
		return nil
	}
	oldest := slices.MinFunc(waiting, func(a, b *v1alpha1.NodeCleanup) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	order, err := c.api.Get(ctx, "", oldest.Name)
	if apierrors.IsNotFound(err) || err == nil && order.ResourceVersion != oldest.ResourceVersion {
		return nil // the watch owes a change, which brings another pass
	}
	if err != nil {
		return err
	}
	status := order.Status
	status.Phase, status.Message, status.Briefing = v1alpha1.CleanupPreparing, "waiting for the manager to say what holds images", nil
	if _, err := c.api.ReplaceStatus(ctx, order, status); err != nil {
		return err
	}
	c.claimed = &v1alpha1.NodeCleanup{ObjectMeta: metav1.ObjectMeta{Name: order.Name, UID: order.UID}}
	return nil
}

func (c *cleaner) report(ctx context.Context, order *v1alpha1.NodeCleanup) error {
	status := *c.unreported
	if status.Scan = order.Status.Scan; status.Scan != nil {
		status.Scan.Condemned = nil
	}
	// The manager's word stands, but what was removed until then belongs in the record.
	if order.Status.Phase.Finished() {
		status.Phase, status.Message, status.CompletionTime = order.Status.Phase, order.Status.Message, order.Status.CompletionTime
	} else if status.Phase.Finished() {
		status.CompletionTime = new(metav1.NewTime(c.kit.Clock.Now()))
	}
	_, err := c.api.ReplaceStatus(ctx, order, status)
	return err
}

// newest returns the later of a run as it was read and as the watch has it.
func (c *cleaner) newest(read *v1alpha1.NodeCleanup) (*v1alpha1.NodeCleanup, error) {
	watched, found := c.store.Get("", read.Name)
	if !found || watched.UID != read.UID {
		return nil, errors.New("the NodeCleanup was deleted")
	}
	if order, err := resourceversion.CompareResourceVersion(watched.ResourceVersion, read.ResourceVersion); err == nil && order > 0 {
		return watched, nil
	}
	return read, nil
}

func referenceTo(order *v1alpha1.NodeCleanup) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "NodeCleanup", Name: order.Name, UID: order.UID}
}

// fitting counts the items from the start that fit the room for a list in an API object.
func fitting[T any](items []T, limit int) int {
	room := 700 << 10
	for i, item := range items {
		text, _ := json.Marshal(item) // API types always encode
		if room -= len(text) + 1; room < 0 || i == limit {
			return i
		}
	}
	return len(items)
}

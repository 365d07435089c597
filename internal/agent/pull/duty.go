// Package pull carries out the tasks of the node's NodeImage, and reports on them.
package pull

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/agent/credentials"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/image/task"
)

const (
	// coalesce lets the transitions of one moment share a write.
	coalesce                 = 15 * time.Millisecond
	firstRetry, longestRetry = 100 * time.Millisecond, 10 * time.Second
)

// Options configure the duty.
type Options struct {
	// MaxPulls limits the pulls at once, if it is positive.
	MaxPulls    int
	Credentials *credentials.Node
}

type puller struct {
	kit         *duty.Kit
	api         *kube.Resource[*v1beta1.NodeImage]
	store       *kube.Store[*v1beta1.NodeImage]
	queue       *duty.Queue[string]
	record      kube.Recorder
	secrets     *secrets
	credentials *credentials.Node
	slots       *semaphore.Weighted
	running     sync.WaitGroup

	// The rest belongs to the one pass that runs at a time.
	uid types.UID
	// written is the answer to the last write, which the store may lag behind.
	written *v1beta1.NodeImage
	// pulls are those whose end is not yet in the stored status.
	pulls map[task.ID]*pull
}

// New prepares the duty.
func New(kit *duty.Kit, options Options) (duty.Run, error) {
	api, apiErr := kube.NewResource(kit.API, v1beta1.GroupVersion.WithResource("nodeimages"), &v1beta1.NodeImage{}, &v1beta1.NodeImageList{})
	secretAPI, secretErr := kube.NewResource(kit.API, corev1.SchemeGroupVersion.WithResource("secrets"), &corev1.Secret{}, &corev1.SecretList{})
	if err := errors.Join(apiErr, secretErr); err != nil {
		return nil, err
	}
	slots := int64(math.MaxInt64)
	if options.MaxPulls > 0 {
		slots = int64(options.MaxPulls)
	}
	p := &puller{
		kit: kit, api: api, record: kit.Events.For("kruise-daemon-imagepuller"),
		store:   api.Watch(kube.Scope[*v1beta1.NodeImage]{Fields: fields.Set{"metadata.name": kit.Node}}),
		secrets: newSecrets(secretAPI.Get, kit.Clock), credentials: options.Credentials,
		slots: semaphore.NewWeighted(slots), pulls: map[task.ID]*pull{},
	}
	p.queue = duty.NewQueue(kit, firstRetry, longestRetry, p.pass)
	p.store.Subscribe(func(_, _ *v1beta1.NodeImage) { p.wake() })
	return func(ctx context.Context) error {
		p.queue.Run(ctx)
		p.running.Wait()
		return nil
	}, nil
}

func (p *puller) wake() { p.queue.Add(p.kit.Node) }

func (p *puller) pass(ctx context.Context, _ string) (time.Duration, error) {
	image := p.follow(ctx)
	if image == nil || p.reported(image) {
		return 0, nil
	}
	if !sleep(ctx, p.kit.Clock, coalesce) {
		return 0, nil
	}
	if image = p.follow(ctx); image == nil || p.reported(image) {
		return 0, nil
	}
	// The resource version keeps an answer from landing on a task that has been replaced.
	written, err := p.api.ReplaceStatus(ctx, image, p.status(image))
	if err == nil {
		p.written = written
		p.wake() // to let go of the pulls that have ended
	}
	return 0, err
}

// reported is false for an empty status, which may be absent, until it has been written once.
func (p *puller) reported(image *v1beta1.NodeImage) bool {
	return (p.written != nil || image.Status.Desired > 0) && equality.Semantic.DeepEqual(image.Status, p.status(image))
}

func (p *puller) status(image *v1beta1.NodeImage) pub.NodeImageStatus {
	return task.Report(&image.Spec, func(id task.ID, tag *pub.ImageTagSpec) *pub.ImageTagStatus {
		if current := p.pulls[id]; current != nil {
			if entry := current.entry(); entry.Phase != "" {
				return &entry
			}
		}
		// An entry of an earlier version stays, so that versions are never used twice.
		return id.Entry(&image.Status)
	})
}

func (p *puller) latest() *v1beta1.NodeImage {
	image, found := p.store.Get("", p.kit.Node)
	if !found {
		return nil
	}
	if p.written != nil && p.written.UID == image.UID {
		if order, err := resourceversion.CompareResourceVersion(p.written.ResourceVersion, image.ResourceVersion); err == nil && order > 0 {
			return p.written
		}
	}
	return image
}

// follow starts and cancels pulls to match the NodeImage, and returns it.
func (p *puller) follow(ctx context.Context) *v1beta1.NodeImage {
	image := p.latest()
	for id, current := range p.pulls {
		if image == nil || image.UID != p.uid || !current.carryOn(wantedOf(image, id), p.kit.Clock.Now()) {
			current.cancel()
			delete(p.pulls, id)
		}
	}
	if image == nil {
		return nil
	}
	if image.UID != p.uid {
		p.uid, p.written = image.UID, nil
	}
	for id := range task.All(&image.Spec) {
		if want := wantedOf(image, id); want != nil && p.pulls[id] == nil {
			life, cancel := context.WithCancel(ctx)
			started := &pull{id: id, cancel: cancel, want: *want, sandbox: want.sandbox}
			p.pulls[id] = started
			p.running.Go(func() { p.work(life, started) })
		}
	}
	return image
}

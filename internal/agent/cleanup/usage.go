package cleanup

import (
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/image/safety"
)

// usage knows since when each image has been unused. It lives in memory, so a new
// agent starts every image's time anew, which only keeps images longer.
type usage struct {
	clock clock.PassiveClock

	// turns is odd while a NodeCleanup runs.
	turns atomic.Int64

	mu sync.Mutex
	// lastUsed is nil while nothing asks.
	lastUsed map[string]time.Time
	// brief holds the references that were pulled, or whose pods went, since the last look.
	brief map[string]bool
}

func newUsage(kit *duty.Kit) *usage {
	u := &usage{clock: kit.Clock}
	kit.Pulled.Subscribe(func(reference string) { u.touch(reference) })
	kit.Pods.Subscribe(func(before, after *corev1.Pod) {
		if before != nil && after == nil {
			u.touch(safety.ImagesOf(&before.Spec)...)
		}
	})
	return u
}

func (u *usage) touch(references ...string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.lastUsed != nil {
		for _, reference := range references {
			u.brief[reference] = true
		}
	}
}

func (u *usage) brieflyUsed() *safety.Guard {
	guard := &safety.Guard{}
	for reference := range u.brief {
		guard.Hold(reference, v1alpha1.KeptRecentlyUsed, "")
	}
	return guard
}

// observe counts an image as used when it is first seen, and whenever the guard holds it.
func (u *usage) observe(images []v1alpha1.LocalImage, guard *safety.Guard) {
	u.mu.Lock()
	defer u.mu.Unlock()
	now, briefly, lastUsed := u.clock.Now(), u.brieflyUsed(), make(map[string]time.Time, len(images))
	for _, image := range images {
		since, known := u.lastUsed[image.ID]
		if !known || holds(guard, image) || holds(briefly, image) {
			since = now
		}
		lastUsed[image.ID] = since
	}
	u.lastUsed, u.brief = lastUsed, map[string]bool{}
}

func (u *usage) unusedFor(image v1alpha1.LocalImage, span time.Duration) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	since, known := u.lastUsed[image.ID]
	return known && u.clock.Since(since) >= span && !holds(u.brieflyUsed(), image)
}

func (u *usage) forget(id string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.lastUsed, id)
}

// stop forgets all: what is not watched may be in use.
func (u *usage) stop() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.lastUsed, u.brief = nil, nil
}

func holds(guard *safety.Guard, image v1alpha1.LocalImage) bool {
	reason, _ := guard.Holding(image)
	return reason != ""
}

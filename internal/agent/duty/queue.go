package duty

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
)

// Queue runs one pass at a time for each key, and passes for different keys side
// by side, so that a slow hook holds up only its own pod. An idle key has
// neither goroutine nor timer.
type Queue[K comparable] struct {
	kit                 *Kit
	pass                Pass[K]
	firstRetry, longest time.Duration
	wake                chan struct{}

	mu    sync.Mutex
	keys  map[K]*progress
	ready []K
}

// Pass works on a key. A positive wait asks for another pass after that time.
type Pass[K comparable] func(ctx context.Context, key K) (wait time.Duration, err error)

type progress struct {
	busy, again bool
	retry       time.Duration
	retryAt     time.Time
	timer       clock.Timer
}

// NewQueue retries a failed pass after a pause that doubles from firstRetry to longest.
func NewQueue[K comparable](kit *Kit, firstRetry, longest time.Duration, pass Pass[K]) *Queue[K] {
	return &Queue[K]{kit: kit, pass: pass, firstRetry: firstRetry, longest: longest, wake: make(chan struct{}, 1), keys: map[K]*progress{}}
}

// Add asks for a pass that starts after this call.
func (q *Queue[K]) Add(key K) {
	q.mu.Lock()
	defer q.mu.Unlock()
	p := q.keys[key]
	if p == nil {
		p = &progress{}
		q.keys[key] = p
	}
	if p.busy {
		p.again = true
		return
	}
	p.busy = true
	q.ready = append(q.ready, key)
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// Run returns when the context and all passes have ended.
func (q *Queue[K]) Run(ctx context.Context) {
	var passes sync.WaitGroup
	defer passes.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-q.wake:
		}
		q.mu.Lock()
		for _, key := range q.ready {
			p := q.keys[key]
			passes.Go(func() {
				for q.work(ctx, key, p) {
				}
			})
		}
		q.ready = nil
		q.mu.Unlock()
	}
}

func (q *Queue[K]) work(ctx context.Context, key K, p *progress) (again bool) {
	if p.timer != nil {
		p.timer.Stop()
	}
	wait, err := q.pass(ctx, key)
	if ctx.Err() != nil {
		return false
	}
	if err == nil {
		p.retry, p.retryAt = 0, time.Time{}
	} else {
		// Only a pause that has passed is doubled, or a burst of events would put the retry off for minutes.
		now := q.kit.Clock.Now()
		if !now.Before(p.retryAt) {
			p.retry = min(max(2*p.retry, q.firstRetry), q.longest)
			p.retryAt = now.Add(p.retry)
		}
		wait = p.retryAt.Sub(now)
		if !apierrors.IsConflict(err) {
			q.kit.Logger.Error(err, "Will try again", "key", key, "after", wait)
		}
	}
	if wait > 0 {
		p.timer = q.kit.Clock.AfterFunc(wait, func() { q.Add(key) })
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	again, p.busy, p.again = p.again, p.again, false
	if !again && wait <= 0 {
		delete(q.keys, key)
	}
	return again
}

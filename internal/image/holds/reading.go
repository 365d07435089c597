package holds

import (
	"sync"
	"time"
)

// reading shares what was read from the API server among the callers for whom it is new enough.
type reading[T any] struct {
	mu    sync.Mutex
	began time.Time
	value T
}

func (r *reading[T]) since(moment time.Time, read func() (T, error)) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.began.After(moment) {
		return r.value, nil
	}
	began := time.Now()
	value, err := read()
	if err == nil {
		r.began, r.value = began, value
	}
	return value, err
}

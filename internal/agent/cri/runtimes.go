// Package cri finds the node's container runtimes and stays connected to them.
package cri

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"google.golang.org/grpc/connectivity"
)

// retryPause separates attempts to reach a runtime that is down.
const retryPause = 500 * time.Millisecond

const awaitAttempts = 10

// ErrUnknownRuntime means that runtimes answer, but not the one that a container ID names.
var ErrUnknownRuntime = errors.New("failed to find runtime service")

// Runtimes are those of the endpoints that have ever answered. One that goes
// down keeps its place, so that pulls never wander to another runtime.
type Runtimes struct {
	endpoints []string
	logger    logr.Logger
	// searching lets one search run at a time.
	searching sync.Mutex
	arrivals  chan *Runtime

	mu          sync.Mutex
	found       []*Runtime
	notFound    error
	subscribers []func()
}

// New prepares to look at the endpoints, the preferred one first.
func New(endpoints []string, logger logr.Logger) *Runtimes {
	return &Runtimes{
		endpoints: endpoints,
		logger:    logger,
		arrivals:  make(chan *Runtime, len(endpoints)),
		notFound:  errors.New("still looking for a container runtime"),
	}
}

// OnConnect calls back whenever a runtime answers for the first time, or again.
// The callback must not block.
func (r *Runtimes) OnConnect(callback func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.subscribers = append(r.subscribers, callback)
}

// Default returns the runtime that serves pulls, or says why there is none yet.
// While that runtime is down, its calls fail at once with code Unavailable.
func (r *Runtimes) Default() (*Runtime, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.found) == 0 {
		return nil, r.notFound
	}
	return r.found[0], nil
}

// Await is Default for a caller that can wait a few seconds for a runtime that is restarting.
func (r *Runtimes) Await(ctx context.Context) (*Runtime, error) {
	for attempt := 1; ; attempt++ {
		err := r.Check(ctx)
		if err == nil {
			return r.Default()
		}
		if attempt == awaitAttempts || !pause(ctx) {
			return nil, err
		}
	}
}

// For returns the runtime that an ID from a pod's status, such as
// containerd://4f2a, names.
func (r *Runtimes) For(ctx context.Context, containerID string) (*Runtime, error) {
	name, _, _ := strings.Cut(containerID, "://")
	if runtime := r.named(name); runtime != nil {
		return runtime, nil
	}
	r.search(ctx)
	if runtime := r.named(name); runtime != nil {
		return runtime, nil
	}
	other, err := r.Default()
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w: container %q belongs to %q, but the agent found %s at %s; set --socket-file to the kubelet's runtime",
		ErrUnknownRuntime, containerID, name, other.Name, other.Endpoint)
}

// Check asks the default runtime whether it is there.
func (r *Runtimes) Check(ctx context.Context) error {
	runtime, err := r.Default()
	if err != nil {
		return err
	}
	if _, err := runtime.greet(ctx); err != nil {
		return fmt.Errorf("the container runtime at %s does not answer: %w", runtime.Endpoint, err)
	}
	return nil
}

// Run searches until a runtime answers, and then follows the connections.
func (r *Runtimes) Run(ctx context.Context) {
	var followers sync.WaitGroup
	defer followers.Wait()
	for r.search(ctx) == 0 && pause(ctx) {
	}
	for {
		select {
		case runtime := <-r.arrivals:
			followers.Go(func() { r.follow(ctx, runtime) })
		case <-ctx.Done():
			return
		}
	}
}

// Close ends the connections, once Run and all callers have returned.
func (r *Runtimes) Close() {
	for _, runtime := range r.all() {
		runtime.Close()
	}
}

func (r *Runtimes) all() []*Runtime {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.found
}

func (r *Runtimes) named(name string) *Runtime {
	for _, runtime := range r.all() {
		if runtime.Name == name {
			return runtime
		}
	}
	return nil
}

// search tries the endpoints that have never answered, and counts all that have.
func (r *Runtimes) search(ctx context.Context) int {
	r.searching.Lock()
	defer r.searching.Unlock()
	found := slices.Clone(r.all())
	known := len(found)
	var causes []string
	for _, endpoint := range r.endpoints {
		if slices.ContainsFunc(found, func(runtime *Runtime) bool { return runtime.Endpoint == endpoint }) {
			continue
		}
		runtime, err := Dial(ctx, endpoint)
		if err != nil {
			causes = append(causes, fmt.Sprintf("%s: %v", endpoint, err))
			continue
		}
		found = append(found, runtime)
	}
	notFound := fmt.Errorf("no container runtime answers: %s", strings.Join(causes, "; "))

	r.mu.Lock()
	defer r.mu.Unlock()
	if len(found) == 0 && notFound.Error() != r.notFound.Error() && ctx.Err() == nil {
		r.logger.Error(notFound, "Waiting for a container runtime")
	}
	r.found, r.notFound = found, notFound
	for _, runtime := range found[known:] {
		r.arrivals <- runtime
	}
	return len(found)
}

// follow sleeps while the connection holds.
func (r *Runtimes) follow(ctx context.Context, runtime *Runtime) {
	logger := r.logger.WithValues("runtime", runtime.Name, "endpoint", runtime.Endpoint)
	for {
		logger.Info("Connected to the container runtime")
		r.mu.Lock()
		subscribers := r.subscribers
		r.mu.Unlock()
		for _, callback := range subscribers {
			callback()
		}
		if !runtime.connection.WaitForStateChange(ctx, connectivity.Ready) {
			return
		}
		logger.Info("Lost the container runtime")
		for _, err := runtime.greet(ctx); err != nil; _, err = runtime.greet(ctx) {
			if !pause(ctx) {
				return
			}
		}
	}
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(retryPause):
		return true
	case <-ctx.Done():
		return false
	}
}

package cri_test

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/critest"
)

func endpoints(t *testing.T, server *critest.Server) []string {
	t.Helper()
	list, err := server.Location.Endpoints()
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestRuntimesAreFoundLateAndAgain(t *testing.T) {
	absent, server := critest.Start(t), critest.Start(t)
	absent.Stop()
	server.Stop()
	runtimes := cri.New(slices.Concat(endpoints(t, absent), endpoints(t, server)), logr.Discard())
	connected := make(chan struct{}, 8)
	runtimes.OnConnect(func() { connected <- struct{}{} })
	var running sync.WaitGroup
	running.Go(func() { runtimes.Run(t.Context()) })
	t.Cleanup(func() { running.Wait(); runtimes.Close() })

	if _, err := runtimes.For(t.Context(), "containerd://1"); err == nil || errors.Is(err, cri.ErrUnknownRuntime) {
		t.Fatalf("with no runtime at all, got %v", err)
	}
	for range 2 {
		server.Resume()
		select {
		case <-connected:
		case <-time.After(time.Minute):
			t.Fatal("never connected")
		}
		if err := runtimes.Check(t.Context()); err != nil {
			t.Fatal(err)
		}
		if _, err := runtimes.For(t.Context(), "cri-o://1"); !errors.Is(err, cri.ErrUnknownRuntime) {
			t.Fatalf("for another runtime, got %v", err)
		}
		server.Stop()
		if runtimes.Check(t.Context()) == nil {
			t.Fatal("a stopped runtime passes")
		}
	}
}

func TestTheNewestContainerIsFoundThoughTheClockWentBack(t *testing.T) {
	server := critest.Start(t)
	want := server.AddContainer(critest.Container{Pod: "p", Name: "app", RestartCount: 2, StartedAt: time.Now().Add(-time.Hour)})
	server.AddContainer(critest.Container{Pod: "p", Name: "app", RestartCount: 1, Exited: true})
	server.AddContainer(critest.Container{Pod: "other", Name: "app", RestartCount: 3})
	runtimes := cri.New(endpoints(t, server), logr.Discard())
	defer runtimes.Close()
	runtime, err := runtimes.For(t.Context(), want.StatusID())
	if err != nil {
		t.Fatal(err)
	}
	if newest, err := runtime.Newest(t.Context(), "p"); err != nil || len(newest) != 1 || newest["app"].StatusID != want.StatusID() {
		t.Errorf("got %v and %v", newest, err)
	}
}

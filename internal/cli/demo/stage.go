package demo

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/cli/terminal"
)

// stage is a cluster that runs Refit, and a screen to show it on.
type stage struct {
	api client.Client
	// watched serves the live view; what the demo concludes is read from api.
	watched  client.Reader
	screen   *terminal.Screen
	patience time.Duration
}

// perform applies script and rolls each CloneSet in turn. One that fails does
// not stop the others.
func perform(ctx context.Context, config *rest.Config, script *Script, screen *terminal.Screen, patience time.Duration) error {
	scheme := apischeme.New()
	watched, err := cache.New(config, cache.Options{Scheme: scheme, DefaultUnsafeDisableDeepCopy: new(true)})
	if err != nil {
		return err
	}
	loud := rest.CopyConfig(config)
	loud.WarningHandlerWithContext = warnings{screen: screen, shown: map[string]bool{}}
	api, err := client.New(loud, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() { _ = watched.Start(ctx) }) // Fails only when started twice.
	if !watched.WaitForCacheSync(ctx) {
		return ctx.Err()
	}

	s := &stage{api: api, watched: watched, screen: screen, patience: patience}
	releases, failures := s.applyAll(ctx, script)
	for _, release := range releases {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := s.roll(ctx, release); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", release.object, err))
		}
	}
	return failures
}

// warnings shows each of the API server's warnings once.
type warnings struct {
	screen *terminal.Screen
	shown  map[string]bool
}

func (w warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	if !w.shown[text] {
		w.shown[text] = true
		w.screen.Say(terminal.Busy, "  Warning: %s", text)
	}
}

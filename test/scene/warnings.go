package scene

import (
	"context"
	"strings"
	"sync"
)

type warnings struct {
	mu    sync.Mutex
	texts []string
}

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.texts = append(w.texts, text)
}

// Warnings returns those that the scene's client has had since the last call, a line each.
func (s *Scene) Warnings() string {
	w := s.warnings
	w.mu.Lock()
	defer w.mu.Unlock()
	all := strings.Join(w.texts, "\n")
	w.texts = nil
	return all
}

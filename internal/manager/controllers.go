package manager

import "refit.dev/refit/internal/pod/readiness"

func (w *wiring) controllers() []controller {
	return []controller{
		{name: "pod-readiness", add: func() error { return readiness.Add(w.manager) }},
	}
}

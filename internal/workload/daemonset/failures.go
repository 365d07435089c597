package daemonset

import "time"

const (
	firstFailureDelay = time.Second
	lastFailureDelay  = 15 * time.Minute
)

// failures spaces out the replacement of finished pods, node by node. The first
// goes at once. A new spec, or a long spell without one, starts afresh.
type failures struct {
	generation int64
	delays     map[string]time.Duration
	notBefore  map[string]time.Time
}

func (f *failures) until(generation int64, now time.Time) map[string]time.Time {
	if f.generation != generation {
		*f = failures{generation, map[string]time.Duration{}, map[string]time.Time{}}
	}
	for node, at := range f.notBefore {
		if now.Sub(at) > lastFailureDelay {
			delete(f.notBefore, node)
			delete(f.delays, node)
		}
	}
	return f.notBefore
}

func (f *failures) replaced(node string, now time.Time) {
	f.delays[node] = min(max(2*f.delays[node], firstFailureDelay), lastFailureDelay)
	f.notBefore[node] = now.Add(f.delays[node])
}

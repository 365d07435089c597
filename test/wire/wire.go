// Package wire lets a test watch and alter the requests of a manager or an agent.
package wire

import (
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Func makes a function a transport.
type Func func(*http.Request) (*http.Response, error)

// RoundTrip calls it.
func (f Func) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// Log holds requests, as "METHOD path".
type Log struct {
	mu   sync.Mutex
	seen []string
}

// Record is for rest.Config.Wrap.
func (l *Log) Record(next http.RoundTripper) http.RoundTripper {
	return Func(func(request *http.Request) (*http.Response, error) {
		l.mu.Lock()
		l.seen = append(l.seen, request.Method+" "+request.URL.Path)
		l.mu.Unlock()
		return next.RoundTrip(request)
	})
}

// Clear forgets all so far.
func (l *Log) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seen = nil
}

// About returns the requests that contain any of the texts.
func (l *Log) About(texts ...string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.seen), func(request string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(request, text) })
	})
}

// Writes is About without the reads.
func (l *Log) Writes(texts ...string) []string {
	return slices.DeleteFunc(l.About(texts...), func(request string) bool { return strings.HasPrefix(request, "GET ") })
}

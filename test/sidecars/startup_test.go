package sidecars

import (
	"context"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"refit.dev/refit/internal/pod/sidecar/inject"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

// A replica is ready, and is sent pods, before its caches are filled.
func TestNoPodIsJudgedBeforeTheSetsAreRead(t *testing.T) {
	s := parallel(t)
	s.createSet(side("1"))
	unread, giveUp := context.WithCancel(s.Context())
	release, config := make(chan struct{}), cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			if strings.HasSuffix(request.URL.Path, "/sidecarsets") {
				giveUp()
				<-release
			}
			return next.RoundTrip(request)
		})
	})
	cached, err := cache.New(config, cache.Options{Scheme: scheme})
	s.Must(err)
	catalog := inject.NewCatalog(cached)
	s.Must(catalog.Index(s.Context(), cached))
	ended := make(chan error)
	go func() { ended <- cached.Start(s.Context()) }()
	s.Cleanup(func() { s.Must(<-ended) })

	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"scene": s.name}}}
	<-unread.Done()
	if sets, err := catalog.Selecting(unread, pod, nil); err == nil {
		s.Errorf("%d sets were said to select the pod before any was read", len(sets))
	}
	close(release)
	sets, err := catalog.Selecting(s.Context(), pod, nil)
	s.Must(err)
	suite.Same(s, "sets", 1, len(sets))
}

package workloads

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

// faultyNetwork is between the API server and a manager that is set up as unreliable.
type faultyNetwork struct {
	// podEvents is locked while pod watches deliver nothing.
	podEvents sync.RWMutex
	// answersToLose counts the pod creations that are yet to succeed unheard.
	answersToLose atomic.Int32
}

var network faultyNetwork

func (n *faultyNetwork) carry(next http.RoundTripper) http.RoundTripper {
	return wire.Func(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		switch {
		case err != nil || !strings.HasSuffix(request.URL.Path, "/pods"):
		case request.URL.Query().Get("watch") == "true":
			response.Body = stallingBody{response.Body, &n.podEvents}
		case response.StatusCode == http.StatusCreated && n.answersToLose.Add(-1) >= 0:
			return nil, errors.Join(errors.New("the answer was lost"), response.Body.Close())
		}
		return response, err
	})
}

type stallingBody struct {
	io.ReadCloser
	gate *sync.RWMutex
}

func (b stallingBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.gate.RLock()
	defer b.gate.RUnlock()
	return n, err
}

func (s *scene) stallPodWatch() (resume func()) {
	network.podEvents.Lock()
	resume = sync.OnceFunc(network.podEvents.Unlock)
	s.Cleanup(resume)
	return resume
}

func TestASetScalesAndReportsWhileItsPodWatchStalls(t *testing.T) {
	s := alone(t, setup{unreliable: true})
	s.start(`spec: {replicas: 2}`)
	film := s.film()
	s.stallPodWatch()
	for _, replicas := range []int{5, 1} {
		s.scale(replicas)
		s.observed(func(set *v1beta1.CloneSet) bool { return int(set.Status.Replicas) == replicas })
		s.podsWhere(replicas, isActive)
	}
	film.keptBudget(1, 5)
	suite.Same(s, "creations", 5, len(s.podCreations()))
}

func TestACreationWhoseAnswerIsLostMakesNoSurplusPod(t *testing.T) {
	for _, test := range []struct {
		kind kind
		spec string
	}{{cloneSet, `replicas: 3`}, {statefulSet, `replicas: 3, podManagementPolicy: Parallel`}, {daemonSet, ``}} {
		for _, stalled := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stalled=%t", test.kind.name, stalled), func(t *testing.T) {
				s := alone(t, setup{unreliable: true}).of(test.kind)
				film := s.film()
				resume := func() {}
				if stalled {
					resume = s.stallPodWatch()
				}
				network.answersToLose.Store(3)
				s.create(`spec: {` + test.spec + `}`)
				s.podsWhere(3, isActive)
				s.reports(func(set *summary) bool {
					reason := set.condition(pub.WorkloadWaiting).Reason
					return reason != "WriteRefused" && (reason != "" || set.ready() == 3)
				})
				resume()
				s.settled()
				suite.Same(s, "answers lost", 0, network.answersToLose.Load())
				suite.Same(s, "pods that ever existed", 3, len(film.order(isActive)))
			})
		}
	}
}

func TestAStalledPodWatchOverspendsNoBudget(t *testing.T) {
	for kind, spec := range map[kind]string{statefulSet: rolling(3, ``), daemonSet: ``} {
		t.Run(kind.name, func(t *testing.T) {
			s := alone(t, setup{unreliable: true}).of(kind)
			s.start(spec)
			film, resume := s.film(), s.stallPodWatch()
			s.setImage(s.brokenImage())
			s.waitingFor("ContainerFailing")
			resume()
			s.setImage(oldImage)
			s.split(3, 0)
			film.keptBudget(2, 3)
		})
	}
}

package restart

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/wire"
)

type request = v1beta1.ContainerRecreateRequest

const twoContainers = `containers: [{name: app, image: "app:1"}, {name: side, image: "side:1"}]`

// scene is a namespace, and a node of the same name with its own kubelet and runtime.
type scene struct {
	*kubelet
	t *testing.T
	// podWrites counts the agent's.
	podWrites atomic.Int64
}

func newScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	s := &scene{t: t, kubelet: &kubelet{
		runtime: critest.Start(t), namespace: sandboxtest.Namespace(t, cluster.Config()),
		wake: make(chan struct{}, 1), runs: map[[2]string]critest.Container{},
	}}
	s.must(api.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	events, err := api.Watch(t.Context(), &corev1.PodList{}, client.InNamespace(s.namespace), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	s.must(err)
	var running sync.WaitGroup
	running.Go(func() { s.run(t.Context(), events) })
	t.Cleanup(running.Wait)
	return s
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func same[T any](s *scene, what string, got, want T) {
	s.t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(stopped{})); diff != "" {
		s.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *scene) startAgent(configure ...func(*agent.Options)) (stop func()) {
	options := agent.DefaultOptions()
	options.Node, options.Runtime, options.Logger = s.namespace, s.runtime.Location, logr.Discard()
	options.Addr, options.EnablePprof = "", false
	for _, change := range configure {
		change(&options)
	}
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/pods/") {
				s.podWrites.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	ctx, cancel := context.WithCancel(s.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- agent.Run(ctx, config, options) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			s.t.Errorf("the agent ended with: %v", err)
		}
	})
	s.t.Cleanup(stop)
	return stop
}

// await rereads the object until it meets the condition.
func await[T any, P interface {
	*T
	client.Object
}](s *scene, object P, what string, met func() bool) P {
	s.t.Helper()
	key := client.ObjectKeyFromObject(object)
	sandboxtest.Eventually(s.t, func() error {
		var fresh T
		if err := api.Get(s.t.Context(), key, P(&fresh)); err != nil {
			return err
		}
		if *object = fresh; met() {
			return nil
		}
		object.SetManagedFields(nil)
		text, _ := yaml.Marshal(object)
		return fmt.Errorf("waiting for %s:\n%s", what, text)
	})
	return object
}

func ready(pod *corev1.Pod) bool {
	return podedit.Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// pod starts the pod "web", whose spec is the inside of a YAML flow mapping.
func (s *scene) pod(spec string) *corev1.Pod {
	s.t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"}, Spec: corev1.PodSpec{NodeName: s.namespace}}
	s.must(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &pod.Spec))
	s.must(api.Create(s.t.Context(), pod))
	return await(s, pod, "readiness", func() bool { return ready(pod) })
}

func (s *scene) draft(spec string) *request {
	s.t.Helper()
	r := &request{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, GenerateName: "restart-"}, Spec: pub.ContainerRecreateRequestSpec{PodName: "web"}}
	s.must(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &r.Spec))
	return r
}

func (s *scene) request(spec string) *request {
	s.t.Helper()
	r := s.draft(spec)
	s.must(api.Create(s.t.Context(), r))
	return r
}

func states(r *request) string {
	var words []string
	for _, state := range r.Status.ContainerRecreateStates {
		words = append(words, state.Name+":"+string(state.Phase))
	}
	return strings.Join(words, " ")
}

// completed waits until the manager has tidied up, and checks the outcome.
func (s *scene) completed(r *request, wantStates, wantMessage string) {
	s.t.Helper()
	await(s, r, "completion", func() bool { return r.Status.Phase == pub.RecreateCompleted && r.Labels[pub.RecreateActiveLabel] == "" })
	same(s, "states", states(r), wantStates)
	if got := r.Status.Message; !strings.HasPrefix(got, wantMessage) || wantMessage == "" && got != "" || r.Status.CompletionTime == nil {
		s.t.Fatalf("completed at %v with %q, want %q", r.Status.CompletionTime, got, wantMessage)
	}
}

func (s *scene) event(reason, phrase string) corev1.Event {
	s.t.Helper()
	var found corev1.Event
	sandboxtest.Eventually(s.t, func() error {
		var events corev1.EventList
		s.must(api.List(s.t.Context(), &events, client.InNamespace(s.namespace), client.MatchingFields{"reason": reason}))
		i := slices.IndexFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, phrase) })
		if i < 0 {
			return fmt.Errorf("no event %s with %q among %v", reason, phrase, events.Items)
		}
		found = events.Items[i]
		return nil
	})
	return found
}

// holdStops blocks each StopContainer until release, and announces it.
func (s *scene) holdStops() (arrived <-chan struct{}, release func()) {
	arrivals, gate := make(chan struct{}, 16), make(chan struct{})
	s.runtime.Before("StopContainer", func(ctx context.Context, _ any) error {
		arrivals <- struct{}{}
		select {
		case <-gate:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return arrivals, func() { close(gate) }
}

func (s *scene) receive(signal <-chan struct{}) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		select {
		case <-signal:
			return nil
		default:
			return errors.New("the runtime was not called")
		}
	})
}

package restart

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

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
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

type request = v1beta1.ContainerRecreateRequest

const twoContainers = `containers: [{name: app, image: "app:1"}, {name: side, image: "side:1"}]`

// scene is a namespace, and a node of the same name with its own kubelet and runtime.
type scene struct {
	*kubelet
	suite.Test
	// podWrites counts the agent's.
	podWrites atomic.Int64
}

func newScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	s := &scene{Test: suite.Test{TB: t}, kubelet: &kubelet{
		runtime: critest.Start(t), namespace: sandboxtest.Namespace(t, cluster.Config()),
		wake: make(chan struct{}, 1), runs: map[[2]string]critest.Container{},
	}}
	s.Must(api.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	events, err := api.Watch(t.Context(), &corev1.PodList{}, client.InNamespace(s.namespace), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	s.Must(err)
	var running sync.WaitGroup
	running.Go(func() { s.run(t.Context(), events) })
	t.Cleanup(running.Wait)
	return s
}

func (s *scene) startAgent(configure ...func(*agent.Options)) (stop func()) {
	options := suite.AgentOptions(s.namespace, s.runtime)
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
	return suite.StartAgent(s, config, options)
}

// await rereads the object until it meets the condition.
func await[T any, P interface {
	*T
	client.Object
}](s *scene, object P, what string, met func() bool) P {
	s.Helper()
	key := client.ObjectKeyFromObject(object)
	sandboxtest.Eventually(s, func() error {
		var fresh T
		if err := api.Get(s.Context(), key, P(&fresh)); err != nil {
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
	s.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"}, Spec: corev1.PodSpec{NodeName: s.namespace}}
	s.Must(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &pod.Spec))
	s.Must(api.Create(s.Context(), pod))
	return await(s, pod, "readiness", func() bool { return ready(pod) })
}

func (s *scene) draft(spec string) *request {
	s.Helper()
	r := &request{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, GenerateName: "restart-"}, Spec: pub.ContainerRecreateRequestSpec{PodName: "web"}}
	s.Must(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &r.Spec))
	return r
}

func (s *scene) request(spec string) *request {
	s.Helper()
	r := s.draft(spec)
	s.Must(api.Create(s.Context(), r))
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
	s.Helper()
	await(s, r, "completion", func() bool { return r.Status.Phase == pub.RecreateCompleted && r.Labels[pub.RecreateActiveLabel] == "" })
	suite.Same(s, "states", wantStates, states(r))
	if got := r.Status.Message; !strings.HasPrefix(got, wantMessage) || wantMessage == "" && got != "" || r.Status.CompletionTime == nil {
		s.Fatalf("completed at %v with %q, want %q", r.Status.CompletionTime, got, wantMessage)
	}
}

func (s *scene) event(reason, phrase string) corev1.Event {
	s.Helper()
	return suite.AwaitEvent(s, api, client.MatchingFields{"metadata.namespace": s.namespace, "reason": reason}, phrase)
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
	s.Helper()
	sandboxtest.Eventually(s, func() error {
		select {
		case <-signal:
			return nil
		default:
			return errors.New("the runtime was not called")
		}
	})
}

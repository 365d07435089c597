package images

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/internal/image/imageref"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

// scene is a namespace, and nodes that only its jobs select.
type scene struct {
	suite.Test
	namespace, pool string
	nodes           []*node
}

func newScene(t *testing.T, nodes int) *scene {
	t.Helper()
	s := &scene{Test: suite.Test{TB: t}, namespace: sandboxtest.Namespace(t, cluster.Config())}
	s.pool = s.namespace
	for range nodes {
		s.addNode().start()
	}
	return s
}

// neighbour is another namespace on the same nodes.
func (s *scene) neighbour() *scene {
	return &scene{Test: s.Test, namespace: sandboxtest.Namespace(s, cluster.Config()), pool: s.pool, nodes: s.nodes}
}

// until reads the object again and again, until the condition holds.
func until[T client.Object](s *scene, object T, what string, holds func(T) bool) T {
	s.Helper()
	return suite.Until(s, api, object, what, holds)
}

func (s *scene) patch(object client.Object, change string) error {
	patch, err := yaml.YAMLToJSON([]byte(change))
	s.Must(err)
	return api.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, patch))
}

func (s *scene) aim(template *pub.ImagePullJobTemplate) {
	if template.Selector == nil && template.PodSelector == nil {
		template.Selector = &pub.PullNodeSelector{LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{"pool": s.pool}}}
	}
}

// job takes the fields of a spec as the inside of a YAML flow mapping.
func (s *scene) job(name, spec string) *v1beta1.ImagePullJob {
	s.Helper()
	job := &v1beta1.ImagePullJob{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
	s.Must(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &job.Spec))
	s.aim(&job.Spec.ImagePullJobTemplate)
	s.Must(api.Create(s.Context(), job))
	return job
}

func (s *scene) list(name, spec string) *v1beta1.ImageListPullJob {
	s.Helper()
	list := &v1beta1.ImageListPullJob{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
	s.Must(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &list.Spec))
	s.aim(&list.Spec.ImagePullJobTemplate)
	s.Must(api.Create(s.Context(), list))
	return list
}

// ends waits for the job's end, and checks its counts.
func (s *scene) ends(job *v1beta1.ImagePullJob, succeeded, failed int32) *v1beta1.ImagePullJob {
	s.Helper()
	job = until(s, job, "its end", func(j *v1beta1.ImagePullJob) bool { return j.Status.CompletionTime != nil && len(j.Finalizers) == 0 })
	status := job.Status
	suite.Same(s, job.Name+": desired, active, succeeded, failed",
		[]int32{succeeded + failed, 0, succeeded, failed}, []int32{status.Desired, status.Active, status.Succeeded, status.Failed})
	return job
}

func (s *scene) awaitEvent(object client.Object, reason string, phrases ...string) {
	s.Helper()
	suite.AwaitEvent(s, api, client.MatchingFields{"involvedObject.uid": string(object.GetUID()), "reason": reason}, phrases...)
}

type node struct {
	*scene
	name    string
	runtime *critest.Server
	stop    func()
	writes  atomic.Int32

	mu       sync.Mutex
	requests []*runtimeapi.PullImageRequest
	registry func(context.Context, *runtimeapi.PullImageRequest) error
}

// addNode returns once the node has its NodeImage. Its agent is not started.
func (s *scene) addNode() *node {
	s.Helper()
	n := &node{scene: s, name: fmt.Sprintf("%s-%d", s.pool, len(s.nodes)), runtime: critest.Start(s)}
	n.runtime.Before("PullImage", func(ctx context.Context, request any) error {
		pull := request.(*runtimeapi.PullImageRequest)
		n.mu.Lock()
		n.requests = append(n.requests, pull)
		registry := n.registry
		n.mu.Unlock()
		if registry == nil {
			return nil
		}
		return registry(ctx, pull)
	})
	s.register(n.name, map[string]string{"pool": s.pool}, time.Hour)
	s.nodes = append(s.nodes, n)
	n.image()
	return n
}

func (s *scene) register(name string, labels map[string]string, readyFor time.Duration) *corev1.Node {
	s.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(time.Now().Add(-readyFor))},
	}}}
	s.Must(api.Create(s.Context(), node))
	s.Cleanup(func() { s.Must(client.IgnoreNotFound(api.Delete(context.Background(), node))) })
	return node
}

func (n *node) start(configure ...func(*agent.PullOptions)) {
	options := suite.AgentOptions(n.name, n.runtime)
	options.Pull = agent.PullOptions{}
	for _, change := range configure {
		change(&options.Pull)
	}
	config := configOf("agent")
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			// A write that meets someone else's change is refused, and repeated.
			if err == nil && response.StatusCode != http.StatusConflict && request.Method != http.MethodGet && strings.Contains(request.URL.Path, "/nodeimages/") {
				n.writes.Add(1)
			}
			return response, err
		})
	})
	n.stop = suite.StartAgent(n, config, options)
}

func (n *node) serve(registry func(context.Context, *runtimeapi.PullImageRequest) error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.registry = registry
}

// hold blocks pulls until release, and counts those that are cancelled meanwhile.
func (n *node) hold() (release func(), cancelled *atomic.Int32) {
	released, cancelled := make(chan struct{}), &atomic.Int32{}
	n.serve(func(ctx context.Context, _ *runtimeapi.PullImageRequest) error {
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			cancelled.Add(1)
			return ctx.Err()
		}
	})
	return func() { close(released) }, cancelled
}

func (n *node) pulls() []*runtimeapi.PullImageRequest {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.requests)
}

func (n *node) awaitPulls(count int) {
	n.Helper()
	n.Await(fmt.Sprintf("%s has begun %d pulls", n.name, count), func() bool { return len(n.pulls()) >= count })
}

func (n *node) until(what string, holds func(*v1beta1.NodeImage) bool) *v1beta1.NodeImage {
	n.Helper()
	return until(n.scene, &v1beta1.NodeImage{ObjectMeta: metav1.ObjectMeta{Name: n.name}}, what, holds)
}

func (n *node) image() *v1beta1.NodeImage {
	n.Helper()
	return n.until("any NodeImage", func(*v1beta1.NodeImage) bool { return true })
}

func (s *scene) id(image string) task.ID {
	id, err := imageref.Parse(image)
	s.Must(err)
	return id
}

func (n *node) awaitPhase(image string, version int64, phase pub.PullPhase) *pub.ImageTagStatus {
	n.Helper()
	id := n.id(image)
	return id.Entry(&n.until(fmt.Sprintf("version %d of %s %s", version, image, phase), func(i *v1beta1.NodeImage) bool {
		entry := id.Answer(&i.Status, version)
		return entry != nil && entry.Phase == phase
	}).Status)
}

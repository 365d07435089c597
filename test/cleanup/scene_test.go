package cleanup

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
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/internal/cli/manifest"
	"refit.dev/refit/internal/image/eraserconfig"
	"refit.dev/refit/internal/image/holds"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

const pause = "test.example/pause:1"

// scene is a namespace, and nodes that have its name as their label "pool".
type scene struct {
	suite.Test
	name  string
	nodes []*node
}

func newScene(t *testing.T) *scene {
	return &scene{Test: suite.Test{TB: t}, name: sandboxtest.Namespace(t, cluster.Config())}
}

// until reads the object again and again, until the condition holds.
func until[T client.Object](s *scene, object T, what string, holds func(T) bool) T {
	s.Helper()
	return suite.Until(s, api, object, what, holds)
}

func gone(object client.Object) bool {
	return apierrors.IsNotFound(api.Get(context.Background(), client.ObjectKeyFromObject(object), object.DeepCopyObject().(client.Object)))
}

// create fills the object from YAML, and deletes it after the test.
func create[T client.Object](s *scene, object T, format string, args ...any) T {
	s.Helper()
	s.Must(yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), object))
	s.Must(api.Create(s.Context(), object))
	s.Cleanup(func() {
		s.Must(client.IgnoreNotFound(api.Delete(context.Background(), object, client.GracePeriodSeconds(0))))
	})
	return object
}

func (s *scene) applyExample(name string) {
	s.Helper()
	objects, err := manifest.Read([]string{"../../examples/cleanup/" + name}, nil)
	s.Must(err)
	for _, object := range objects {
		create(s, object.Unstructured, "null")
	}
}

func (s *scene) patch(object client.Object, format string, args ...any) {
	s.Helper()
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	s.Must(err)
	s.Must(api.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, patch)))
}

func (s *scene) awaitEvent(object client.Object, reason string, phrases ...string) {
	s.Helper()
	suite.AwaitEvent(s, api, client.MatchingFields{"involvedObject.uid": string(object.GetUID()), "reason": reason}, phrases...)
}

// alone is a scene for a test that is not parallel. It leaves no job and no settings behind.
func alone(t *testing.T) *scene {
	s := newScene(t)
	s.Cleanup(func() {
		s.Await("the manager has dropped the settings", func() bool {
			return gone(configMap(holds.LastGoodName)) && gone(configMap("refit-cleanup-schedule"))
		})
		s.Must(api.DeleteAllOf(context.Background(), &eraserv1.ImageJob{}))
	})
	return s
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: name}}
}

// configure takes the EraserConfig without its apiVersion.
func (s *scene) configure(format string, args ...any) *corev1.ConfigMap {
	s.Helper()
	config, text := configMap("eraser-manager-config"), "apiVersion: eraser.sh/v1alpha3\n"+fmt.Sprintf(format, args...)
	if gone(config) {
		return create(s, config, "data: {%s: %q}", eraserconfig.Key, text)
	}
	s.patch(config, "data: {%s: %q}", eraserconfig.Key, text)
	return config
}

func (s *scene) exclude(name, content string) *corev1.ConfigMap {
	s.Helper()
	return create(s, configMap(name), `{metadata: {labels: {eraser.sh/exclude.list: "true"}}, data: {list.json: %q}}`, content)
}

func (s *scene) list(images ...string) *eraserv1.ImageList {
	s.Helper()
	return create(s, &eraserv1.ImageList{Spec: eraserv1.ImageListSpec{Images: images}}, "metadata: {name: imagelist}")
}

// ran waits for the run of the list's generation, and checks its counts.
func (s *scene) ran(list *eraserv1.ImageList, success, failed, skipped int64) *eraserv1.ImageList {
	s.Helper()
	generation := list.Generation
	list = until(s, list, "its run's end", func(l *eraserv1.ImageList) bool { return l.Status.ObservedGeneration == generation })
	suite.Same(s, "success, failed, skipped", []int64{success, failed, skipped}, []int64{list.Status.Success, list.Status.Failed, list.Status.Skipped})
	return list
}

func (s *scene) jobs() []eraserv1.ImageJob {
	s.Helper()
	var jobs eraserv1.ImageJobList
	s.Must(api.List(s.Context(), &jobs))
	return jobs.Items
}

// awaitJob returns the first job that has the phase, and none of these names.
func (s *scene) awaitJob(phase eraserv1.JobPhase, except ...string) (found *eraserv1.ImageJob) {
	s.Helper()
	s.Await("a job is "+string(phase), func() bool {
		for _, job := range s.jobs() {
			if job.Status.Phase == phase && !slices.Contains(except, job.Name) {
				found = &job
			}
		}
		return found != nil
	})
	return found
}

func (s *scene) restartManager() {
	s.Helper()
	s.Must(refit.Stop())
	s.Must(startManager(s.Context()))
}

// skippingClock lets a test age what an agent knows. After a second it asks the server, and not only its watches.
type skippingClock struct {
	clock.RealClock
	skipped atomic.Int64
}

func (c *skippingClock) Now() time.Time { return time.Now().Add(time.Duration(c.skipped.Load())) }

func (c *skippingClock) Since(moment time.Time) time.Duration { return c.Now().Sub(moment) }

func (c *skippingClock) skip(span time.Duration) { c.skipped.Add(int64(span)) }

type node struct {
	*scene
	*critest.Server
	object *corev1.Node
	stop   func()
	writes atomic.Int32
	clock  skippingClock
	// refuse, if set, is a part of the URLs that the agent cannot read.
	refuse atomic.Pointer[string]
}

// node has a running agent.
func (s *scene) node(images ...string) *node {
	n := s.idleNode("{}", images...)
	n.start()
	return n
}

func (s *scene) idleNode(fields string, images ...string) *node {
	s.Helper()
	n := &node{scene: s, Server: critest.Start(s)}
	n.object = create(s, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(s.name, "-", len(s.nodes)), Labels: map[string]string{"pool": s.name}},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}, "%s", fields)
	n.SetSandboxImage(pause)
	for _, image := range append(images, pause) {
		n.AddImage(image)
	}
	s.nodes = append(s.nodes, n)
	return n
}

func (n *node) start(configure ...func(*agent.Options)) {
	options := suite.AgentOptions(n.object.Name, n.Server)
	options.Runtime.HostDirectory, options.Pull, options.Cleanup.WatchPeriod = "/var/run", agent.PullOptions{}, 100*time.Millisecond
	options.Clock = &n.clock
	for _, change := range configure {
		change(&options)
	}
	config := operator.As(cluster.Config(), "agent")
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			if part := n.refuse.Load(); part != nil && strings.Contains(request.URL.String(), *part) {
				return nil, errors.New("the test has cut the line")
			}
			if request.Method != http.MethodGet && strings.Contains(request.URL.Path, "/refit.dev/") {
				n.writes.Add(1)
			}
			return next.RoundTrip(request)
		})
	})
	n.stop = suite.StartAgent(n, config, options)
}

// holdRemovals stops the first removal until release is called.
func (n *node) holdRemovals() (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	n.Before("RemoveImage", func(ctx context.Context, _ any) error {
		arrive()
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return arrived, func() { close(released) }
}

func (n *node) order(spec string) *v1alpha1.NodeCleanup {
	n.Helper()
	return create(n.scene, v1alpha1.NewNodeCleanup(n.object, "test", v1alpha1.NodeCleanupSpec{}), "{metadata: {generateName: test-}, spec: {%s}}", spec)
}

func (s *scene) ends(order *v1alpha1.NodeCleanup, phase v1alpha1.CleanupPhase, phrases ...string) *v1alpha1.NodeCleanup {
	s.Helper()
	order = until(s, order, "its end", func(o *v1alpha1.NodeCleanup) bool { return o.Status.Phase.Finished() })
	suite.Same(s, "the phase, with "+order.Status.Message, phase, order.Status.Phase)
	s.Says(order.Status.Message, phrases...)
	return order
}

func (n *node) pruneAll() map[string]string {
	n.Helper()
	return outcomes(n.ends(n.order(`images: ["*"]`), v1alpha1.CleanupSucceeded))
}

func (n *node) recordOf(job string) *v1alpha1.NodeCleanup {
	return &v1alpha1.NodeCleanup{ObjectMeta: metav1.ObjectMeta{Name: job + "-" + n.object.Name}}
}

func (n *node) records(origin string) []v1alpha1.NodeCleanup {
	n.Helper()
	var orders v1alpha1.NodeCleanupList
	n.Must(api.List(context.Background(), &orders, client.MatchingLabels{v1alpha1.NodeLabel: n.object.Name, v1alpha1.OriginLabel: origin}))
	return orders.Items
}

// outcomes has "removed" or the reason, by each image's first name. It leaves out the usual sandbox image.
func outcomes(order *v1alpha1.NodeCleanup) map[string]string {
	found := map[string]string{}
	for _, image := range order.Status.Images {
		name := slices.Concat(image.Names, image.Digests)[0]
		if found[name] = string(image.Reason); image.Removed {
			found[name] = "removed"
		}
	}
	if found[pause] == string(v1alpha1.KeptSandbox) {
		delete(found, pause)
	}
	return found
}

func (n *node) has(present bool, images ...string) {
	n.Helper()
	for _, image := range images {
		if n.HasImage(image) != present {
			n.Fatalf("node %s: %s is present: %t", n.object.Name, image, !present)
		}
	}
}

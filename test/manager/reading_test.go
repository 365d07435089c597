package manager_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/wire"
)

func awaitReadySet(t *testing.T, set *unstructured.Unstructured) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		if ready, _, _ := unstructured.NestedInt64(read(t, set).Object, "status", "readyReplicas"); ready != 1 {
			return fmt.Errorf("status is %v", set.Object["status"])
		}
		return nil
	})
}

func TestManagerReadsCheaplyUnderItsOwnName(t *testing.T) {
	reinstall(t)
	config, seen := recorded()
	start(t, config)
	set := cloneSet(sandboxtest.Namespace(t, cluster.Config()))
	must(t, api.Create(t.Context(), set))
	awaitReadySet(t, set)

	for _, request := range seen.matching("") {
		if agent := request.UserAgent(); !strings.HasPrefix(agent, "kruise-manager") {
			t.Errorf("%s has user agent %s", request.URL, agent)
		}
	}
	for _, request := range seen.await(t, `/pods`) {
		if accept := request.Header.Get("Accept"); !strings.HasPrefix(accept, "application/vnd.kubernetes.protobuf") {
			t.Errorf("%s %s accepts %s", request.Method, request.URL, accept)
		}
	}
	seen.lacks(t, `/v1alpha1/.*clonesets`)
	seen.lacks(t, `^GET /api/v1/secrets`)
	sandboxtest.Eventually(t, func() error {
		var events corev1.EventList
		err := api.List(t.Context(), &events, client.InNamespace(set.GetNamespace()), client.MatchingFields{"source": "cloneset-controller"})
		if err == nil && len(events.Items) == 0 {
			return errors.New("no event has the controller as its source")
		}
		return err
	})
}

func TestNamespaceConfinesTheControllers(t *testing.T) {
	reinstall(t)
	namespace := sandboxtest.Namespace(t, cluster.Config())
	config, seen := recorded()
	start(t, config, func(o *manager.Options) { o.WatchNamespace = namespace })
	set := cloneSet(namespace)
	must(t, api.Create(t.Context(), set))
	awaitReadySet(t, set)
	seen.lacks(t, `/v1(beta1)?/(pods|clonesets|controllerrevisions|persistentvolumeclaims)`)
}

func TestAPodOutsideTheNamespaceDoesNotWaitForTheCache(t *testing.T) {
	reinstall(t)
	start(t, cluster.Config(), func(o *manager.Options) { o.WatchNamespace = "default" })
	outside := scene.New(t, cluster, apischeme.New())
	state := outside.Add(`apiVersion: apps.kruise.io/v1beta1, kind: PersistentPodState, metadata: {name: db}, spec: {
		targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, requiredPersistentTopology: {keys: [zone]}}`)
	// Its launch priority sends the pod to the manager.
	pod := outside.Add(`apiVersion: v1, kind: Pod, metadata: {name: db-0, annotations: {apps.kruise.io/container-launch-priority: Ordered}},
		spec: {containers: [{name: a, image: "a:1"}, {name: b, image: "b:1"}]}`)
	must(t, errors.Join(outside.API.Delete(t.Context(), pod), outside.API.Delete(t.Context(), state)))
}

func TestPodsAreListedInPagesWhereListsDoNotStream(t *testing.T) {
	reinstall(t)
	namespace := sandboxtest.Namespace(t, cluster.Config())
	pods := []*corev1.Pod{gatedPod(t, namespace), gatedPod(t, namespace), gatedPod(t, namespace)}
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			query := request.URL.Query()
			if query.Has("sendInitialEvents") {
				return &http.Response{StatusCode: http.StatusUnprocessableEntity, Body: io.NopCloser(strings.NewReader("")), Request: request}, nil
			}
			if request.URL.Path == "/api/v1/pods" && request.Method == http.MethodGet && !query.Has("watch") {
				if query.Has("resourceVersion") || !query.Has("limit") {
					t.Errorf("%s may return every pod at once", request.URL)
				}
				query.Set("limit", "1")
				request = request.Clone(request.Context())
				request.URL.RawQuery = query.Encode()
			}
			return next.RoundTrip(request)
		})
	})
	start(t, config)
	for _, pod := range pods {
		awaitGate(t, pod)
	}
}

// Package scene gives a test a namespace of a sandbox, and short ways to act in it.
package scene

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/suite"
)

// Scene is one test's namespace.
type Scene struct {
	suite.Test
	Cluster   *sandbox.Cluster
	Namespace string
	// API fills in the namespace.
	API      client.Client
	warnings *warnings
}

// New makes a namespace.
func New(t testing.TB, cluster *sandbox.Cluster, scheme *runtime.Scheme) *Scene {
	t.Helper()
	s := &Scene{Test: suite.Test{TB: t}, Cluster: cluster, Namespace: sandboxtest.Namespace(t, cluster.Config()), warnings: &warnings{}}
	config := cluster.Config()
	config.WarningHandlerWithContext = s.warnings
	api, err := client.New(config, client.Options{Scheme: scheme})
	s.Must(err)
	s.API = client.NewNamespacedClient(api, s.Namespace)
	return s
}

// Parse reads the fields of a YAML mapping, given without its braces.
func (s *Scene) Parse(fields string) *unstructured.Unstructured {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.Must(yaml.Unmarshal([]byte("{"+fields+"}"), object))
	return object
}

// Add creates an object. One without a namespace is deleted when the test ends.
func (s *Scene) Add(fields string) *unstructured.Unstructured {
	s.Helper()
	object := s.Parse(fields)
	s.Must(s.API.Create(s.Context(), object))
	if object.GetNamespace() == "" {
		s.Cleanup(func() { s.Must(client.IgnoreNotFound(s.API.Delete(context.WithoutCancel(s.Context()), object))) })
	}
	return object
}

// TryPatch merges fields into an object.
func (s *Scene) TryPatch(object client.Object, fields string, options ...client.PatchOption) error {
	s.Helper()
	body, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	s.Must(err)
	kind := types.MergePatchType
	if _, isPod := object.(*corev1.Pod); isPod {
		kind = types.StrategicMergePatchType
	}
	return s.API.Patch(s.Context(), object, client.RawPatch(kind, body), options...)
}

// Patch is TryPatch that must succeed.
func (s *Scene) Patch(object client.Object, fields string) {
	s.Helper()
	s.Must(s.TryPatch(object, fields))
}

// Get reads an object by name.
func (s *Scene) Get(name string, object client.Object) {
	s.Helper()
	s.Must(s.API.Get(s.Context(), client.ObjectKey{Name: name}, object))
}

// Pods lists those that pass the test, by name.
func (s *Scene) Pods(test func(*corev1.Pod) bool) []*corev1.Pod {
	s.Helper()
	var list corev1.PodList
	s.Must(s.API.List(s.Context(), &list))
	var pods []*corev1.Pod
	for i := range list.Items {
		if test(&list.Items[i]) {
			pods = append(pods, &list.Items[i])
		}
	}
	return pods
}

// AwaitPods waits until exactly so many pass the test.
func (s *Scene) AwaitPods(count int, test func(*corev1.Pod) bool) (pods []*corev1.Pod) {
	s.Helper()
	s.Eventually(func() error {
		pods = s.Pods(test)
		return suite.Differs("pods", count, len(pods))
	})
	return pods
}

// Ready is a pod that is Ready and not terminating.
func Ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && podedit.Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// Events lists the messages of the namespace's events with that reason.
func (s *Scene) Events(reason string) (messages []string) {
	s.Helper()
	var list corev1.EventList
	s.Must(s.API.List(s.Context(), &list, client.MatchingFields{"reason": reason}))
	for _, event := range list.Items {
		messages = append(messages, event.Message)
	}
	return messages
}

// AwaitEvent waits for one with that reason and every phrase.
func (s *Scene) AwaitEvent(reason string, phrases ...string) {
	s.Helper()
	suite.AwaitEvent(s, s.API, client.MatchingFields{"reason": reason}, phrases...)
}

// Kubectl runs the sandbox's kubectl in the namespace.
func (s *Scene) Kubectl(input string, args ...string) (string, error) {
	command := s.Cluster.Kubectl(s.Context(), append([]string{"--namespace", s.Namespace}, args...)...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", args[0], err, bytes.TrimSpace(output))
	}
	return string(output), err
}

// Fetch returns the body at a manager's plain URL.
func (s *Scene) Fetch(url string) string {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, url, nil)
	s.Must(err)
	response, err := http.DefaultClient.Do(request)
	s.Must(err)
	defer func() { s.Must(response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	s.Must(err)
	return string(body)
}

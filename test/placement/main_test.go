// Package placement tests WorkloadSpread and PersistentPodState, through two
// managers that have only the rights of deploy/features.
package placement

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/replicas"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const (
	zone       = corev1.LabelTopologyZone
	containers = `containers: [{name: app, image: "lab.test/app:1"}]`
	deployment = `apiVersion: apps/v1, kind: Deployment`
	native     = `apiVersion: apps/v1, kind: StatefulSet`
	job        = `apiVersion: batch/v1, kind: Job`
	cloneSet   = `apiVersion: apps.kruise.io/v1beta1, kind: CloneSet`
	advanced   = `apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet`
)

var (
	cluster *sandbox.Cluster
	pair    *replicas.Pair
	admin   client.Client
	scheme  = apischeme.New()
)

func TestMain(m *testing.M) {
	suite.Main(m, 12, sandbox.Options{PodsPerNode: 5000}, func(c *sandbox.Cluster) (teardown func() error, err error) {
		ctx := context.Background()
		cluster = c
		admin, err = suite.Install(ctx, c)
		if err == nil {
			pair, err = replicas.Listen(operator.As(c.Config(), "manager"))
		}
		if err != nil {
			return nil, err
		}
		teardown = func() error { return pair.Close() }
		// The chart adds the Lease, and the cluster's operator the custom kinds.
		if err := errors.Join(operator.GrantRights(ctx, admin, features.Gates{}, ""),
			grant(ctx, "manager", "coordination.k8s.io", "leases", "*"), grant(ctx, "manager", "example.test", "shards", "get", "list", "watch")); err != nil {
			return teardown, err
		}
		return teardown, pair.Start(ctx, usual)
	})
}

func usual(o *manager.Options) { o.Spreads.CheckAuthor = true }

func grant(ctx context.Context, user, group, resource string, verbs ...string) error {
	name := metav1.ObjectMeta{Name: user + "-" + resource}
	return errors.Join(
		admin.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}}}),
		admin.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
		}))
}

type stage struct{ *scene.Scene }

func parallel(t *testing.T) stage {
	t.Helper()
	t.Parallel()
	return alone(t)
}

func alone(t testing.TB) stage {
	t.Helper()
	return stage{scene.New(t, cluster, scheme)}
}

func workloadOf(kind, metadata, name string, replicas int, podSpec string) string {
	parallel := ""
	if kind == native || kind == advanced {
		parallel = "podManagementPolicy: Parallel,"
	}
	return fmt.Sprintf(`%s, metadata: {name: %s, %s}, spec: {replicas: %d, %s selector: {matchLabels: {app: %[2]s}},
		template: {metadata: {labels: {app: %[2]s}}, spec: {%[6]s, %[7]s}}}`, kind, name, metadata, replicas, parallel, containers, podSpec)
}

// workload is named web.
func (s stage) workload(kind string, replicas int) *unstructured.Unstructured {
	s.Helper()
	return s.Add(workloadOf(kind, "", "web", replicas, ""))
}

// idleJob is named web, and leaves the making of pods to the test.
func (s stage) idleJob(parallelism int) *unstructured.Unstructured {
	s.Helper()
	return s.Add(fmt.Sprintf(`%s, metadata: {name: web}, spec: {managedBy: example.test/tests, parallelism: %d, manualSelector: true,
		selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, %s}}}`, job, parallelism, containers))
}

// podOf has a generated name if none is given.
func podOf(owner *unstructured.Unstructured, name string) *corev1.Pod {
	controller := metav1.NewControllerRef(owner, owner.GroupVersionKind())
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, GenerateName: "web-", Labels: map[string]string{"app": "web"}, OwnerReferences: []metav1.OwnerReference{*controller}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "lab.test/app:1"}}},
	}
}

func (s stage) create(pod *corev1.Pod, options ...client.CreateOption) *corev1.Pod {
	s.Helper()
	s.Must(s.API.Create(s.Context(), pod, options...))
	return pod
}

// replace deletes a pod, and returns the next of its name.
func (s stage) replace(name string) *corev1.Pod {
	s.Helper()
	var old corev1.Pod
	s.Get(name, &old)
	s.Must(s.API.Delete(s.Context(), &old))
	return s.AwaitPods(1, func(pod *corev1.Pod) bool { return pod.Name == name && pod.UID != old.UID })[0]
}

func spreadOf(kind, spec string) string {
	return `apiVersion: apps.kruise.io/v1beta1, kind: WorkloadSpread, metadata: {name: web}, spec: {targetRef: {` + kind + `, name: web}, ` + spec + `}`
}

func stateOf(kind, spec string) string {
	return `apiVersion: apps.kruise.io/v1beta1, kind: PersistentPodState, metadata: {name: web}, spec: {targetRef: {` + kind + `, name: web}, ` + spec + `}`
}

// in is a subset named after its zone.
func in(letter, more string) string {
	return fmt.Sprintf(`{name: %s, requiredNodeSelector: {matchExpressions: [{key: %s, operator: In, values: [zone-%[1]s]}]}, %[3]s}`, letter, zone, more)
}

func subsetOf(pod *corev1.Pod) string {
	var member struct{ Subset string }
	if json.Unmarshal([]byte(pod.Annotations[pub.MatchedSpreadAnnotation]), &member) != nil {
		return "none"
	}
	return member.Subset
}

type tally = map[string]int

func living(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }

func (s stage) tally(by func(*corev1.Pod) string) tally {
	counts := tally{}
	for _, pod := range s.Pods(living) {
		counts[by(pod)]++
	}
	return counts
}

func (s stage) awaitTally(by func(*corev1.Pod) string, want tally) {
	s.Helper()
	s.Eventually(func() error { return suite.Differs("pods", want, s.tally(by)) })
}

// awaitCounts waits for each subset's "replicas/missingReplicas", with nothing in flight.
func (s stage) awaitCounts(name string, want ...string) (spread *v1beta1.WorkloadSpread) {
	s.Helper()
	s.Eventually(func() error {
		spread = &v1beta1.WorkloadSpread{}
		s.Get(name, spread)
		var got []string
		for _, entry := range spread.Status.SubsetStatuses {
			got = append(got, fmt.Sprintf("%d/%d", entry.Replicas, entry.MissingReplicas))
		}
		for _, entries := range spread.Status.VersionedSubsetStatuses {
			for _, entry := range entries {
				if len(entry.CreatingPods) > 0 {
					return fmt.Errorf("in flight: %v", entry.CreatingPods)
				}
			}
		}
		return errors.Join(suite.Differs("generation", spread.Generation, spread.Status.ObservedGeneration), suite.Differs("counts", want, got))
	})
	return spread
}

// awaitWaiting takes an empty reason for no condition.
func (s stage) awaitWaiting(object *unstructured.Unstructured, reason string, phrases ...string) {
	s.Helper()
	s.Eventually(func() error {
		s.Get(object.GetName(), object)
		var read struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		s.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &read))
		waiting := meta.FindStatusCondition(read.Status.Conditions, "Waiting")
		if waiting == nil {
			waiting = &metav1.Condition{}
		}
		return errors.Join(suite.Differs("reason", reason, waiting.Reason), suite.Lacks(waiting.Message, phrases...))
	})
}

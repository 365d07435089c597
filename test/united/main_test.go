// Package united tests UnitedDeployments against a real control plane. The manager
// has only its own rights.
package united

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/workload/united/planner"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

var (
	cluster *sandbox.Cluster
	refit   *operator.Running
	scheme  = apischeme.New()
	gates   features.Gates
)

func TestMain(m *testing.M) {
	suite.Main(m, 12, sandbox.Options{Nodes: 3}, func(c *sandbox.Cluster) (teardown func() error, err error) {
		cluster = c
		ctx := context.Background()
		if gates, err = features.Parse("ResourcesDeletionProtection=true"); err != nil {
			return nil, err
		}
		api, err := suite.Install(ctx, c)
		if err == nil {
			err = operator.GrantRights(ctx, api, gates, "default")
		}
		if err != nil {
			return nil, err
		}
		return func() error { return refit.Stop() }, start()
	})
}

func start(changes ...func(*manager.Options)) (err error) {
	refit, err = operator.Start(context.Background(), operator.As(cluster.Config(), "manager"),
		append(changes, func(o *manager.Options) { o.Gates = gates })...)
	return err
}

type stage struct{ *scene.Scene }

func parallel(t *testing.T) stage {
	t.Helper()
	t.Parallel()
	return stage{scene.New(t, cluster, scheme)}
}

const selector = `selector: {matchLabels: {app: web}}`

func podOf(image string) string {
	return `template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "lab.test/` + image + `"}]}}`
}

func templateOf(kind planner.Kind, image, more string) string {
	return `template: {` + kind.Field + `: {metadata: {labels: {app: web}}, spec: {` + selector + `, ` + podOf(image) + `, ` + more + `}}}`
}

func inZone(zone string) string {
	return `nodeSelectorTerm: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [` + zone + `]}]}`
}

func manifest(version, spec string) string {
	return `apiVersion: apps.kruise.io/` + version + `, kind: UnitedDeployment, metadata: {name: web}, spec: {` + selector + `, ` + spec + `}`
}

func condition(set *v1beta1.UnitedDeployment, kind pub.WorkloadConditionType) pub.UnitedCondition {
	for _, c := range set.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return pub.UnitedCondition{}
}

func (s stage) await(check func(*v1beta1.UnitedDeployment) error) (set *v1beta1.UnitedDeployment) {
	s.Helper()
	s.Eventually(func() error {
		set = &v1beta1.UnitedDeployment{}
		s.Get("web", set)
		if err := check(set); err != nil {
			return fmt.Errorf("%w\nstatus: %+v", err, set.Status)
		}
		return nil
	})
	return set
}

// rests waits for an allocation, and for the reason why nothing more happens.
func (s stage) rests(reason string, shares ...int32) *v1beta1.UnitedDeployment {
	s.Helper()
	return s.await(func(set *v1beta1.UnitedDeployment) error {
		var given, ready []int32
		for _, subset := range set.Status.SubsetStatuses {
			given, ready = append(given, subset.Replicas), append(ready, subset.ReadyReplicas)
		}
		if reason == "Unschedulable" {
			ready = shares
		}
		return errors.Join(suite.Differs("generation", set.Generation, set.Status.ObservedGeneration), suite.Differs("allocation", shares, given),
			suite.Differs("ready pods", shares, ready), suite.Differs("wait", reason, condition(set, pub.WorkloadWaiting).Reason))
	})
}

func (s stage) workloads(kind planner.Kind) []unstructured.Unstructured {
	s.Helper()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	s.Must(s.API.List(s.Context(), &list))
	return list.Items
}

func readyWith(label, value string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return scene.Ready(pod) && pod.Labels[label] == value }
}

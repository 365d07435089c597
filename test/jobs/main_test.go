// Package jobs tests the job kinds from outside, against a real control plane.
// The manager has only its own rights.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const pullsOn = "ImagePullJobGate=true"

var (
	cluster *sandbox.Cluster
	scheme  = apischeme.New()
	refit   *operator.Running
	// cronTime is set only by tests that are not parallel.
	cronTime settableClock
)

// settableClock tells real time unless it is stopped at another.
type settableClock struct{ stopped atomic.Pointer[time.Time] }

func (c *settableClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

func (c *settableClock) Now() time.Time {
	if stopped := c.stopped.Load(); stopped != nil {
		return *stopped
	}
	return time.Now()
}

func TestMain(m *testing.M) {
	suite.Main(m, 8, sandbox.Options{Nodes: 3}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		return func() error { return refit.Stop() }, install(context.Background())
	})
}

func install(ctx context.Context) error {
	err := operator.Install(ctx, cluster.Config())
	if err != nil {
		return err
	}
	api, err := client.New(cluster.Config(), client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	gates, err := features.Parse(pullsOn)
	secrets := manager.DefaultOptions().Images.SecretNamespace
	err = errors.Join(err, client.IgnoreAlreadyExists(api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: secrets}})),
		operator.GrantRights(ctx, api, gates, secrets))
	if err != nil {
		return err
	}
	return startManager(ctx, pullsOn, true)
}

func startManager(ctx context.Context, gateList string, viaScheduler bool) error {
	gates, err := features.Parse(gateList)
	if err != nil {
		return err
	}
	started, err := operator.Start(ctx, operator.As(cluster.Config(), "manager"), func(o *manager.Options) {
		o.Gates, o.Jobs.CronClock, o.Jobs.AssignPodsByScheduler = gates, &cronTime, viaScheduler
	})
	if err == nil {
		refit = started
	}
	return err
}

type stage struct{ *scene.Scene }

func newStage(t *testing.T) stage { return stage{scene.New(t, cluster, scheme)} }

func parallelStage(t *testing.T) stage {
	t.Parallel()
	return newStage(t)
}

// restart runs meanwhile with no manager.
func (s stage) restart(meanwhile func()) {
	s.Helper()
	s.Must(refit.Stop())
	meanwhile()
	s.Must(startManager(s.Context(), pullsOn, true))
}

func (s stage) manifest(version, kind, name, spec string) *unstructured.Unstructured {
	s.Helper()
	return s.Parse(fmt.Sprintf("apiVersion: apps.kruise.io/%s, kind: %s, metadata: {name: %s}, spec: {%s}", version, kind, name, spec))
}

func (s stage) create(object *unstructured.Unstructured) *unstructured.Unstructured {
	s.Helper()
	s.Must(s.API.Create(s.Context(), object))
	return object
}

func (s stage) patchStatus(object client.Object, fields string) {
	s.Helper()
	body, err := yaml.YAMLToJSON([]byte("{status: {" + fields + "}}"))
	s.Must(err)
	s.Must(s.API.Status().Patch(s.Context(), object, client.RawPatch(types.MergePatchType, body)))
}

// eventCount sums the repetitions of the events with that reason.
func (s stage) eventCount(reason string) (count int32) {
	s.Helper()
	var list corev1.EventList
	s.Must(s.API.List(s.Context(), &list))
	for _, event := range slices.DeleteFunc(list.Items, func(e corev1.Event) bool { return e.Reason != reason }) {
		count += event.Count
	}
	return count
}

func (s stage) applyExample(name string) {
	s.Helper()
	_, err := s.Kubectl("", "apply", "--warnings-as-errors", "--filename", "../../examples/jobs/"+name+".yaml")
	s.Must(err)
}

func waitsFor(conditions []pub.JobCondition) string { return job.Waiting(conditions).Reason }

func podTemplate(more string) string {
	return `{spec: {restartPolicy: Never, containers: [{name: run, image: "example.com/run:1"}], ` + more + `}}`
}

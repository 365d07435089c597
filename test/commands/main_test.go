// Package commands_test runs refit's commands for the operator's day against a real control plane and manager.
package commands_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/cli"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const gates = "PodUnavailableBudgetUpdateGate=true,InPlaceWorkloadVerticalScaling=true,ImagePullJobGate=true,ContainerAffinity=true"

var (
	cluster *sandbox.Cluster
	running *operator.Running
	scheme  = apischeme.New()
)

func TestMain(m *testing.M) {
	suite.Main(m, 12, sandbox.Options{Nodes: 3, PodsPerNode: 500}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		if err := operator.Install(context.Background(), c.Config()); err != nil {
			return nil, err
		}
		return func() error { return running.Stop() }, startManager()
	})
}

func startManager() error {
	parsed, err := features.Parse(gates)
	if err != nil {
		return err
	}
	running, err = operator.Start(context.Background(), cluster.Config(), func(o *manager.Options) {
		o.Gates, o.LeaderElection.Enabled, o.Images.CreationDelay = parsed, true, 0
		o.Guards.LogDirectory = cluster.Dir()
	})
	return err
}

type stage struct{ *scene.Scene }

func parallel(t *testing.T) stage {
	t.Helper()
	t.Parallel()
	return stage{scene.New(t, cluster, scheme)}
}

// try runs a command line in the scene's namespace. Its error has what the command complained of.
func (s stage) try(input string, args ...string) (string, error) {
	var out, complaints bytes.Buffer
	args = append(args, "--kubeconfig", cluster.Kubeconfig(), "-n", s.Namespace)
	if code := cli.Run(s.Context(), args, strings.NewReader(input), &out, &complaints); code != 0 {
		return out.String(), fmt.Errorf("exit %d: %s", code, &complaints)
	}
	return out.String(), nil
}

func (s stage) refit(args ...string) string {
	s.Helper()
	out, err := s.try("", args...)
	if err != nil {
		s.Fatalf("refit %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

func decoded[Result any](s stage, input string, args ...string) (result Result, err error) {
	out, err := s.try(input, append(args, "-o", "json")...)
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal([]byte(out), &result)
}

// settle waits for a rollout's end, and for the pods that it deleted.
func (s stage) settle(target string) {
	s.Helper()
	s.refit("rollout", "status", target, "--timeout", "2m")
	s.AwaitPods(0, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// image names one that only this scene uses, so that making it fail harms no other.
func (s stage) image(tag string) string { return "example.com/" + s.Namespace + ":" + tag }

func (s stage) pods(app, more string) string {
	return fmt.Sprintf(`selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s, hook: "on"}},
		spec: {readinessGates: [{conditionType: InPlaceUpdateReady}], containers: [{name: app, image: %[2]q}], %[3]s}}`, app, s.image("1"), more)
}

func object(kind, name, spec string) string {
	return fmt.Sprintf(`apiVersion: apps.kruise.io/v1beta1, kind: %s, metadata: {name: %s}, spec: {%s}`, kind, name, spec)
}

func (s stage) withImage(tag string) string {
	return fmt.Sprintf(`template: {spec: {containers: [{name: app, image: %q}]}}`, s.image(tag))
}

func (s stage) united(templateField, spec string) string {
	return object("UnitedDeployment", "web", fmt.Sprintf(`replicas: 4, selector: {matchLabels: {app: web}},
		template: {%s: {metadata: {labels: {app: web}}, spec: {%s}}}, topology: {subsets: [{name: a}, {name: b}]}`, templateField, spec))
}

func (s stage) sidecars(tag, more string) string {
	return object("SidecarSet", s.Namespace, fmt.Sprintf(`selector: {matchLabels: {app: web}},
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, containers: [{name: side, image: %q, %s}]`, s.Namespace, s.image(tag), more))
}

func all(*corev1.Pod) bool { return true }

package commands_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	lua "github.com/yuin/gopher-lua"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	default:
		return lua.LNil
	}
	return table
}

// argoHealth runs the shipped check in the interpreter that Argo CD uses, without the libraries that it withholds.
func (s stage) argoHealth(object *unstructured.Unstructured) string {
	s.Helper()
	text, err := os.ReadFile("../../deploy/argocd/health.yaml")
	s.Must(err)
	var settings corev1.ConfigMap
	s.Must(yaml.UnmarshalStrict(text, &settings))
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, object.Object))
	s.Must(state.DoString(settings.Data["resource.customizations.health.apps.kruise.io_"+object.GetKind()]))
	return state.GetField(state.Get(-1), "status").String()
}

func (s stage) health(object *unstructured.Unstructured) string {
	s.Helper()
	result, err := kstatus.Compute(object)
	s.Must(err)
	return fmt.Sprint(result.Status, " ", s.argoHealth(object))
}

// awaitHealth wants the verdicts of kstatus and Argo CD in both versions, and the phase in the metrics.
func (s stage) awaitHealth(set *unstructured.Unstructured, want, phase string) {
	s.Helper()
	series := regexp.MustCompile(fmt.Sprintf(`refit_rollout_unfinished{kind=%q,name=%q,namespace=%q,phase="(\w+)"`, set.GetKind(), set.GetName(), set.GetNamespace()))
	s.Eventually(func() error {
		for _, version := range []string{"v1alpha1", "v1beta1"} {
			now := set.DeepCopy()
			now.SetAPIVersion("apps.kruise.io/" + version)
			s.Must(s.API.Get(s.Context(), client.ObjectKeyFromObject(set), now))
			if err := suite.Differs(fmt.Sprint("health at ", now.Object["status"]), want, s.health(now)); err != nil {
				return err
			}
		}
		shown := "Complete"
		if match := series.FindStringSubmatch(s.Fetch(running.MetricsURL())); match != nil {
			shown = match[1]
		}
		return suite.Differs("phase in the metrics", phase, shown)
	})
}

func TestGitOpsToolsAndMetricsFollowARollout(t *testing.T) {
	t.Parallel()
	for _, kind := range slices.Sorted(maps.Keys(manifests)) {
		t.Run(kind, func(t *testing.T) {
			s := parallel(t)
			set := s.Add(manifests[kind](s, knobs{}))
			s.Must(suite.Differs("health before the manager acts", "InProgress Progressing", s.health(set)))
			target := kind + "/" + set.GetName()
			if s.awaitHealth(set, "Current Healthy", "Complete"); kind == "SidecarSet" {
				s.cloneSet(3, "", "")
			}
			if ready := s.Pods(scene.Ready); len(ready) < 2 {
				t.Fatalf("the set is healthy with %d ready pods", len(ready))
			}

			s.refit("rollout", "pause", target)
			s.Patch(set, manifests[kind](s, knobs{image: 1, partition: 2}))
			s.awaitHealth(set, "InProgress Suspended", "Progressing")
			cluster.Kubelets().Pause(s.Namespace)
			s.refit("rollout", "resume", target)
			updated := func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == s.image("1") }
			s.AwaitPods(1, updated)
			s.awaitHealth(set, "InProgress Progressing", "Progressing")
			cluster.Kubelets().Resume(s.Namespace)
			s.awaitHealth(set, "Current Healthy", "Held")
			s.refit("rollout", "promote", target)
			s.awaitHealth(set, "Current Healthy", "Complete")
			s.Must(suite.Differs("pods behind", 0, len(s.Pods(func(pod *corev1.Pod) bool { return !scene.Ready(pod) || !updated(pod) }))))
			if kind != "UnitedDeployment" {
				s.Must(suite.Lacks(s.Fetch(running.MetricsURL()), fmt.Sprintf(`refit_rollout_steps_total{action="UpdateInPlace",kind=%q,reason="Outdated",result="done"}`, kind)))
			}
		})
	}
}

func TestGitOpsToolsSeeARolloutFail(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"CloneSet", "UnitedDeployment"} {
		t.Run(kind, func(t *testing.T) {
			s := parallel(t)
			cluster.Kubelets().FailImage(s.image("1"))
			spec := "progressDeadlineSeconds: 1, " + s.pods("web", "")
			set := s.Add(map[string]string{"CloneSet": object(kind, "web", spec), "UnitedDeployment": s.united("cloneSetTemplate", spec)}[kind])
			s.awaitHealth(set, "Failed Degraded", "Failed")

			var web v1beta1.CloneSetList
			s.Must(s.API.List(s.Context(), &web, client.InNamespace(s.Namespace)))
			s.Must(suite.Differs("the first condition", "Progressing", string(web.Items[0].Status.Conditions[0].Type)))
			everyChartedMetricExists(s)

			cluster.Kubelets().RestoreImage(s.image("1"))
			s.awaitHealth(set, "Current Healthy", "Complete")
		})
	}
}

func everyChartedMetricExists(s stage) {
	s.Helper()
	scrape := s.Fetch(running.MetricsURL())
	for _, file := range []string{"alerts.yaml", "dashboard.json"} {
		text, err := os.ReadFile("../../deploy/monitoring/" + file)
		s.Must(err)
		if strings.HasSuffix(file, ".json") && !json.Valid(text) {
			s.Errorf("%s is no JSON", file)
		}
		for _, name := range regexp.MustCompile(`\b(refit|kruise)_\w+`).FindAllString(string(text), -1) {
			s.Must(suite.Lacks(scrape, "# TYPE "+name+" "))
		}
	}
}

func TestASidecarSetIsHealthyWhileItsPodsGoTheirOwnWay(t *testing.T) {
	s := parallel(t)
	set := s.Add(s.sidecars("1", ""))
	s.settle("sidecarset/" + s.Namespace)
	s.cloneSet(1, "", "")
	cluster.Kubelets().SetUnready(s.Namespace, s.Pods(all)[0].Name, true)
	s.awaitChain("sidecarset/"+s.Namespace, "PodNotReady", "ContainerNotReady")
	s.awaitHealth(set, "Current Healthy", "Complete")
	s.Patch(set, s.sidecars("1", "args: [--new]"))
	s.awaitHealth(set, "Current Healthy", "Held")
}

func TestArgoFollowsABroadcastJob(t *testing.T) {
	t.Parallel()
	for phase, want := range map[corev1.PodPhase]string{corev1.PodSucceeded: "Healthy", corev1.PodFailed: "Degraded"} {
		t.Run(want, func(t *testing.T) {
			s := parallel(t)
			job := s.Add(object("BroadcastJob", "once", `template: {spec: {restartPolicy: Never, nodeSelector: {kubernetes.io/hostname: node-1}, containers: [{name: app, image: x}]}}`))
			pod := s.AwaitPods(1, scene.Ready)[0]
			s.Get("once", job)
			s.Must(suite.Differs("health", "Progressing", s.argoHealth(job)))
			s.Must(cluster.Kubelets().Finish(s.Context(), s.Namespace, pod.Name, phase))
			s.Eventually(func() error {
				s.Get("once", job)
				return suite.Differs("health", want, s.argoHealth(job))
			})
		})
	}
}

// The sandbox serves no metrics, so the autoscaler's bounds move the set. It asks for metrics only once it has read the selector.
func TestAnAutoscalerScalesACloneSet(t *testing.T) {
	s := parallel(t)
	s.cloneSet(1, "", "")
	autoscaler := s.Add(`apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
		spec: {minReplicas: 3, maxReplicas: 5, scaleTargetRef: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: web}}`)
	s.AwaitPods(3, scene.Ready)
	s.Patch(autoscaler, "spec: {minReplicas: 1, maxReplicas: 2}")
	s.AwaitPods(2, all)
	s.Eventually(func() error {
		var now autoscalingv2.HorizontalPodAutoscaler
		s.Get("web", &now)
		return suite.Lacks(fmt.Sprint(now.Status.Conditions), "FailedGetResourceMetric")
	})
}

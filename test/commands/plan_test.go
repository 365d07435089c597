package commands_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/examples"
	"refit.dev/refit/internal/cli/preview"
	"refit.dev/refit/internal/forecast"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

var (
	seed  = flag.Uint64("plan-seed", 1, "the seed of the random edits")
	edits = flag.Int("plan-edits", 6, "the random edits for each kind")
)

// knobs are what the random edits turn.
type knobs struct{ replicas, image, side, note, args, cpu, partition, maxUnavailable, maxSurge, recreate int }

func (k *knobs) turn(random *rand.Rand) {
	fields := []*int{&k.replicas, &k.image, &k.image, &k.side, &k.note, &k.args, &k.cpu, &k.partition, &k.maxUnavailable, &k.maxSurge, &k.recreate}
	for range 3 {
		field := fields[random.IntN(len(fields))]
		*field = (*field + 1 + random.IntN(2)) % 3
	}
}

func (k knobs) template(s stage) string {
	return fmt.Sprintf(`selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}, annotations: {note: "%d"}},
		spec: {readinessGates: [{conditionType: InPlaceUpdateReady}], containers: [
			{name: app, image: %q, args: ["%d"], resources: {requests: {cpu: %dm}}, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]},
			{name: side, image: "example.com/side:%d"}]}}`, k.note, s.image(fmt.Sprint(k.image)), k.args, k.cpu+1, k.side)
}

func (k knobs) policy() string {
	return map[bool]string{false: "InPlaceIfPossible", true: "ReCreate"}[k.recreate == 2]
}

func (k knobs) cloneSet(s stage) string {
	return fmt.Sprintf(`%s, updateStrategy: {rollingUpdate: {podUpdatePolicy: %s, maxUnavailable: %d, maxSurge: %d, partition: %d}}`,
		k.template(s), k.policy(), k.maxUnavailable+1, k.maxSurge, k.partition)
}

var manifests = map[string]func(stage, knobs) string{
	"CloneSet": func(s stage, k knobs) string {
		return object("CloneSet", "web", fmt.Sprintf("replicas: %d, %s", k.replicas+3, k.cloneSet(s)))
	},
	"StatefulSet": func(s stage, k knobs) string {
		return object("StatefulSet", "web", fmt.Sprintf(`replicas: %d, podManagementPolicy: Parallel, %s,
			updateStrategy: {rollingUpdate: {podUpdatePolicy: %s, maxUnavailable: %d, partition: %d}}`, k.replicas+3, k.template(s), k.policy(), k.maxUnavailable+1, k.partition))
	},
	"DaemonSet": func(s stage, k knobs) string {
		rolling := fmt.Sprintf("rollingUpdateType: InPlaceIfPossible, maxUnavailable: %d", k.maxUnavailable+1)
		if k.maxSurge == 2 {
			rolling = "rollingUpdateType: Standard, maxUnavailable: 0, maxSurge: 1"
		}
		nodes := fmt.Sprintf(`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions:
			[{key: kubernetes.io/hostname, operator: NotIn, values: [node-%d]}]}]}}}, readinessGates:`, k.replicas)
		return object("DaemonSet", "web", fmt.Sprintf(`%s, updateStrategy: {rollingUpdate: {%s, partition: %d}}`,
			strings.Replace(k.template(s), "readinessGates:", nodes, 1), rolling, k.partition))
	},
	"UnitedDeployment": func(s stage, k knobs) string {
		partitions := fmt.Sprintf("replicas: %d, updateStrategy: {manualUpdate: {partitions: {a: %d}}}", k.replicas+3, k.partition)
		k.partition = 0
		return strings.Replace(s.united("cloneSetTemplate", k.cloneSet(s)), "replicas: 4", partitions, 1)
	},
	"SidecarSet": func(s stage, k knobs) string {
		strategy := fmt.Sprintf("spec: {updateStrategy: {maxUnavailable: %d, partition: %d}, ", k.maxUnavailable+1, k.partition)
		return strings.Replace(s.sidecars(fmt.Sprint(k.image+k.side), ""), "spec: {", strategy, 1)
	},
}

// outcome is a verdict as it can be seen from outside, where a recreated pod is just gone.
func outcome(verdict forecast.Verdict, restarts []string) string {
	if verdict == forecast.Recreate || verdict == forecast.Remove {
		return "gone"
	}
	return fmt.Sprint(verdict, slices.Sorted(slices.Values(restarts)))
}

func observe(before, after *corev1.Pod) string {
	if after == nil {
		return "gone"
	}
	var restarts []string
	for i, status := range after.Status.ContainerStatuses {
		if status.RestartCount > before.Status.ContainerStatuses[i].RestartCount {
			restarts = append(restarts, status.Name)
		}
	}
	if maps.Equal(before.Labels, after.Labels) && len(restarts) == 0 {
		return outcome(forecast.Unchanged, nil)
	}
	return outcome(forecast.InPlace, restarts)
}

// lowestReady replays what has happened to the pods since a list of them.
func (s stage) lowestReady(from *corev1.PodList) int {
	core, err := kubernetes.NewForConfig(cluster.Config())
	s.Must(err)
	events, err := core.CoreV1().Pods(s.Namespace).Watch(s.Context(), metav1.ListOptions{ResourceVersion: from.ResourceVersion})
	s.Must(err)
	defer events.Stop()
	end := s.Add(`apiVersion: v1, kind: Pod, metadata: {generateName: end-}, spec: {schedulerName: none, containers: [{name: c, image: x}]}`)
	defer func() { s.Must(s.API.Delete(s.Context(), end)) }()
	ready := map[types.UID]bool{}
	for _, pod := range from.Items {
		ready[pod.UID] = true
	}
	lowest := len(ready)
	for event := range events.ResultChan() {
		pod, _ := event.Object.(*corev1.Pod)
		if pod.UID == end.GetUID() {
			break
		}
		if ready[pod.UID] = true; event.Type == watch.Deleted || !scene.Ready(pod) {
			delete(ready, pod.UID)
		}
		lowest = min(lowest, len(ready))
	}
	return lowest
}

func TestPlanForeseesWhatTheManagerDoesToEachPod(t *testing.T) {
	t.Parallel()
	for i, kind := range slices.Sorted(maps.Keys(manifests)) {
		t.Run(kind, func(t *testing.T) {
			s := parallel(t)
			var k knobs
			random := rand.New(rand.NewPCG(*seed, uint64(i)))
			if kind == "SidecarSet" {
				s.Add(manifests[kind](s, k))
				s.settle("sidecarset/" + s.Namespace)
				s.cloneSet(4, "", "")
			}
			for range *edits {
				s.checkPlan(kind, manifests[kind](s, k))
				k.turn(random)
			}
		})
	}
}

func (s stage) checkPlan(kind, manifest string) {
	var before corev1.PodList
	s.Must(s.API.List(s.Context(), &before))
	report, err := decoded[preview.Report](s, "---\n{"+manifest+"}", "plan", "-f", "-", "--feature-gates", gates)
	s.Must(err)
	foreseen, born, lowest := map[string]string{}, 0, 0
	for _, workload := range report.Workloads {
		lowest += workload.LowestAvailable
		for _, fate := range workload.Pods {
			if fate.Verdict != forecast.Add {
				foreseen[fate.Name] = outcome(fate.Verdict, fate.Restarts)
			}
			if fate.Verdict == forecast.Add || fate.Verdict == forecast.Recreate {
				born++
			}
		}
	}
	set := s.Parse(manifest)
	s.Must(s.API.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(set), client.FieldOwner("test"), client.ForceOwnership))
	s.settle(kind + "/" + set.GetName())

	after, seen := map[types.UID]*corev1.Pod{}, map[string]string{}
	for _, pod := range s.Pods(all) {
		after[pod.UID] = pod
	}
	for i, pod := range before.Items {
		seen[pod.Name] = observe(&before.Items[i], after[pod.UID])
		delete(after, pod.UID)
	}
	s.Logf("%d new, %v", born, foreseen)
	if err := suite.Differs("fates", seen, foreseen); err != nil || len(after) != born || s.lowestReady(&before) < lowest {
		s.Fatalf("%v\n%d pods are new, and as few as %d were ready\nforeseen: %+v\nfor %s", err, len(after), s.lowestReady(&before), report, manifest)
	}
}

func TestPlanOfTheExampleReadsAsPowerShellSavesItAndWritesNothing(t *testing.T) {
	s := parallel(t)
	_, err := s.Kubectl(examples.CloneSet, "apply", "-f", "-")
	s.Must(err)
	s.settle("cloneset/web")
	plan := func(text string) string {
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		s.Must(err)
		path := filepath.Join(t.TempDir(), "web.yaml")
		s.Must(os.WriteFile(path, []byte(saved), 0o600))
		return s.refit("plan", "-f", path)
	}
	s.Must(suite.Lacks(plan(examples.CloneSet), "cloneset/web: 6 unchanged"))
	inPlace := plan(strings.Replace(examples.CloneSet, "nginx:1.27", "nginx:1.28", 1))
	s.Must(suite.Lacks(inPlace, "6 in place", "changes image of nginx; restarts nginx", "waves 1-3  2 in place  4 available", "never fewer than 4"))
	// kubectl removes a field that it applied before.
	recreated := plan(strings.Replace(examples.CloneSet, "          ports:\n            - containerPort: 80\n", "", 1))
	s.Must(suite.Lacks(recreated, "6 recreated", "spec.template.spec.containers[0].ports cannot change in place"))
	t.Log("\n" + inPlace + recreated)

	var set v1beta1.CloneSet
	s.Get("web", &set)
	history := s.refit("rollout", "history", "cloneset/web")
	if set.Generation != 1 || strings.Count(history, "web-") != 1 {
		t.Errorf("the set is at generation %d, with revisions\n%s", set.Generation, history)
	}
}

func TestPlanPlaysHooksGracePeriodsAndClaimsThrough(t *testing.T) {
	s := parallel(t)
	spec := `minReadySeconds: 3600, lifecycle: {inPlaceUpdate: {labelsHandler: {hook: "on"}}, preDelete: {labelsHandler: {hook: "on"}}}`
	s.Add(object("CloneSet", "web", fmt.Sprintf(`replicas: 3, %s, %s`, s.pods("web", ""), spec)))
	s.AwaitPods(3, func(pod *corev1.Pod) bool { return scene.Ready(pod) && pod.Labels[pub.LifecycleStateLabel] == "Normal" })
	next := object("CloneSet", "web", fmt.Sprintf(`replicas: 2, %s, updateStrategy: {rollingUpdate:
		{podUpdatePolicy: InPlaceIfPossible, maxUnavailable: 1, inPlaceUpdateStrategy: {gracePeriodSeconds: 600}}}`, s.withImage("2")))
	fresh := object("StatefulSet", "db", "replicas: 2, "+s.pods("db", "")+`, volumeClaimTemplates: [{metadata: {name: data},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`)
	out, err := s.try("---\n{"+next+"}\n---\n{"+object("CloneSet", "bad", "replicas: -1, "+s.pods("bad", ""))+"}\n---\n{"+fresh+"}", "plan", "-f", "-")
	s.Refused(err, "CloneSet "+s.Namespace+"/bad", "spec.replicas")
	s.Must(suite.Lacks(out, "2 in place, 1 removed", "lifecycle hooks", "2 at the end", "statefulset.apps.kruise.io/db: 2 added", "db-0, db-1"))
}

func TestPlanOfBuiltInSubsets(t *testing.T) {
	s := parallel(t)
	s.Add(s.united("statefulSetTemplate", strings.Replace(s.pods("web", ""), "readinessGates: [{conditionType: InPlaceUpdateReady}],", "", 1)))
	s.settle("ud/web")
	next := object("UnitedDeployment", "web", "replicas: 3, updateStrategy: {manualUpdate: {partitions: {a: 1}}}, topology: {subsets: [{name: a}]}, "+
		"template: {statefulSetTemplate: {spec: {"+s.withImage("2")+"}}}")
	out, err := s.try("---\n{"+next+"}", "plan", "-f", "-")
	s.Must(err)
	s.Must(suite.Lacks(out, "subset a: 1 recreated, 1 added, 1 unchanged", "subset b: 2 removed"))
}

package inplace

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podtemplate"
)

var allRules = Rules{Resize: true, RestartForEnv: true}

const baseTemplate = `
metadata: {labels: {mode: web, tier: a}, annotations: {note: one}}
spec:
  initContainers: [{name: init, image: "init:1"}]
  containers:
  - name: app
    image: app:1
    env: [{name: MODE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['mode']"}}}, {name: PLAIN, value: first}]
    resources: {requests: {cpu: 100m}, limits: {cpu: "1", example.com/gpu: "1"}}
  - {name: side, image: "side:1", resources: {requests: {memory: 1Gi}}}
`

// edited is the base template after replacing each old text by its new one.
func edited(t *testing.T, oldAndNew ...string) *podtemplate.Template {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(strings.NewReplacer(oldAndNew...).Replace(baseTemplate)))
	if err != nil {
		t.Fatal(err)
	}
	template, err := podtemplate.Parse(pub.PodTemplate{JSON: raw})
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestWhatCanChangeInPlace(t *testing.T) {
	for name, c := range map[string]struct {
		edit              []string
		rules             Rules
		summary, obstacle string
	}{
		"image":                {edit: []string{"app:1", "app:2"}, summary: "image of app"},
		"label and annotation": {edit: []string{"tier: a", "rank: b", "note: one", "note: two"}, summary: "metadata"},
		"key that env reads":   {edit: []string{"mode: web", "mode: batch"}, rules: allRules, summary: "env of app"},
		"that key removed":     {edit: []string{"mode: web, ", ""}, rules: allRules, summary: "env of app, metadata"},
		"that key, gate off":   {edit: []string{"mode: web", "mode: batch"}, summary: "metadata"},
		"cpu and memory":       {edit: []string{"100m", "200m", "1Gi", "2Gi"}, rules: allRules, summary: "resources of app and side"},
		"the same quantity":    {edit: []string{"100m", "0.1", "app:1", "app:2"}, summary: "image of app"},
		"cpu, gate off":        {edit: []string{"100m", "200m"}, obstacle: "requests.cpu changes, and gate InPlaceWorkloadVerticalScaling is off"},
		"resource added":       {edit: []string{"{memory: 1Gi}", "{memory: 1Gi, cpu: 1}"}, rules: allRules, obstacle: "containers[1].resources.requests.cpu cannot"},
		"other resource":       {edit: []string{`gpu: "1"`, `gpu: "2"`}, rules: allRules, obstacle: "example.com/gpu cannot"},
		"QoS class":            {edit: []string{"100m", "0", `cpu: "1"`, "cpu: 0", "1Gi", "0"}, rules: allRules, obstacle: "from Burstable to BestEffort"},
		"init image":           {edit: []string{"init:1", "init:2"}, obstacle: "initContainers[0].image cannot"},
		"literal env":          {edit: []string{"first", "second", "app:1", "app:2"}, obstacle: "containers[0].env[1].value cannot"},
		"renamed container":    {edit: []string{"name: side", "name: other"}, obstacle: "containers[1].name cannot"},
		"unknown field":        {edit: []string{"name: side", "name: side, future: false"}, obstacle: "containers[1].future cannot"},
	} {
		t.Run(name, func(t *testing.T) {
			pod := podOf(edited(t))
			pod.Annotations[pub.RuntimeContainersAnnotation] = "{}"
			change := Compare(edited(t), edited(t, c.edit...), c.rules)
			if obstacle := change.Obstacle(pod); !strings.Contains(obstacle, c.obstacle) || (obstacle == "") != (c.obstacle == "") {
				t.Fatalf("obstacle %q, want %q", obstacle, c.obstacle)
			}
			if c.obstacle == "" && change.Summary() != c.summary {
				t.Fatalf("summary %q, want %q", change.Summary(), c.summary)
			}
		})
	}
}

func TestSomePodsCannotTakeAChangeThatOthersCan(t *testing.T) {
	env := Compare(edited(t), edited(t, "mode: web", "mode: batch"), allRules)
	pod := podOf(edited(t))
	expectText(t, env.Obstacle(pod), "no node agent")
	pod.Spec.ReadinessGates = nil
	expectText(t, env.Obstacle(pod), "lacks the InPlaceUpdateReady gate")
	pod.Spec.OS = &corev1.PodOS{Name: corev1.Windows}
	expectText(t, Compare(edited(t), edited(t, "100m", "200m"), allRules).Obstacle(pod), "Windows")
}

func TestARequestThatWasCopiedFromItsLimitFollowsIt(t *testing.T) {
	limitOnly := []string{"requests: {memory: 1Gi}", "limits: {memory: 1Gi}"}
	from, to := edited(t, limitOnly...), edited(t, limitOnly[0], "limits: {memory: 2Gi}")
	request := Compare(from, to, allRules).containers.Resources["side"].Requests[corev1.ResourceMemory]
	expectText(t, request.String(), "2Gi")
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("got %q, want it to contain %q", got, want)
	}
}

package spread

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
)

func TestASubsetNarrowsEachOfAPodsOwnTerms(t *testing.T) {
	const (
		ssd, gpu, zone = `{key: ssd, operator: Exists}`, `{key: gpu, operator: Exists}`, `{key: zone, operator: In, values: [a]}`
		notFirst       = `matchFields: [{key: metadata.name, operator: NotIn, values: [first]}]`
	)
	s := spreadOf("Job", `subsets: [{name: a, tolerations: [{key: spot}], requiredNodeSelector: {matchExpressions: [`+zone+`], `+notFirst+`},
		patch: {spec: {priorityClassName: low, containers: [{name: app, args: [-v]}]}}}]`)
	pod := parse[corev1.Pod](`spec: {priorityClassName: high, priority: 9, tolerations: [{key: own}], containers: [{name: app, image: app}, {name: side}],
		affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [` + ssd + `]}, {matchExpressions: [` + gpu + `]}]}}}}`)
	same(t, "the error", nil, inject(pod, s, 0, "123"))
	same(t, "the pod", parse[corev1.Pod](`metadata: {annotations: {apps.kruise.io/matched-workloadspread: '{"name":"web","subset":"a","uid":"123"}'}},
		spec: {priorityClassName: low, tolerations: [{key: own}, {key: spot}], containers: [{name: app, image: app, args: [-v]}, {name: side}],
		affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [`+ssd+`, `+zone+`], `+notFirst+`}, {matchExpressions: [`+gpu+`, `+zone+`], `+notFirst+`}]}}}}`), pod)
}

func TestAnEmptyTermBarsNoNode(t *testing.T) {
	var pod corev1.Pod
	same(t, "the error", nil, inject(&pod, spreadOf("Job", `subsets: [{name: a, requiredNodeSelector: {}}]`), 0, ""))
	same(t, "the affinity", &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}}, pod.Spec.Affinity)
}

func TestASpreadCanKeepItsPatchOffRunningPods(t *testing.T) {
	s := spreadOf("Job", `subsets: [{name: a, patch: {metadata: {labels: {tier: a}}}}]`)
	same(t, "labels", map[string]string{"tier": "a"}, enlisted(s, podIn("", "web"), 0).Labels)
	s.Annotations = map[string]string{pub.SpreadIgnoreMetadataAnnotation: "TRUE"}
	got := enlisted(s, podIn("", "web"), 0)
	same(t, "labels", nil, got.Labels)
	same(t, "annotations", podIn("a", "web").Annotations, got.Annotations)
}

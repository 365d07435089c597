package podstate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// parse reads the fields of a YAML mapping, given without its braces.
func parse[T any](fields string) *T {
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), value); err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const (
	ready       = `conditions: [{type: Ready, status: "True"}]`
	zoneAndHost = `requiredPersistentTopology: {keys: [zone, rack]}, preferredPersistentTopology: [{weight: 100, preference: {keys: [host]}}]`
	atHome      = `nodeName: n2, nodeTopologyLabels: {zone: z1, host: n2}`
)

func nodeNamed(name string) *corev1.Node {
	if name == "gone" {
		return nil
	}
	return parse[corev1.Node](`metadata: {name: ` + name + `, labels: {zone: z2, host: ` + name + `, other: x}}`)
}

func TestARecordFollowsOnlyAReadyPod(t *testing.T) {
	s := parse[state](`spec: {` + zoneAndHost + `, persistentPodAnnotations: [{key: shard}]}, status: {podStates: {db-0: {` + atHome + `}}}`)
	for pod, want := range map[string]string{
		`annotations: {shard: "7", other: x}}, spec: {nodeName: n3}, status: {` + ready: `nodeName: n3, nodeTopologyLabels: {zone: z2, host: n3}, annotations: {shard: "7"}`,
		`}, spec: {nodeName: n2}, status: {` + ready:                                    `nodeName: n2, nodeTopologyLabels: {zone: z2, host: n2}`,

		`}, spec: {nodeName: n3}, status: {`:                                                  atHome,
		`}, spec: {nodeName: gone}, status: {` + ready:                                        atHome,
		`}, spec: {nodeName: n3}, status: {phase: Failed, ` + ready:                           atHome,
		`deletionTimestamp: "2026-01-01T00:00:00Z"}, spec: {nodeName: n3}, status: {` + ready: atHome,
	} {
		got := records(s, size{Replicas: 1}, []*corev1.Pod{parse[corev1.Pod](`metadata: {name: db-0, ` + pod + `}`)}, nodeNamed)
		same(t, pod, map[string]pub.PodState{"db-0": *parse[pub.PodState](want)}, got)
	}
}

func TestRetention(t *testing.T) {
	const all = "db db-0 db-1 db-2 db-3 db-4"
	for _, c := range []struct{ policy, size, pod, want string }{
		{"", `replicas: 3, reserveOrdinals: [1]`, ``, "db db-0 db-2 db-3"},
		{"", `replicas: 2, reserveOrdinals: [0-2]`, ``, "db db-3 db-4"},
		{"", `replicas: 2, ordinals: {start: 2}`, ``, "db db-2 db-3"},
		{"Other", `replicas: 1`, `metadata: {name: db-4}`, "db db-0 db-4"},
		{"WhenScaled", `replicas: 1`, `metadata: {name: db-4, deletionTimestamp: "2026-01-01T00:00:00Z"}`, "db db-0"},
		{"WhenScaled", `replicas: 1`, `metadata: {name: db-4}, status: {phase: Succeeded}`, "db db-0"},
		{"WhenScaled", `replicas: 0`, `metadata: {name: db-4}`, ""},
		{"WhenDeleted", `replicas: 1`, ``, all},
		{"WhenDeleted", `replicas: 0`, ``, all},
	} {
		s := parse[state](`status: {podStates: {` + strings.ReplaceAll(all, " ", ": {}, ") + `: {}}}`)
		s.Spec.PersistentPodStateRetentionPolicy = pub.PodStateRetention(c.policy)
		got := records(s, *parse[size](c.size), []*corev1.Pod{parse[corev1.Pod](c.pod)}, nodeNamed)
		same(t, fmt.Sprint(c), c.want, strings.Join(slices.Sorted(maps.Keys(got)), " "))
	}
}

func TestRestoring(t *testing.T) {
	const (
		marked    = `metadata: {name: db-0, annotations: {kruise.io/injected-persistent-pod-state: db}}, `
		untouched = `metadata: {name: db-0}, spec: {nodeSelector: {zone: own}}`
		preferred = `affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
			{weight: 100, preference: {matchExpressions: [{key: host, operator: In, values: [n2]}]}}]}}`
		oddWeights = `preferredPersistentTopology: [{weight: 0, preference: {keys: [zone]}}, {weight: 5, preference: {keys: [rack]}},
			{weight: 900, preference: {keys: [rack, host]}}]`
	)
	for name, c := range map[string]struct{ spec, record, want string }{
		"a zone and a host":        {zoneAndHost, atHome, marked + `spec: {nodeSelector: {zone: z1}, ` + preferred + `}`},
		"terms that no pod takes":  {oddWeights, atHome, marked + `spec: {nodeSelector: {zone: own}, ` + preferred + `}`},
		"a record without labels":  {zoneAndHost, `nodeName: n2`, untouched},
		"no required key recorded": {`requiredPersistentTopology: {keys: [rack]}`, atHome, untouched},
	} {
		s := parse[state](`metadata: {name: db}, spec: {` + c.spec + `}, status: {podStates: {db-0: {annotations: {shard: "7"}, ` + c.record + `}}}`)
		pod := parse[corev1.Pod](untouched)
		for range 2 {
			restore(pod, s)
			same(t, name, parse[corev1.Pod](c.want), pod)
		}
	}
}

func TestAnnotationsDescribeASpec(t *testing.T) {
	same(t, "the spec", *parse[v1beta1.PersistentPodStateSpec](zoneAndHost + `, persistentPodAnnotations: [{key: a}, {key: b}]`), askedSpec(map[string]string{
		pub.RequiredTopologyAnnotation: "zone, rack,", pub.PreferredTopologyAnnotation: "host\r\n", pub.PersistentAnnotationsAnnotation: "a,b",
	}))
	same(t, "blank lists", v1beta1.PersistentPodStateSpec{}, askedSpec(map[string]string{pub.RequiredTopologyAnnotation: " , "}))
}

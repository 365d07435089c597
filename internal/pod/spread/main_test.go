package spread

import (
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const (
	anyVersion = pub.SpreadVersionIgnored
	adaptive   = `scheduleStrategy: {type: Adaptive, adaptive: {rescheduleCriticalSeconds: 30}}`
)

var start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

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

func spreadOf(kind, spec string) *spread {
	return parse[spread](`metadata: {name: web}, spec: {targetRef: {apiVersion: apps/v1, kind: ` + kind + `, name: web}, ` + spec + `}`)
}

// podIn is in no subset if none is named.
func podIn(subset, name string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(start)}}
	if subset != "" {
		pod.Annotations = map[string]string{pub.MatchedSpreadAnnotation: membership{Name: "web", Subset: subset}.String()}
	}
	return pod
}

func ofVersion(version string, pod *corev1.Pod) *corev1.Pod {
	pod.Labels = map[string]string{"pod-template-hash": version}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web-" + version, Controller: new(true)}}
	return pod
}

func viewOf(s *spread, elapsed time.Duration, pods ...*corev1.Pod) view {
	limits, _ := limitsOf(s, 0)
	return view{
		spread: s, limits: limits, pods: pods, now: start.Add(elapsed),
		node:     func(string) *corev1.Node { return &corev1.Node{} },
		departed: func(string) (time.Time, bool) { return time.Time{}, false },
	}
}

func applicants(version string, count int) (all []applicant) {
	for i := range count {
		all = append(all, applicant{version, fmt.Sprint("web-", i)})
	}
	return all
}

// counts gives each subset's "replicas/missingReplicas".
func counts(entries []subsetStatus) (all []string) {
	for _, entry := range entries {
		all = append(all, fmt.Sprintf("%d/%d", entry.Replicas, entry.MissingReplicas))
	}
	return all
}

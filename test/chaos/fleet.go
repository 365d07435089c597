package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"refit.dev/refit/test/suite"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// app is a workload, and what is promised of its pods.
type app struct {
	name, kind, spec string
	// floor is the fewest available pods, and ceiling the most that are not terminating.
	floor, ceiling int
	object         *unstructured.Unstructured
}

const (
	claimTemplates = `, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`
	// The pods of this app get a sidecar, and a budget guards them against its updates and a user's deletions alike.
	guarded = "guarded"
)

func (s Stage) template(name string, version, shape int) string {
	return fmt.Sprintf(`template: {metadata: {labels: {app: %s}}, spec: {readinessGates: [{conditionType: InPlaceUpdateReady}],
		containers: [{name: app, image: %q, imagePullPolicy: IfNotPresent, env: [{name: SHAPE, value: "%d"}]}]}}`, name, s.Image(version), shape)
}

func (s Stage) sidecar(version int) string {
	return fmt.Sprintf(`containers: [{name: side, image: %q, imagePullPolicy: IfNotPresent}]`, s.Image(version))
}

type fleet struct {
	apps     []*app
	sidecars *unstructured.Unstructured
}

func deploy(s Stage) *fleet {
	const inPlace = "updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible, maxUnavailable: 2}}"
	claims := ""
	if s.Claims {
		claims = claimTemplates
	}
	f := &fleet{apps: []*app{
		{name: "web", kind: "CloneSet", spec: "replicas: 8, " + inPlace + claims, floor: 6, ceiling: 8},
		{name: "surge", kind: "CloneSet", spec: "replicas: 5, updateStrategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 2}}", floor: 5, ceiling: 7},
		{name: "elastic", kind: "CloneSet", spec: "replicas: 4, " + inPlace, floor: 2, ceiling: 8},
		{name: "db", kind: "StatefulSet", spec: "replicas: 5, podManagementPolicy: Parallel, " + inPlace + claims, floor: 3, ceiling: 5},
		{name: "node", kind: "DaemonSet", spec: "updateStrategy: {rollingUpdate: {rollingUpdateType: InPlaceIfPossible, maxUnavailable: 1}}", floor: s.Nodes - 1, ceiling: s.Nodes},
		{name: guarded, kind: "CloneSet", spec: "replicas: 8, " + inPlace, floor: 6, ceiling: 8},
	}}
	// The managers are still starting.
	add := func(fields string) *unstructured.Unstructured {
		object := s.Parse(fields)
		s.Await(func() error { return client.IgnoreAlreadyExists(s.API.Create(s.Context(), object)) })
		return object
	}
	selector := func(name string) string { return "selector: {matchLabels: {app: " + name + "}}" }
	f.sidecars = add(fmt.Sprintf(`apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: %s}, spec: {%s, updateStrategy: {maxUnavailable: 2}, %s}`,
		s.Namespace, selector(guarded), s.sidecar(0)))
	add(`apiVersion: policy.kruise.io/v1beta1, kind: PodUnavailableBudget, metadata: {name: guarded}, spec: {maxUnavailable: 2, ` + selector(guarded) + "}")
	s.Cleanup(func() { s.Must(s.API.Delete(context.Background(), f.sidecars)) })
	for _, a := range f.apps {
		a.object = add(fmt.Sprintf("apiVersion: apps.kruise.io/v1beta1, kind: %s, metadata: {name: %s}, spec: {%s, %s, %s}",
			a.kind, a.name, selector(a.name), s.template(a.name, 0, 0), a.spec))
	}
	return f
}

// keepEditing ignores refusals: a user's edit may fail while a fault lasts, and a budget is there to refuse.
func keepEditing(ctx context.Context, s Stage, f *fleet, random *rand.Rand) {
	shapes := map[*app]int{}
	for version := 1; Pause(ctx, time.Duration(random.Int64N(int64(s.Pace)))); version++ {
		a, pick := f.apps[random.IntN(len(f.apps))], random.IntN(1000)
		switch act := random.IntN(10); {
		case act < 2:
			var pods corev1.PodList
			if s.API.List(ctx, &pods, client.InNamespace(s.Namespace), client.MatchingLabels{"app": guarded}) != nil || len(pods.Items) == 0 {
				continue
			}
			if pod := &pods.Items[pick%len(pods.Items)]; act == 0 {
				_ = s.API.Delete(ctx, pod)
			} else {
				_ = s.API.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})
			}
		case act < 3:
			_ = s.TryPatch(f.sidecars, "spec: {"+s.sidecar(version)+"}")
		case act < 4:
			_ = s.TryPatch(f.apps[2].object, fmt.Sprintf("spec: {replicas: %d}", 4+pick%5))
		case act < 5: // another env forces recreation
			shapes[a] = 1 - shapes[a]
			fallthrough
		default:
			_ = s.TryPatch(a.object, "spec: {"+s.template(a.name, version, shapes[a])+"}")
		}
	}
}

// awaitRest waits until every app has exactly the pods that its stored spec asks for, all available.
func awaitRest(s Stage, f *fleet) {
	s.Helper()
	container := func(object *unstructured.Unstructured, path ...string) (string, error) {
		err := s.API.Get(s.Context(), client.ObjectKeyFromObject(object), object)
		containers, _, _ := unstructured.NestedSlice(object.Object, path...)
		first := containers[0].(map[string]any)
		text := fmt.Sprint(first["image"])
		if env, _ := first["env"].([]any); len(env) > 0 {
			text += fmt.Sprint(" ", env[0].(map[string]any)["value"])
		}
		return text, err
	}
	s.Await(func() error {
		var pods corev1.PodList
		side, err := container(f.sidecars, "spec", "containers")
		err = errors.Join(err, s.API.List(s.Context(), &pods, client.InNamespace(s.Namespace)))
		for _, a := range f.apps {
			want, unread := container(a.object, "spec", "template", "spec", "containers")
			if a.name == guarded {
				want = side + " " + want
			}
			count, given, _ := unstructured.NestedInt64(a.object.Object, "spec", "replicas")
			if !given {
				count = int64(s.Nodes)
			}
			var got []string
			for i := range pods.Items {
				if pod := &pods.Items[i]; pod.Labels["app"] == a.name {
					got = append(got, describe(pod))
				}
			}
			conditions, _, _ := unstructured.NestedSlice(a.object.Object, "status", "conditions")
			err = errors.Join(err, unread, suite.Differs(fmt.Sprint("pods of ", a.name, conditions), slices.Repeat([]string{want + " available"}, int(count)), got))
		}
		return err
	})
}

func describe(pod *corev1.Pod) (text string) {
	for _, c := range pod.Spec.Containers {
		if text += c.Image + " "; c.Name == "app" {
			text += c.Env[0].Value + " "
		}
	}
	if available(pod) {
		return text + "available"
	}
	return text + "down: " + pod.Name
}

//go:build unix

package chaos_test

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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/test/scene"
)

// app is a workload, and what is promised of its pods.
type app struct {
	name, kind, spec string
	// floor is the fewest available pods, and ceiling the most that are not terminating.
	floor, ceiling int
	object         *unstructured.Unstructured
}

const (
	claims = `, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`
	// The pods of this app get a sidecar, and a budget guards them against its updates and a user's deletions alike.
	guarded = "guarded"
)

func template(name string, version, shape int) string {
	return fmt.Sprintf(`template: {metadata: {labels: {app: %s}}, spec: {readinessGates: [{conditionType: InPlaceUpdateReady}],
		containers: [{name: app, image: "example.com/app:%d", args: ["%d"]}]}}`, name, version, shape)
}

func sidecar(version int) string {
	return fmt.Sprintf(`containers: [{name: side, image: "example.com/side:%d"}]`, version)
}

type fleet struct {
	apps     []*app
	sidecars *unstructured.Unstructured
}

func deploy(s *scene.Scene) *fleet {
	const inPlace = "updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible, maxUnavailable: 2}}"
	f := &fleet{apps: []*app{
		{name: "web", kind: "CloneSet", spec: "replicas: 8, " + inPlace + claims, floor: 6, ceiling: 8},
		{name: "surge", kind: "CloneSet", spec: "replicas: 5, updateStrategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 2}}", floor: 5, ceiling: 7},
		{name: "elastic", kind: "CloneSet", spec: "replicas: 4, " + inPlace, floor: 2, ceiling: 8},
		{name: "db", kind: "StatefulSet", spec: "replicas: 5, podManagementPolicy: Parallel, " + inPlace + claims, floor: 3, ceiling: 5},
		{name: "node", kind: "DaemonSet", spec: "updateStrategy: {rollingUpdate: {rollingUpdateType: InPlaceIfPossible, maxUnavailable: 2}}", floor: nodes - 2, ceiling: nodes},
		{name: guarded, kind: "CloneSet", spec: "replicas: 8, " + inPlace, floor: 6, ceiling: 8},
	}}
	// The managers are still starting.
	add := func(fields string) *unstructured.Unstructured {
		object := s.Parse(fields)
		if object.GetKind() != "SidecarSet" {
			object.SetNamespace(s.Namespace)
		}
		s.Eventually(func() error { return client.IgnoreAlreadyExists(s.API.Create(s.Context(), object)) })
		return object
	}
	selector := func(name string) string { return "selector: {matchLabels: {app: " + name + "}}" }
	f.sidecars = add(fmt.Sprintf(`apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: %s}, spec: {%s, updateStrategy: {maxUnavailable: 2}, %s}`,
		s.Namespace, selector(guarded), sidecar(0)))
	add(`apiVersion: policy.kruise.io/v1beta1, kind: PodUnavailableBudget, metadata: {name: guarded}, spec: {maxUnavailable: 2, ` + selector(guarded) + "}")
	for _, a := range f.apps {
		a.object = add(fmt.Sprintf("apiVersion: apps.kruise.io/v1beta1, kind: %s, metadata: {name: %s}, spec: {%s, %s, %s}",
			a.kind, a.name, selector(a.name), template(a.name, 0, 0), a.spec))
	}
	return f
}

// keepEditing ignores refusals: a user's edit may fail while a fault lasts, and a budget is there to refuse.
func keepEditing(ctx context.Context, s *scene.Scene, f *fleet, random *rand.Rand) {
	shapes := map[*app]int{}
	for version := 1; pause(ctx, time.Duration(random.IntN(800))*time.Millisecond); version++ {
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
			_ = s.TryPatch(f.sidecars, "spec: {"+sidecar(version)+"}")
		case act < 4:
			_ = s.TryPatch(f.apps[2].object, fmt.Sprintf("spec: {replicas: %d}", 4+pick%5))
		case act < 5: // other args force recreation
			shapes[a] = 1 - shapes[a]
			fallthrough
		default: // few images, so that some edits are rollbacks
			_ = s.TryPatch(a.object, "spec: {"+template(a.name, pick%4, shapes[a])+"}")
		}
	}
}

// awaitRest waits until every app has exactly the pods that its stored spec asks for, all available.
func awaitRest(s *scene.Scene, f *fleet) {
	s.Helper()
	container := func(object *unstructured.Unstructured, path ...string) (string, error) {
		err := s.API.Get(s.Context(), client.ObjectKeyFromObject(object), object)
		containers, _, _ := unstructured.NestedSlice(object.Object, path...)
		first := containers[0].(map[string]any)
		return fmt.Sprint(first["image"], " ", first["args"]), err
	}
	s.Eventually(func() error {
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
				count = nodes
			}
			var got []string
			for i := range pods.Items {
				if pod := &pods.Items[i]; pod.Labels["app"] == a.name {
					got = append(got, describe(pod))
				}
			}
			conditions, _, _ := unstructured.NestedSlice(a.object.Object, "status", "conditions")
			err = errors.Join(err, unread, scene.Differs(fmt.Sprint("pods of ", a.name, conditions), slices.Repeat([]string{want + " available"}, int(count)), got))
		}
		return err
	})
}

func describe(pod *corev1.Pod) (text string) {
	for _, c := range pod.Spec.Containers {
		if c.Args == nil {
			text += c.Image + " <nil> "
		} else {
			text += fmt.Sprint(c.Image, " ", c.Args, " ")
		}
	}
	if available(pod) {
		return text + "available"
	}
	return text + "down: " + pod.Name
}

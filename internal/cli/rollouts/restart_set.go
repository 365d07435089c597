package rollouts

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/budget"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/rollout"
)

// SetRestart restarts the containers of a set's pods in place, a few at a time.
type SetRestart struct {
	Restart
	// MaxUnavailable counts the pods that are down for other causes too.
	MaxUnavailable intstr.IntOrString
	// Since, if set, leaves out the containers that have started after it.
	Since time.Time
	// Tell hears of each pod that is done, and of what holds the others.
	Tell func(format string, args ...any)
}

type member struct {
	*corev1.Pod
	available bool
	// due are its containers that have yet to restart.
	due []string
}

// Run stops at the first failure.
func (r SetRestart) Run(ctx context.Context, cluster *access.Cluster, set client.Object) error {
	// Pods that appear on the way need no restart.
	var left sets.Set[types.UID]
	running := map[types.UID]*v1beta1.ContainerRecreateRequest{}
	movedAt, toldOfWait := time.Now(), false
	for {
		began := time.Now()
		for uid, request := range running {
			if done, err := finished(ctx, cluster, request); err != nil {
				return err
			} else if done {
				delete(running, uid)
				r.Tell("Restarted %s/%s", request.Namespace, request.Spec.PodName)
			}
		}
		members, err := r.members(ctx, cluster, set)
		if err != nil {
			return err
		}
		if left == nil {
			left = sets.New[types.UID]()
			for _, m := range members {
				left.Insert(m.UID)
			}
		}
		spare, _ := rollout.Amount(&r.MaxUnavailable, len(members), rollout.RoundDown)
		spare = max(spare, 1)
		for _, m := range members {
			if !m.available || running[m.UID] != nil {
				spare--
			}
		}
		members = slices.DeleteFunc(members, func(m member) bool { return len(m.due) == 0 || !left.Has(m.UID) })
		if len(members)+len(running) == 0 {
			return nil
		}
		for _, m := range members {
			if m.available && spare <= 0 {
				continue
			}
			if allowed, err := budgetAllows(ctx, cluster, m, len(running)); err != nil {
				return err
			} else if !allowed {
				break
			}
			if running[m.UID], err = r.begin(ctx, cluster, m.Pod, m.due); err != nil {
				return err
			}
			if left.Delete(m.UID); m.available {
				spare--
			}
		}
		switch idle := time.Since(movedAt); {
		case len(running) > 0:
			movedAt, toldOfWait = time.Now(), false
		case idle > r.Timeout:
			return fmt.Errorf("for %s no pod could go down: see refit why %s", r.Timeout, cluster.Name(set))
		case idle > 3*time.Second && !toldOfWait:
			r.Tell("Waiting: --max-unavailable or a PodUnavailableBudget allows no further pod to go down")
			toldOfWait = true
		}
		if err := rest(ctx, began); err != nil {
			return err
		}
	}
}

// budgetAllows counts every running request against the budget, which may not have seen them yet.
func budgetAllows(ctx context.Context, cluster *access.Cluster, m member, running int) (bool, error) {
	name := budget.LinkOf(m.Pod)
	if name == "" || !m.available {
		return true, nil
	}
	var b policy.PodUnavailableBudget
	if err := cluster.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: name}, &b); err != nil {
		return true, client.IgnoreNotFound(err)
	}
	return int(b.Status.UnavailableAllowed) > running, nil
}

func (r SetRestart) members(ctx context.Context, cluster *access.Cluster, set client.Object) (members []member, err error) {
	add := func(pod *corev1.Pod, available bool) {
		m := member{Pod: pod, available: available}
		for _, name := range containersOf(set, pod) {
			if running := record.Status(pod, name).State.Running; running != nil && (r.Since.IsZero() || running.StartedAt.Time.Before(r.Since)) {
				m.due = append(m.due, name)
			}
		}
		members = append(members, m)
	}
	native := func(selector *metav1.LabelSelector) ([]member, error) {
		pods, err := cluster.Selected(ctx, set.GetNamespace(), selector)
		for i := range pods {
			add(&pods[i], is.Ready(&pods[i]))
		}
		return members, err
	}
	switch set := set.(type) {
	case *appsv1.Deployment:
		return native(set.Spec.Selector)
	case *appsv1.StatefulSet:
		return native(set.Spec.Selector)
	case *v1beta1.UnitedDeployment:
		subsets, err := cluster.Subsets(ctx, set)
		for _, subset := range subsets {
			more, failure := r.members(ctx, cluster, subset)
			members, err = append(members, more...), errors.Join(err, failure)
		}
		return members, err
	}
	rehearsal, err := cluster.Rehearse(ctx, set)
	if err != nil {
		return nil, err
	}
	for _, pod := range rehearsal.Pods() {
		if standing := rehearsal.Standing(pod); standing.Counted {
			add(pod, standing.Available)
		}
	}
	return members, nil
}

// containersOf names a SidecarSet's own, and for a workload all.
func containersOf(set client.Object, pod *corev1.Pod) []string {
	names := map[string]bool{}
	for i := range pod.Spec.Containers {
		names[pod.Spec.Containers[i].Name] = true
	}
	sidecars, isSidecar := set.(*v1beta1.SidecarSet)
	if !isSidecar {
		return slices.Sorted(maps.Keys(names))
	}
	var own []string
	for _, container := range spec.Compile(sidecars).Latest.Containers {
		name := container.Name
		if container.Hot() {
			name, _, _ = record.Working(pod, name)
		}
		if names[name] {
			own = append(own, name)
		}
	}
	return own
}

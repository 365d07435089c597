package chaos

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
)

// observer judges every version of every pod by Kubernetes' own fields. It shares no code with the controllers.
// A floor counts when a pod is taken down, since a fault alone may break it.
type observer struct {
	Stage
	*fleet
	core    kubernetes.Interface
	stop    context.CancelFunc
	running sync.WaitGroup

	pods map[types.UID]*corev1.Pod
	// uses are in etcd's revisions, which pods and claims share.
	uses            map[types.UID]*use
	deletedClaims   map[string][]int64
	recent          []string
	events, lists   int
	takenDown, born int
}

type use struct {
	pod, claim  string
	from, until int64
}

func revision(object metav1.Object) int64 {
	number, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	return number
}

func holds(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

// takenDown is a pod that is being deleted, has a closed gate, or does not run the images of its spec.
func takenDown(pod *corev1.Pod) bool {
	closed := func(gate corev1.PodReadinessGate) bool { return !holds(pod, gate.ConditionType) }
	replaced := func(c corev1.Container) bool {
		return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == c.Name && s.Image == c.Image })
	}
	return pod.DeletionTimestamp != nil || slices.ContainsFunc(pod.Spec.ReadinessGates, closed) || slices.ContainsFunc(pod.Spec.Containers, replaced)
}

func available(pod *corev1.Pod) bool {
	unready := func(s corev1.ContainerStatus) bool { return !s.Ready }
	return holds(pod, corev1.PodReady) && !takenDown(pod) && !slices.ContainsFunc(pod.Status.ContainerStatuses, unready)
}

func observe(s Stage, f *fleet) *observer {
	core, err := kubernetes.NewForConfig(s.Config)
	s.Must(err)
	ctx, stop := context.WithCancel(s.Context())
	o := &observer{Stage: s, fleet: f, core: core, stop: stop, uses: map[types.UID]*use{}, deletedClaims: map[string][]int64{}}
	s.Cleanup(o.running.Wait)
	// A watch cannot be resumed across a restart of the API server.
	for _, follow := range []func(context.Context){o.followPods, o.followClaims} {
		o.running.Go(func() {
			for follow(ctx); Pause(ctx, 20*time.Millisecond); {
				follow(ctx)
			}
		})
	}
	return o
}

func (o *observer) followPods(ctx context.Context) {
	api := o.core.CoreV1().Pods(o.Namespace)
	list, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	o.lists++
	o.pods = map[types.UID]*corev1.Pod{}
	for i := range list.Items {
		o.see(&list.Items[i], true)
	}
	o.judge("")
	changes, err := api.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	if err != nil {
		return
	}
	defer changes.Stop()
	// How a pod ended in a gap is unknown, so its use ends where it was last seen.
	defer func() {
		for uid, pod := range o.pods {
			if use := o.uses[uid]; use != nil && use.until == math.MaxInt64 {
				use.until = revision(pod)
			}
		}
	}()
	for event := range changes.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			return
		}
		before, weakened := o.pods[pod.UID], ""
		if o.events++; before == nil {
			o.born++
		} else if available(before) && (takenDown(pod) || event.Type == watch.Deleted) {
			o.takenDown++
			weakened = pod.Labels["app"]
		}
		o.see(pod, event.Type != watch.Deleted)
		o.recent = append(o.recent[max(len(o.recent)-400, 0):], fmt.Sprintf("%s %s %s %s on %q, terminating %t: %s",
			pod.Name, time.Now().Format("15:04:05.000"), pod.ResourceVersion, event.Type, pod.Spec.NodeName, pod.DeletionTimestamp != nil, describe(pod)))
		o.judge(weakened)
	}
}

func (o *observer) see(pod *corev1.Pod, exists bool) {
	if o.pods[pod.UID] = pod; !exists {
		delete(o.pods, pod.UID)
	}
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil && o.uses[pod.UID] == nil {
			o.uses[pod.UID] = &use{pod.Name, source.ClaimName, revision(pod), math.MaxInt64}
		}
	}
	if use := o.uses[pod.UID]; use != nil && exists && pod.DeletionTimestamp == nil {
		use.until = math.MaxInt64
	} else if use != nil {
		use.until = min(use.until, revision(pod))
	}
}

// judge takes the app of which a pod has just been taken down, if any.
func (o *observer) judge(weakened string) {
	for _, a := range o.apps {
		var up, live int
		var faults []string
		taken := map[string]bool{}
		for pod := range maps.Values(o.pods) {
			if pod.Labels["app"] != a.name || pod.DeletionTimestamp != nil {
				continue
			}
			if live++; available(pod) {
				up++
			}
			if node := pod.Spec.NodeName; a.kind == "DaemonSet" && node != "" && taken[node] {
				faults = append(faults, "two pods on "+node)
			}
			taken[pod.Spec.NodeName] = true
			if a.name == guarded && !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "side" }) {
				faults = append(faults, "no sidecar in "+pod.Name)
			}
		}
		if a.name == weakened && up < a.floor || live > a.ceiling {
			faults = append(faults, fmt.Sprintf("%d pods available and %d live; promised were at least %d and at most %d", up, live, a.floor, a.ceiling))
		}
		if len(faults) > 0 && !o.Failed() {
			story := slices.DeleteFunc(slices.Clone(o.recent), func(line string) bool { return !strings.HasPrefix(line, a.name+"-") })
			o.Errorf("%s: %s\n%s", a.name, strings.Join(faults, "; "), strings.Join(story[max(len(story)-40, 0):], "\n"))
		}
	}
}

func (o *observer) followClaims(ctx context.Context) {
	changes, err := o.core.CoreV1().PersistentVolumeClaims(o.Namespace).Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	defer changes.Stop()
	live := map[types.UID]bool{}
	for event := range changes.ResultChan() {
		claim, ok := event.Object.(*corev1.PersistentVolumeClaim)
		if !ok {
			return
		}
		was := live[claim.UID]
		if live[claim.UID] = claim.DeletionTimestamp == nil && event.Type != watch.Deleted; was && !live[claim.UID] {
			o.deletedClaims[claim.Name] = append(o.deletedClaims[claim.Name], revision(claim))
		}
	}
}

func (o *observer) conclude() {
	o.stop()
	o.running.Wait()
	for _, use := range o.uses {
		for _, deleted := range o.deletedClaims[use.claim] {
			if strings.HasPrefix(use.pod, "db-") || use.from < deleted && deleted < use.until {
				o.Errorf("claim %s of pod %s was deleted at revision %d", use.claim, use.pod, deleted)
			}
		}
	}
	o.Logf("judged %d versions of pods, in %d unbroken stretches: %d pods were taken down and %d created, and %d claims deleted",
		o.events, o.lists, o.takenDown, o.born, len(o.deletedClaims))
	if o.takenDown == 0 {
		o.Error("no rollout moved, so nothing was shown")
	}
}

package workloads

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
)

const revisionLabel = appsv1.ControllerRevisionHashLabelKey

// pods are sorted by name.
type pods []*corev1.Pod

func (s *scene) pods() pods {
	s.Helper()
	all, _ := s.listPods()
	return all
}

func (s *scene) listPods() (all pods, version string) {
	s.Helper()
	var list corev1.PodList
	s.list(&list)
	for i := range list.Items {
		all = append(all, &list.Items[i])
	}
	return all, list.ResourceVersion
}

func (p pods) where(keep func(*corev1.Pod) bool) pods {
	return slices.DeleteFunc(slices.Clone(p), func(pod *corev1.Pod) bool { return !keep(pod) })
}

func (p pods) named(name string) pods {
	return p.where(func(pod *corev1.Pod) bool { return pod.Name == name })
}

func (p pods) running(image string) pods {
	return p.where(func(pod *corev1.Pod) bool { return imageOf(pod) == image })
}

// kept returns those that are the very same pods as some of before.
func (p pods) kept(before pods) pods {
	return p.where(func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(before, func(old *corev1.Pod) bool { return old.UID == pod.UID })
	})
}

func (p pods) each(describe func(*corev1.Pod) string) (lines []string) {
	for _, pod := range p {
		lines = append(lines, describe(pod))
	}
	return lines
}

func (p pods) names() []string { return p.each((*corev1.Pod).GetName) }

// identities is what an update in place must keep.
func (p pods) identities() []string {
	return p.each(func(pod *corev1.Pod) string {
		return fmt.Sprintln(pod.Name, pod.UID, pod.Spec.NodeName, pod.Status.PodIP)
	})
}

// containers changes when a container restarts.
func (p pods) containers() []string {
	return p.each(func(pod *corev1.Pod) string { return pod.Name + " " + statusOf(pod, "app").ContainerID })
}

func (p pods) String() string {
	return strings.Join(p.each(func(pod *corev1.Pod) string {
		return fmt.Sprintf("\n  %s %s %s %s active=%t ready=%t", pod.Name, imageOf(pod), pod.Labels[revisionLabel], stateOf(pod), isActive(pod), isReady(pod))
	}), "")
}

func containerOf(pod *corev1.Pod, name string) corev1.Container {
	for _, container := range pod.Spec.Containers {
		if container.Name == name {
			return container
		}
	}
	return corev1.Container{}
}

func statusOf(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func imageOf(pod *corev1.Pod) string { return containerOf(pod, "app").Image }

func stateOf(pod *corev1.Pod) string { return pod.Labels[pub.LifecycleStateLabel] }

func inState(state string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return stateOf(pod) == state }
}

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func isActive(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !isFinished(pod) }

func isReady(pod *corev1.Pod) bool {
	return isActive(pod) && podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue &&
		podCondition(pod, pub.InPlaceUpdateReady).Status != corev1.ConditionFalse
}

func isAvailable(pod *corev1.Pod) bool {
	return isReady(pod) && (stateOf(pod) == "Normal" || stateOf(pod) == "")
}

// podsWhere waits until exactly count pods pass the test.
func (s *scene) podsWhere(count int, test func(*corev1.Pod) bool) (found pods) {
	s.Helper()
	s.Eventually(func() error {
		all := s.pods()
		if found = all.where(test); len(found) != count {
			return fmt.Errorf("%d pods pass, want %d, of:%v", len(found), count, all)
		}
		return nil
	})
	return found
}

func (s *scene) gone(pod *corev1.Pod) {
	s.Helper()
	s.podsWhere(0, func(other *corev1.Pod) bool { return other.UID == pod.UID })
}

// patchPod merges fields into a pod's metadata.
func (s *scene) patchPod(pod *corev1.Pod, fields string) {
	s.Helper()
	s.Must(api.Patch(s.Context(), pod.DeepCopy(), client.RawPatch(types.MergePatchType, s.json(`metadata: {`+fields+`}`))))
}

func (s *scene) mark(pod *corev1.Pod) {
	s.Helper()
	s.patchPod(pod, `labels: {`+pub.SpecifiedDeleteLabel+`: "true"}`)
}

// setUnready returns when the set's status shows the change.
func (s *scene) setUnready(pod *corev1.Pod, unready bool) {
	s.Helper()
	// The status may be behind, so the count comes from the pods.
	want := len(s.pods().where(func(other *corev1.Pod) bool {
		return other.UID != pod.UID && len(other.OwnerReferences) > 0 && isReady(other)
	}))
	if !unready {
		want++
	}
	cluster.Kubelets().SetUnready(s.namespace, pod.Name, unready)
	s.reports(func(set *summary) bool { return int(set.ready()) == want })
}

// noticed returns when the controller has seen all earlier edits of pods. They
// reach it in order, so one that shows in the status vouches for the others.
func (s *scene) noticed(ready *corev1.Pod) {
	s.Helper()
	s.setUnready(ready, true)
	s.setUnready(ready, false)
}

// film holds the namespace's pods as they were after every single change.
type film struct {
	*scene
	changes watch.Interface
	taken   []pods
}

func (s *scene) film() *film {
	s.Helper()
	first, version := s.listPods()
	return &film{scene: s, changes: s.watch(&corev1.PodList{}, version), taken: []pods{first}}
}

func (s *scene) watch(list client.ObjectList, version string) watch.Interface {
	s.Helper()
	changes, err := api.Watch(s.Context(), list, &client.ListOptions{Namespace: s.namespace, Raw: &metav1.ListOptions{ResourceVersion: version}})
	s.Must(err)
	s.Cleanup(changes.Stop)
	return changes
}

func next[T client.Object](s *scene, changes watch.Interface) (watch.EventType, T) {
	s.Helper()
	var event watch.Event
	select {
	case event = <-changes.ResultChan():
	case <-time.After(time.Minute):
	}
	object, ok := event.Object.(T)
	if !ok {
		s.Fatalf("the watch ended or stalled: %+v", event)
	}
	return event.Type, object
}

// frames runs the film up to the present.
func (f *film) frames() []pods {
	f.Helper()
	present := f.pods().each((*corev1.Pod).GetResourceVersion)
	for frame := f.taken[len(f.taken)-1]; !slices.Equal(frame.each((*corev1.Pod).GetResourceVersion), present); {
		kind, changed := next[*corev1.Pod](f.scene, f.changes)
		frame = frame.where(func(pod *corev1.Pod) bool { return pod.Name != changed.Name })
		if kind != watch.Deleted {
			frame = append(frame, changed)
			slices.SortFunc(frame, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
		}
		f.taken = append(f.taken, frame)
	}
	return f.taken
}

func (f *film) always(what string, holds func(pods) bool) {
	f.Helper()
	for i, frame := range f.frames() {
		if !holds(frame) {
			f.Errorf("after change %d it was not true that %s:%v", i, what, frame)
			return
		}
	}
}

func (f *film) keptBudget(leastAvailable, mostActive int) {
	f.Helper()
	f.always(fmt.Sprintf("%d pods or more are available and %d or fewer active", leastAvailable, mostActive), func(frame pods) bool {
		return len(frame.where(isAvailable)) >= leastAvailable && len(frame.where(isActive)) <= mostActive
	})
}

// story lists the successive values that one aspect of a pod had.
func (f *film) story(pod *corev1.Pod, describe func(*corev1.Pod) string) (values []string) {
	f.Helper()
	for _, frame := range f.frames() {
		values = append(values, frame.kept(pods{pod}).each(describe)...)
	}
	return slices.Compact(values)
}

// order lists pods, as they first were when they passed the test, in that order.
func (f *film) order(test func(*corev1.Pod) bool) (ordered pods) {
	f.Helper()
	for _, frame := range f.frames() {
		for _, pod := range frame.where(test) {
			if len(ordered.kept(pods{pod})) == 0 {
				ordered = append(ordered, pod)
			}
		}
	}
	return ordered
}

func sortedKeys[T any](values map[string]T) []string { return slices.Sorted(maps.Keys(values)) }

// ownLabels leaves out the one that the API server copies from the node.
func ownLabels(pod *corev1.Pod) map[string]string {
	own := maps.Clone(pod.Labels)
	delete(own, corev1.LabelTopologyZone)
	return own
}

package broadcast

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/nodefit"
)

// terminationPatience is how long past its grace period a deleted pod keeps its
// node from a new one.
const terminationPatience = time.Minute

// census sorts a job's pods and nodes. Terminating pods are in no count: the
// kubelet gives them a final phase that says nothing of their work.
type census struct {
	desired, succeeded int
	failed, active     []*corev1.Pod
	// misplaced are the active pods that their node will not run.
	misplaced []*corev1.Pod
	// vacant names the fitting nodes that need a pod, in order.
	vacant []string
	// leaving names the terminating pods for which a fitting node waits.
	leaving []string
	// crowded names the nodes with several pods.
	crowded []string
}

type site struct {
	pods    []*corev1.Pod
	leaving string
}

// takeCensus finds no fitting node if the template is nil.
func takeCensus(job *v1beta1.BroadcastJob, template *corev1.PodSpec, nodes []corev1.Node, pods []*corev1.Pod, wake *alarm.Alarm) *census {
	c, sites := &census{}, make(map[string]site, len(pods))
	for _, pod := range pods {
		if pod.Labels[pub.BroadcastJobNameLabel] != job.Name || pod.Labels[pub.BroadcastJobUIDLabel] != string(job.UID) {
			continue
		}
		node := nodefit.NodeOf(pod)
		s := sites[node]
		switch {
		case pod.DeletionTimestamp == nil:
			s.pods = append(s.pods, pod)
			c.count(job, pod)
		case !is.Ended(pod) && !wake.Passed(pod.DeletionTimestamp.Add(terminationPatience)):
			s.leaving = max(s.leaving, pod.Name)
		}
		sites[node] = s
	}
	if template == nil {
		return c
	}
	classify := classifier(template)
	for i := range nodes {
		node := &nodes[i]
		c.visit(job, node.Name, sites[node.Name], classOf(node, classify, sites[node.Name].pods))
		delete(sites, node.Name)
	}
	for name, s := range sites {
		c.visit(job, name, s, nodefit.Gone)
	}
	slices.Sort(c.vacant)
	slices.SortFunc(c.misplaced, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return c
}

func (c *census) count(job *v1beta1.BroadcastJob, pod *corev1.Pod) {
	switch {
	case pod.Status.Phase == corev1.PodSucceeded:
		c.succeeded++
	case hasFailed(job, pod):
		c.failed = append(c.failed, pod)
	default:
		c.active = append(c.active, pod)
	}
}

func (c *census) visit(job *v1beta1.BroadcastJob, name string, s site, class nodefit.Class) {
	if len(s.pods) > 1 {
		c.crowded = append(c.crowded, name)
	}
	// A finished pod stays whatever becomes of its node: it is the only record of the run.
	for _, pod := range s.pods {
		if !is.Ended(pod) && !hasFailed(job, pod) && isMisplaced(pod, class) {
			c.misplaced = append(c.misplaced, pod)
		}
	}
	if class != nodefit.Eligible {
		return
	}
	switch c.desired++; {
	case len(s.pods) > 0:
	case s.leaving != "":
		c.leaving = append(c.leaving, s.leaving)
	default:
		c.vacant = append(c.vacant, name)
	}
}

func isMisplaced(pod *corev1.Pod, class nodefit.Class) bool {
	return class <= nodefit.Excluded || class == nodefit.KeepOnly && pod.Spec.NodeName == ""
}

func hasFailed(job *v1beta1.BroadcastJob, pod *corev1.Pod) bool {
	if is.Ended(pod) || pod.Spec.RestartPolicy != corev1.RestartPolicyOnFailure {
		return pod.Status.Phase == corev1.PodFailed
	}
	var restarts int32
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			restarts += statuses[i].RestartCount
		}
	}
	return restarts > max(job.Spec.FailurePolicy.RestartLimit, 0)
}

// classOf takes the better of the verdicts on the template and on the node's
// pods. By its pod alone, one that admission has made unfit would be deleted and
// created without end.
func classOf(node *corev1.Node, byTemplate func(*corev1.Node) nodefit.Class, pods []*corev1.Pod) nodefit.Class {
	class := byTemplate(node)
	for _, pod := range pods {
		if class != nodefit.Eligible {
			class = max(class, classifier(&pod.Spec)(node))
		}
	}
	return class
}

// classifier adds cordons and size to what the DaemonSet goes by.
func classifier(spec *corev1.PodSpec) func(*corev1.Node) nodefit.Class {
	pod := &corev1.Pod{Spec: *spec}
	pod.Spec.NodeName = ""
	classify, requests := nodefit.Classifier(&pod.Spec, spec.Tolerations), requestsOf(spec)
	return func(node *corev1.Node) nodefit.Class {
		if node.Spec.Unschedulable { // the taint follows the field only after a while
			cordoned := *node
			cordoned.Spec.Taints = append(slices.Clip(node.Spec.Taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
			node = &cordoned
		}
		if !hasRoom(node.Status.Allocatable, requests) {
			return min(classify(node), nodefit.KeepOnly)
		}
		return classify(node)
	}
}

// requestsOf takes a limit for a missing request, as the server does in a pod but not in a template.
func requestsOf(spec *corev1.PodSpec) corev1.ResourceList {
	pod := &corev1.Pod{Spec: *spec}
	pod.Spec.InitContainers, pod.Spec.Containers = slices.Clone(spec.InitContainers), slices.Clone(spec.Containers)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, containers[i].Resources.Limits)
			maps.Copy(requests, containers[i].Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	return resource.PodRequests(pod, resource.PodResourcesOptions{})
}

func hasRoom(allocatable, requests corev1.ResourceList) bool {
	for name, wanted := range requests {
		if wanted.Cmp(allocatable[name]) > 0 {
			return false
		}
	}
	return allocatable.Pods().Value() >= 1
}

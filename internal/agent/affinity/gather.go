package affinity

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/affinity/topology"
	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/is"
)

// snapshot is all that a decision rests on.
type snapshot struct {
	// settings are nil without a policy.
	settings *v1alpha1.AffinitySettings
	// usable is the part of the whole machine that containers can be pinned to.
	whole, usable topology.Topology
	kubelet       *kubelet
	// doubt is why the agent may neither pin nor unpin.
	doubt error
	// runtimeDrops says that the runtime ignores the kubelet's CPUs.
	runtimeDrops bool
	// pods are those that can be pinned, oldest first.
	pods    []member
	running []container
	state   state
	// lost says that the state was corrupt, so that any pin may be this agent's.
	lost   bool
	pinner pinner
}

// member is a pod with the UID that the kubelet and the runtime know it by.
type member struct {
	*corev1.Pod
	uid string
	// mayBeIsolated holds until a sandbox tells the handler of the pod's RuntimeClass.
	mayBeIsolated bool
}

// container is a running one.
type container struct {
	id, pod, name string
	observed      cpus.Set
	unread        error
}

func (k *keeper) gather(ctx context.Context, settings *v1alpha1.AffinitySettings, pods []*corev1.Pod) (*snapshot, error) {
	runtime, err := k.kit.Runtimes.Default()
	if err != nil {
		return nil, err
	}
	s := &snapshot{settings: settings}
	if s.whole, s.doubt = k.Machine.Topology(); s.doubt == nil {
		s.doubt = k.recall(s, pods)
	}
	if s.doubt == nil {
		s.usable, s.doubt = k.Machine.Usable(s.whole)
	}
	if settings == nil && len(s.state.Pins) == 0 && !s.lost {
		return s, nil
	}
	if s.doubt == nil {
		s.kubelet, s.doubt = readKubelet(k.KubeletDir)
	}
	s.pinner = cpusets{runtime.Containers, s.whole.CPUs}
	if k.Machine.Jobs != nil {
		answer, err := runtime.Containers.Version(ctx, &runtimeapi.VersionRequest{})
		if err != nil {
			return nil, err
		}
		pins, drops := system.RuntimePins(answer.RuntimeName, answer.RuntimeVersion, k.Machine.Build)
		s.pinner, s.runtimeDrops = jobObjects{k.Machine.Jobs, runtime.Containers, pins}, drops
	}
	return s, s.findContainers(ctx, runtime, pods)
}

// recall adds the stored state, and from it the memory of the NUMA nodes.
func (k *keeper) recall(s *snapshot, pods []*corev1.Pod) error {
	corruption, err := k.file.load()
	if err != nil {
		return err
	}
	if corruption != nil {
		k.lost = true
		k.record(corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: k.kit.Node, UID: types.UID(k.kit.Node)}, corev1.EventTypeWarning, "AffinityStateRebuilt",
			"Set "+k.file.path+" aside, and took the containers' CPUs as they are: "+corruption.Error())
	}
	s.state, s.lost = k.file.state, k.lost
	if fingerprint := s.whole.Fingerprint(); fingerprint != k.fingerprint {
		k.fingerprint, k.memory = fingerprint, map[int]int64{}
		if s.state.Topology == fingerprint {
			maps.Copy(k.memory, s.state.Memory)
		}
		for _, node := range s.whole.Nodes {
			switch stored := k.memory[node.ID]; {
			case k.Machine.Jobs == nil:
				k.memory[node.ID] = node.Memory
			case stored == 0 && node.Memory > 0:
				// Windows tells only what is free, and the running pods are about to be charged.
				k.memory[node.ID] = node.Memory + promisedMemory(pods)/int64(len(s.whole.Nodes))
			default:
				k.memory[node.ID] = max(stored, node.Memory)
			}
		}
	}
	s.whole.Nodes = slices.Clone(s.whole.Nodes)
	for i, node := range s.whole.Nodes {
		s.whole.Nodes[i].Memory = k.memory[node.ID]
	}
	return nil
}

func promisedMemory(pods []*corev1.Pod) (bytes int64) {
	for _, pod := range pods {
		for _, c := range containersOf(pod) {
			if pod.Status.Phase == corev1.PodRunning {
				bytes += c.Memory
			}
		}
	}
	return bytes
}

func (s *snapshot) findContainers(ctx context.Context, runtime *cri.Runtime, pods []*corev1.Pod) error {
	listed, err := runtime.Containers.ListContainers(ctx, &runtimeapi.ListContainersRequest{
		Filter: &runtimeapi.ContainerFilter{State: &runtimeapi.ContainerStateValue{State: runtimeapi.ContainerState_CONTAINER_RUNNING}},
	})
	if err != nil {
		return err
	}
	sandboxes, err := runtime.Containers.ListPodSandbox(ctx, &runtimeapi.ListPodSandboxRequest{})
	if err != nil {
		return err
	}
	exempt, taken, housed := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, each := range listed.Containers {
		housed[each.Labels[cri.PodUIDLabel]] = true
	}
	for _, sandbox := range sandboxes.Items {
		housed[sandbox.GetMetadata().GetUid()] = true
		if strings.Contains(sandbox.RuntimeHandler, "hyperv") {
			exempt[sandbox.GetMetadata().GetUid()] = true
		}
	}
	for _, pod := range pods {
		taken[string(pod.UID)] = true
	}
	for _, pod := range pods {
		uid := string(pod.UID)
		// A static pod runs under the UID that its mirror names. Anyone can write that, so it never names another pod.
		if static := pod.Annotations[corev1.MirrorPodAnnotationKey]; static != "" && !taken[static] {
			uid, taken[static] = static, true
		}
		if exempt[uid] = exempt[uid] || kube.HostProcess(pod); !exempt[uid] && !is.Ended(pod) {
			s.pods = append(s.pods, member{pod, uid, pod.Spec.RuntimeClassName != nil && !housed[uid] && s.state.Assignments[uid] == nil})
		}
	}
	slices.SortFunc(s.pods, func(a, b member) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	for _, each := range listed.Containers {
		c := container{id: each.Id, pod: each.Labels[cri.PodUIDLabel], name: each.GetMetadata().GetName()}
		if c.pod != "" && !exempt[c.pod] {
			c.observed, c.unread = s.pinner.read(ctx, c.id)
			s.running = append(s.running, c)
		}
	}
	return nil
}

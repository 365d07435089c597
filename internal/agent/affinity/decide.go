package affinity

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/allocator"
	"refit.dev/refit/internal/affinity/cpus"
)

// decision is what should be, and after acting also what is.
type decision struct {
	mode     v1alpha1.AffinityMode
	message  string
	reserved cpus.Set
	plan     allocator.Plan
	targets  []*target
	// release undoes the agent's pins. With handOver they are forgotten, as the kubelet has replaced them.
	release, handOver bool
}

// target is one container. Its pod is nil if the API server does not list it, and run is nil unless it runs.
type target struct {
	pod  *corev1.Pod
	name string
	role allocator.Role
	run  *container
	// wanted is empty if there is no telling.
	wanted    cpus.Set
	exclusive bool
	// placed says that the container holds CPUs or memory.
	placed bool
	// obstacle is why it has not got what it asks for, and fault why the pin did not take.
	obstacle allocator.Refusal
	fault    error
}

func (d *decision) pins() bool {
	return d.mode == v1alpha1.AffinityAllocate || d.mode == v1alpha1.AffinityEnforce
}

// decide leaves a node one allocator: the kubelet if it has any policy, or else the agent.
func decide(s *snapshot) decision {
	switch {
	case s.doubt != nil:
		return undecided(s, s.doubt)
	case s.settings == nil:
		handOver := s.kubelet != nil && s.kubelet.static() && !s.runtimeDrops
		return decision{mode: v1alpha1.AffinityOff, message: "no AffinityPolicy selects the node", release: !handOver, handOver: handOver}
	case s.kubelet.allocates():
		return followKubelet(s)
	}
	engine, err := allocator.New(s.usable, *s.settings)
	if err != nil {
		return undecided(s, err)
	}
	d := decision{mode: v1alpha1.AffinityAllocate, reserved: engine.Reserved()}
	if s.settings.Memory.Policy == v1alpha1.MemoryBestEffort && !engine.CountsMemory() {
		d.message = "the memory policy has no effect: the system does not tell the memory of each NUMA node"
	}
	var requests []allocator.Pod
	for _, pod := range s.pods {
		if !pod.mayBeIsolated {
			requests = append(requests, allocator.Pod{UID: pod.uid, Containers: containersOf(pod.Pod)})
		}
	}
	held := s.state.Assignments
	if s.state.Topology != s.whole.Fingerprint() {
		held = adopt(s.running)
	}
	d.plan = engine.Plan(requests, held)
	d.aim(s, func(t *target, uid string) {
		t.wanted, t.exclusive = d.plan.CPUsFor(s.usable, uid, t.name)
		if _, t.placed = d.plan.Assignments[uid][t.name]; !t.placed {
			t.obstacle = d.plan.Refusals[uid]
		}
	})
	return d
}

// adopt takes each container for the owner of the CPUs that it has. The allocator keeps those that can be so.
func adopt(running []container) allocator.Assignments {
	held := allocator.Assignments{}
	for _, c := range running {
		if held[c.pod] == nil {
			held[c.pod] = map[string]allocator.Assignment{}
		}
		held[c.pod][c.name] = allocator.Assignment{CPUs: c.observed}
	}
	return held
}

// undecided leaves every pin as it is.
func undecided(s *snapshot, cause error) decision {
	d := decision{mode: v1alpha1.AffinityObserve, message: "changing nothing: " + cause.Error()}
	if s.settings != nil {
		d.aim(s, func(t *target, _ string) {
			t.obstacle = allocator.Refusal{Reason: v1alpha1.ReasonUndecided, Message: cause.Error()}
		})
	}
	return d
}

func followKubelet(s *snapshot) decision {
	k := s.kubelet
	d := decision{
		mode: v1alpha1.AffinityObserve, plan: allocator.Plan{Shared: s.whole.CPUs}, release: !k.static(), handOver: k.static(),
		message: fmt.Sprintf("the kubelet allocates, with CPU policy %s and memory policy %s", k.cpu.PolicyName, k.memory.PolicyName),
	}
	if k.static() {
		d.plan.Shared = k.cpu.DefaultCPUSet
	}
	if k.static() && s.runtimeDrops {
		d.mode, d.handOver = v1alpha1.AffinityEnforce, false
		d.message += "; the runtime does not apply its CPUs, so the agent does"
	}
	d.aim(s, func(t *target, uid string) {
		t.wanted, t.exclusive = k.cpu.Entries[uid][t.name]
		if t.placed = t.exclusive; t.exclusive {
			return
		}
		// With a CPU policy the kubelet's loop puts such a container in the shared pool. Without, it stays on its nodes.
		if !k.static() && k.memory.PolicyName == v1alpha1.MemoryBestEffort {
			for _, block := range k.memory.Entries[uid][t.name] {
				for _, node := range s.whole.Nodes {
					if slices.Contains(block.NUMAAffinity, node.ID) {
						t.wanted, t.placed = t.wanted.Or(node.CPUs), true
					}
				}
			}
		}
		if !t.placed {
			t.wanted = d.plan.Shared
		}
	})
	return d
}

// aim makes a target of each container that runs or is still to.
func (d *decision) aim(s *snapshot, want func(t *target, uid string)) {
	type key struct{ pod, name string }
	owners, idle := map[string]*corev1.Pod{}, map[key]*target{}
	add := func(uid, name string, role allocator.Role) *target {
		t := &target{pod: owners[uid], name: name, role: role}
		want(t, uid)
		d.targets = append(d.targets, t)
		return t
	}
	for _, pod := range s.pods {
		owners[pod.uid] = pod.Pod
		for _, c := range containersOf(pod.Pod) {
			idle[key{pod.uid, c.Name}] = add(pod.uid, c.Name, c.Role)
		}
	}
	for i, c := range s.running {
		t := idle[key{c.pod, c.name}]
		if delete(idle, key{c.pod, c.name}); t == nil {
			t = add(c.pod, c.name, allocator.App)
		}
		t.run = &s.running[i]
	}
}

// containersOf gives requests only to a pod that is Guaranteed by its containers' own resources.
func containersOf(pod *corev1.Pod) (containers []allocator.Container) {
	guaranteed := pod.Status.QOSClass == corev1.PodQOSGuaranteed && pod.Spec.Resources == nil
	add := func(c *corev1.Container, role allocator.Role) {
		asked := allocator.Container{Name: c.Name, Role: role}
		if cpu := c.Resources.Requests.Cpu(); guaranteed {
			if asked.Memory = max(0, c.Resources.Requests.Memory().Value()); cpu.CmpInt64(cpu.Value()) == 0 {
				asked.CPUs = int(max(0, min(cpu.Value(), cpus.Limit+1)))
			}
		}
		containers = append(containers, asked)
	}
	for i := range pod.Spec.InitContainers {
		c := &pod.Spec.InitContainers[i]
		done := slices.ContainsFunc(pod.Status.InitContainerStatuses, func(s corev1.ContainerStatus) bool {
			return s.Name == c.Name && s.State.Terminated != nil && s.State.Terminated.ExitCode == 0
		})
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add(c, allocator.Sidecar)
		} else if !done {
			add(c, allocator.Init)
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i], allocator.App)
	}
	return containers
}

// Package allocator decides which CPUs and NUMA nodes each container gets. It is pure.
package allocator

import (
	"fmt"
	"slices"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/topology"
)

// Allocator is a policy on one machine.
type Allocator struct {
	machine  topology.Topology
	reserved cpus.Set
	// domains are the processor groups and sockets. A container is kept inside one where that costs no further NUMA node.
	domains []cpus.Set
	// capacity is what each NUMA node offers while the machine is empty.
	capacity []amount
	coreOf   map[int]topology.Core

	static, wholeCores, strict, distribute bool
	// memory is false too if the size of a NUMA node is unknown.
	memory    bool
	alignment string
	podScope  bool
}

// amount is a request, or what is there to meet it.
type amount struct{ cpus, memory int64 }

// New refuses, by field, settings that this machine cannot follow.
func New(machine topology.Topology, settings v1alpha1.AffinitySettings) (*Allocator, error) {
	options := settings.CPU.Options
	a := &Allocator{
		machine:    machine,
		domains:    append(machine.CPUs.Groups(), machine.Sockets...),
		static:     settings.CPU.Policy == v1alpha1.CPUStatic,
		wholeCores: slices.Contains(options, v1alpha1.FullPCPUsOnly),
		strict:     slices.Contains(options, v1alpha1.StrictCPUReservation),
		distribute: slices.Contains(options, v1alpha1.DistributeAcrossNUMA),
		memory: settings.Memory.Policy == v1alpha1.MemoryBestEffort &&
			!slices.ContainsFunc(machine.Nodes, func(node topology.Node) bool { return node.Memory == 0 }),
	}
	if settings.Topology.Policy != v1alpha1.TopologyNone {
		a.alignment = settings.Topology.Policy
	}
	a.podScope = a.alignment != "" && settings.Topology.Scope == v1alpha1.ScopePod
	if a.static {
		if err := a.reserve(settings.CPU); err != nil {
			return nil, err
		}
	}
	a.coreOf = map[int]topology.Core{}
	for _, node := range machine.Nodes {
		for _, core := range node.Cores {
			for _, id := range core {
				a.coreOf[id] = core
			}
		}
	}
	usable := a.usable(machine.CPUs.Without(a.reserved))
	for _, node := range machine.Nodes {
		offer := amount{int64(node.CPUs.And(usable).Len()), node.Memory}
		if kept := settings.Memory.ReservedPerNUMANode; a.memory && kept != nil {
			if kept.CmpInt64(node.Memory) >= 0 {
				return nil, fmt.Errorf("spec.memory.reservedPerNUMANode: NUMA node %d has only %d bytes; reserve less than that", node.ID, node.Memory)
			}
			offer.memory -= kept.Value()
		}
		a.capacity = append(a.capacity, offer)
	}
	return a, nil
}

func (a *Allocator) reserve(settings v1alpha1.CPUSettings) (err error) {
	field := "spec.cpu.reserved"
	if a.reserved, err = cpus.Parse(settings.Reserved); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	if count := int(settings.ReservedCount); count > 0 {
		field = "spec.cpu.reservedCount"
		var ids []int
		for _, node := range a.machine.Nodes {
			ids = append(ids, slices.Concat(node.Cores...)...)
		}
		a.reserved = cpus.Of(ids[:min(count, len(ids))]...)
	}
	switch all := a.machine.CPUs; {
	case a.reserved.Empty():
		return fmt.Errorf("%s: the static policy needs at least one reserved CPU", field)
	case !a.reserved.Within(all):
		return fmt.Errorf("%s: containers here cannot use CPUs %s; choose among %s", field, a.reserved.Without(all), all)
	case a.reserved == all:
		return fmt.Errorf("%s: it leaves none of the node's %d CPUs; reserve fewer", field, all.Len())
	}
	return nil
}

// Reserved CPUs are never exclusive.
func (a *Allocator) Reserved() cpus.Set { return a.reserved }

// CountsMemory reports whether the memory policy is in force.
func (a *Allocator) CountsMemory() bool { return a.memory }

// Role says when a container runs.
type Role int

// An Init container ends before the next one starts. A Sidecar starts among them, and stays.
const (
	App Role = iota
	Init
	Sidecar
)

// Container is what one of a Guaranteed pod's containers asks for.
type Container struct {
	Name string
	Role Role
	// CPUs is 0 unless the request is a whole number.
	CPUs   int
	Memory int64
}

// Pod lists its containers in order of their start, without the init containers that have finished.
type Pod struct {
	UID        string
	Containers []Container
}

// Assignment is what one container holds. It is stored on nodes.
type Assignment struct {
	// CPUs are exclusive.
	CPUs cpus.Set `json:"cpus,omitzero"`
	// Memory is the bytes counted against each NUMA node, by its ID.
	Memory map[int]int64 `json:"memory,omitempty"`
}

// Assignments are by pod UID and container name.
type Assignments map[string]map[string]Assignment

// Refusal is why the kubelet would not have admitted a pod.
type Refusal struct{ Reason, Message string }

func refuse(reason, format string, args ...any) *Refusal {
	return &Refusal{reason, fmt.Sprintf(format, args...)}
}

// Plan is the whole machine's allocation.
type Plan struct {
	Assignments Assignments
	// Refusals are by pod UID. Such a pod gets nothing that it did not hold before.
	Refusals map[string]Refusal
	// Shared is never empty.
	Shared cpus.Set
}

// Plan keeps what is held, where it still suits pod and policy, and then serves the other pods in order.
func (a *Allocator) Plan(pods []Pod, held Assignments) Plan {
	plan := Plan{Assignments: Assignments{}, Refusals: map[string]Refusal{}}
	books := ledger{a, a.machine.CPUs.Without(a.reserved), slices.Clone(a.capacity)}
	for _, pod := range pods {
		if kept := books.keep(pod, held[pod.UID]); len(kept) > 0 {
			plan.Assignments[pod.UID] = kept
		}
	}
	for _, pod := range pods {
		kept := plan.Assignments[pod.UID]
		trial := books.clone()
		switch all, refusal := trial.admit(pod, kept); {
		case refusal == nil && len(all) > 0:
			books, plan.Assignments[pod.UID] = trial, all
		// A pod that holds CPUs is not judged until its init containers have returned theirs.
		case refusal != nil && (len(kept) == 0 || !slices.ContainsFunc(pod.Containers, isInit)):
			plan.Refusals[pod.UID] = *refusal
		}
	}
	if plan.Shared = books.free; !a.strict {
		plan.Shared = plan.Shared.Or(a.reserved)
	}
	return plan
}

// CPUsFor says where a container should run: on its own CPUs, or on the part of the shared pool that is near its memory.
func (p Plan) CPUsFor(machine topology.Topology, pod, container string) (set cpus.Set, exclusive bool) {
	held := p.Assignments[pod][container]
	if !held.CPUs.Empty() {
		return held.CPUs, true
	}
	for _, node := range machine.Nodes {
		if held.Memory[node.ID] > 0 {
			set = set.Or(node.CPUs.And(p.Shared))
		}
	}
	if set.Empty() {
		return p.Shared, false
	}
	return set, false
}

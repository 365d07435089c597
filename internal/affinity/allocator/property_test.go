package allocator_test

import (
	"flag"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/allocator"
	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/topology"
)

func TestMain(m *testing.M) {
	// Flags on the command line replace these.
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300")
	m.Run()
}

type world struct {
	*rapid.T
	shape    shape
	machine  topology.Topology
	settings v1alpha1.AffinitySettings
	engine   *allocator.Allocator
	pods     []allocator.Pod
	plan     allocator.Plan
}

func newWorld(t *rapid.T) *world {
	w := &world{T: t, shape: shape{
		Nodes: rapid.SampledFrom([]int{1, 2, 4, 8}).Draw(t, "nodes"), CoresPerNode: rapid.IntRange(3, 8).Draw(t, "cores"), Threads: rapid.IntRange(1, 2).Draw(t, "threads"),
		NodesPerSocket: rapid.IntRange(1, 4).Draw(t, "socket"), GroupSize: rapid.SampledFrom([]int{12, 48, 64}).Draw(t, "group"), MemoryPerNode: 8 * gib,
	}}
	options := []v1alpha1.CPUOption{v1alpha1.FullPCPUsOnly, v1alpha1.StrictCPUReservation, v1alpha1.DistributeAcrossNUMA}
	w.machine, w.settings = w.shape.Topology(), v1alpha1.AffinitySettings{
		CPU: v1alpha1.CPUSettings{
			Policy: v1alpha1.CPUStatic, ReservedCount: rapid.Int32Range(1, 2).Draw(t, "reserved"),
			Options: rapid.SliceOfDistinct(rapid.SampledFrom(options), rapid.ID).Draw(t, "options"),
		},
		Memory: v1alpha1.MemorySettings{Policy: rapid.SampledFrom([]string{"None", "BestEffort"}).Draw(t, "memory")},
		Topology: v1alpha1.TopologySettings{
			Policy: rapid.SampledFrom([]string{"none", "best-effort", "restricted", "single-numa-node"}).Draw(t, "topology"),
			Scope:  rapid.SampledFrom([]string{"container", "pod"}).Draw(t, "scope"),
		},
	}
	var err error
	if w.engine, err = allocator.New(w.machine, w.settings); err != nil {
		t.Fatal(err)
	}
	w.plan = w.engine.Plan(nil, nil)
	return w
}

func (w *world) has(option v1alpha1.CPUOption) bool {
	return slices.Contains(w.settings.CPU.Options, option)
}

func (w *world) demand(holds bool, promise string) {
	if !holds {
		w.Fatalf("broken: %s\n%+v\n%+v", promise, w.pods, w.plan)
	}
}

func (w *world) span(set cpus.Set) (nodes int) {
	for _, node := range w.machine.Nodes {
		if node.CPUs.Meets(set) {
			nodes++
		}
	}
	return nodes
}

// fewestNodes tries every set of NUMA nodes of the empty machine.
func (w *world) fewestNodes(need int, memory int64) int {
	best := len(w.machine.Nodes)
	for chosen := uint(1); chosen < 1<<len(w.machine.Nodes); chosen++ {
		count, width := 0, bits.OnesCount(chosen)
		for i, node := range w.machine.Nodes {
			for _, core := range node.Cores {
				if free := cpus.Of(core...).Without(w.engine.Reserved()).Len(); chosen>>i&1 == 1 && (free == len(core) || !w.has(v1alpha1.FullPCPUsOnly)) {
					count += free
				}
			}
		}
		if count >= need && int64(width)*w.shape.MemoryPerNode >= memory {
			best = min(best, width)
		}
	}
	return best
}

func (w *world) replan() {
	before := w.plan
	w.plan = w.engine.Plan(w.pods, before.Assignments)
	var taken cpus.Set
	memory := map[int]int64{}
	for _, pod := range w.pods {
		held := w.plan.Assignments[pod.UID]
		if _, refused := w.plan.Refusals[pod.UID]; refused {
			w.demand(held == nil && before.Assignments[pod.UID] == nil, "a refused pod holds nothing, and never did")
			continue
		}
		var lasting, all cpus.Set
		for _, c := range pod.Containers {
			own := held[c.Name]
			if earlier, had := before.Assignments[pod.UID][c.Name]; had {
				w.demand(reflect.DeepEqual(earlier, own), "no container is moved")
			} else {
				w.checkNew(c, own)
			}
			w.demand(!own.CPUs.Meets(lasting), "no CPU of a container that still runs")
			if all = all.Or(own.CPUs); c.Role != allocator.Init {
				lasting = lasting.Or(own.CPUs)
			}
			for node, bytes := range own.Memory {
				memory[node] += bytes
				w.demand(memory[node] <= w.shape.MemoryPerNode, "no memory is promised twice")
			}
			set, _ := w.plan.CPUsFor(w.machine, pod.UID, c.Name)
			w.demand(!set.Empty() && (c.CPUs > 0 || set.Within(w.plan.Shared)), "the others run in the shared pool")
		}
		w.demand(w.settings.Topology != v1alpha1.TopologySettings{Policy: "single-numa-node", Scope: "pod"} || w.span(all) <= 1, "a pod on one node")
		w.demand(!all.Meets(taken) && !all.Meets(w.engine.Reserved()), "exclusive sets overlap neither each other nor the reserved CPUs")
		taken = taken.Or(all)
	}
	if w.has(v1alpha1.StrictCPUReservation) {
		taken = taken.Or(w.engine.Reserved())
	}
	w.demand(!w.plan.Shared.Empty() && w.plan.Shared == w.machine.CPUs.Without(taken), "the shared pool is the rest, and not empty")
}

func (w *world) checkNew(c allocator.Container, own allocator.Assignment) {
	w.demand(own.CPUs.Len() == c.CPUs && own.CPUs.Within(w.machine.CPUs), "as many CPUs as asked for")
	var memory, counted int64
	if w.settings.Memory.Policy == v1alpha1.MemoryBestEffort && c.Role != allocator.Init {
		memory = c.Memory
	}
	for _, bytes := range own.Memory {
		counted += bytes
	}
	w.demand(counted == memory, "all memory is counted")
	for _, node := range w.machine.Nodes {
		for _, core := range node.Cores {
			part := cpus.Of(core...).And(own.CPUs).Len()
			w.demand(!w.has(v1alpha1.FullPCPUsOnly) || part == 0 || part == len(core), "whole cores")
		}
	}
	switch w.settings.Topology {
	case v1alpha1.TopologySettings{Policy: "single-numa-node", Scope: "container"}:
		near := own.CPUs
		for id := range own.Memory {
			near = near.Or(w.machine.Nodes[id].CPUs)
		}
		w.demand(w.span(near) <= 1, "CPUs and memory on one node")
	case v1alpha1.TopologySettings{Policy: "restricted", Scope: "container"}:
		w.demand(w.span(own.CPUs) <= 1 || w.span(own.CPUs) <= w.fewestNodes(c.CPUs, memory), "no more nodes than on an empty machine")
	}
}

func TestEveryPromiseHoldsAsPodsComeAndGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		start := w.plan
		for step := range 20 {
			switch action := rapid.IntRange(0, 4).Draw(t, "action"); {
			case action == 0 && len(w.pods) > 0:
				i := rapid.IntRange(0, len(w.pods)-1).Draw(t, "leaves")
				w.pods = slices.Delete(w.pods, i, i+1)
			case action == 1 && len(w.pods) > 0:
				pod := &w.pods[rapid.IntRange(0, len(w.pods)-1).Draw(t, "initialized")]
				pod.Containers = slices.DeleteFunc(pod.Containers, func(c allocator.Container) bool { return c.Role == allocator.Init })
			default:
				pod := allocator.Pod{UID: fmt.Sprint(step)}
				roles := rapid.SliceOfN(rapid.SampledFrom([]allocator.Role{allocator.Init, allocator.Sidecar}), 0, 3).Draw(t, "roles")
				for i, role := range append(roles, allocator.App) {
					pod.Containers = append(pod.Containers, allocator.Container{
						Name: fmt.Sprint(i), Role: role, CPUs: rapid.IntRange(0, 18).Draw(t, "cpus"), Memory: rapid.Int64Range(1, 10).Draw(t, "GiB") * gib,
					})
				}
				w.pods = append(w.pods, pod)
			}
			w.replan()
			if policy := w.settings.Topology.Policy; policy == "none" || policy == "best-effort" {
				for _, refusal := range w.plan.Refusals {
					w.demand(refusal.Reason != v1alpha1.ReasonTopologyAffinity, "no refusal for alignment")
				}
			}
		}
		w.pods = nil
		w.replan()
		w.demand(reflect.DeepEqual(start, w.plan), "releasing everything restores the start")
	})
}

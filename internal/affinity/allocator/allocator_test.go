package allocator_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/allocator"
	"refit.dev/refit/internal/affinity/topology/topologytest"
)

const gib = 1 << 30

type shape = topologytest.Shape

func settingsOf(t testing.TB, fields string) (settings v1alpha1.AffinitySettings) {
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), &settings); err != nil {
		t.Fatal(err)
	}
	return settings
}

// podsOf reads pods parted by |. A container is its role's letter, its CPUs, and perhaps /GiB.
func podsOf(text string) (pods []allocator.Pod) {
	for i, containers := range strings.Split(text, "|") {
		pod := allocator.Pod{UID: fmt.Sprint(i)}
		for j, word := range strings.Fields(containers) {
			c := allocator.Container{Name: fmt.Sprint(j), Role: allocator.Role(strings.IndexByte("ais", word[0]))}
			_, _ = fmt.Sscanf(word[1:], "%d/%d", &c.CPUs, &c.Memory)
			c.Memory *= gib
			pod.Containers = append(pod.Containers, c)
		}
		pods = append(pods, pod)
	}
	return pods
}

func TestPlacements(t *testing.T) {
	of := func(nodes int) shape { return shape{Nodes: nodes, CoresPerNode: 4, Threads: 2, MemoryPerNode: 8 * gib} }
	groups, spanning := shape{Nodes: 2, CoresPerNode: 24, Threads: 2, GroupSize: 48}, shape{Nodes: 1, CoresPerNode: 48, Threads: 2, GroupSize: 48}
	const cpu, memory = "cpu: {policy: static, reservedCount: 1}", ", memory: {policy: BestEffort}"
	option := func(name string) string { return "cpu: {policy: static, reservedCount: 1, options: [" + name + "]}" }
	aligned := func(policy string) string { return cpu + memory + ", topology: {policy: " + policy + "}" }
	for name, c := range map[string]struct {
		machine              shape
		settings, pods, want string
	}{
		"whole cores, then split ones":      {of(1), cpu, "a2|a1|a3|a0", "2-3|1|4-6|0,7"},
		"no CPU policy":                     {of(1), "", "a2", "0-7"},
		"too few CPUs":                      {of(1), cpu, "a4 a4|a7", "InsufficientCPUs|1-7"},
		"a whole node":                      {of(2), cpu, "a8|a2", "8-15|2-3"},
		"a whole node and the rest":         {of(4), cpu, "a10", "2-3,8-15"},
		"within a socket":                   {shape{Nodes: 8, CoresPerNode: 1, Threads: 2, NodesPerSocket: 4}, cpu, "a4|a4", "2-5|8-11"},
		"two groups of 48":                  {groups, cpu, "a48|a46", "64-111|2-47"},
		"one group of a node that has two":  {spanning, cpu, "a40|a10|a45", "2-41|64-73|1,42-47,74-111"},
		"init containers lend":              {of(1), cpu, "i2 i4 a2|a3", "2-3 2-5 2-3|1,6-7"},
		"a sidecar lends to earlier ones":   {of(1), cpu, "i4 s2 i4 a2", "2-5 2-3 4-7 4-5"},
		"full cores only":                   {of(1), option("full-pcpus-only"), "a1|a6|a2", "SMTAlignmentError|2-7|InsufficientCPUs"},
		"strict reservation":                {of(1), option("strict-cpu-reservation"), "a7|a6|a0", "InsufficientCPUs|2-7|1"},
		"distributed":                       {of(2), option("distribute-cpus-across-numa"), "a12", "2-13"},
		"not distributed if it fits a node": {of(2), option("distribute-cpus-across-numa"), "a6", "2-7"},
		"memory alone":                      {of(2), memory[1:], "a2/6|a2/6|a2/6", "0-7|8-15|InsufficientNUMAMemory"},
		"memory does not lead unaligned":    {of(2), aligned("none"), "a2/6|a2/6", "2-3|4-5"},
		"memory leads":                      {of(2), aligned("best-effort"), "a2/6|a2/6|a2/4", "2-3|8-9|4-5"},
		"restricted":                        {of(2), aligned("restricted"), "a4/1|a4/1|a5/1", "2-5|8-11|TopologyAffinityError"},
		"restricted and wide":               {of(4), aligned("restricted"), "a16/1", "8-23"},
		"a single node":                     {of(2), aligned("single-numa-node"), "a9/1|a1/9|a6/1 a6/1", "TopologyAffinityError|TopologyAffinityError|2-7 8-13"},
		"a single node for the pod":         {of(2), aligned("single-numa-node, scope: pod"), "a6/1 a6/1|i8 a4/1 a4/1", "TopologyAffinityError|8-15 8-11 12-15"},
	} {
		machine := c.machine.Topology()
		engine, err := allocator.New(machine, settingsOf(t, c.settings))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		pods := podsOf(c.pods)
		plan := engine.Plan(pods, nil)
		var got []string
		for _, pod := range pods {
			var sets []string
			for _, container := range pod.Containers {
				set, _ := plan.CPUsFor(machine, pod.UID, container.Name)
				sets = append(sets, set.String())
			}
			if refusal, refused := plan.Refusals[pod.UID]; refused {
				sets = []string{refusal.Reason}
			}
			got = append(got, strings.Join(sets, " "))
		}
		if got := strings.Join(got, "|"); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestSettingsThatDoNotFitTheMachineNameTheirField(t *testing.T) {
	machine := shape{Nodes: 1, CoresPerNode: 2, Threads: 2, MemoryPerNode: gib}.Topology()
	for settings, field := range map[string]string{
		"cpu: {policy: static}":                                  "spec.cpu.reserved:",
		"cpu: {policy: static, reserved: '3-4'}":                 "spec.cpu.reserved:",
		"cpu: {policy: static, reserved: '9999'}":                "spec.cpu.reserved:",
		"cpu: {policy: static, reservedCount: 5}":                "spec.cpu.reservedCount:",
		"memory: {policy: BestEffort, reservedPerNUMANode: 1Gi}": "spec.memory.reservedPerNUMANode:",
	} {
		if _, err := allocator.New(machine, settingsOf(t, settings)); !strings.HasPrefix(fmt.Sprint(err), field) {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

// BenchmarkAllocate places one pod on 1,024 CPUs in 16 NUMA nodes, beside pods whose assignments the plan checks again.
func BenchmarkAllocate(b *testing.B) {
	machine := shape{Nodes: 16, CoresPerNode: 32, Threads: 2, NodesPerSocket: 4, MemoryPerNode: 256 * gib}.Topology()
	settings := settingsOf(b, "cpu: {policy: static, reservedCount: 4, options: [full-pcpus-only]}, memory: {policy: BestEffort}, topology: {policy: best-effort}")
	for _, c := range []struct{ name, held, added string }{
		{"empty", "a0", "a16/32"}, {"wide", "a0", "a500/2000"}, {"beside100", strings.Repeat("a6/10|a10/50|", 50), "a80/300"},
	} {
		b.Run(c.name, func(b *testing.B) {
			engine, err := allocator.New(machine, settings)
			if err != nil {
				b.Fatal(err)
			}
			pods := podsOf(c.held + "|" + c.added)
			held := engine.Plan(pods[:len(pods)-1], nil).Assignments
			for b.Loop() {
				if plan := engine.Plan(pods, held); len(plan.Refusals) > 0 {
					b.Fatal(plan.Refusals)
				}
			}
		})
	}
}

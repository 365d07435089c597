package topology_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/topology"
	"refit.dev/refit/internal/affinity/topology/topologytest"
)

type shape = topologytest.Shape

var record = topologytest.Record

// summary gives each NUMA node as id:CPUs/cores, and then the sockets.
func summary(machine topology.Topology) (text string) {
	for _, node := range machine.Nodes {
		text += fmt.Sprintf("%d:%s/%d ", node.ID, node.CPUs, len(node.Cores))
	}
	return text + fmt.Sprint(machine.Sockets)
}

var machines = map[string]struct {
	records []byte
	want    string
}{
	"one node":                 {shape{Nodes: 1, CoresPerNode: 4, Threads: 2}.Records(), "0:0-7/4 [0-7]"},
	"two nodes":                {shape{Nodes: 2, CoresPerNode: 4, Threads: 1}.Records(), "0:0-3/4 1:4-7/4 [0-3 4-7]"},
	"four nodes in two groups": {shape{Nodes: 4, CoresPerNode: 16, Threads: 2, NodesPerSocket: 2}.Records(), "0:0-31/16 1:32-63/16 2:64-95/16 3:96-127/16 [0-63 64-127]"},
	"eight nodes": {
		shape{Nodes: 8, CoresPerNode: 1, Threads: 2, NodesPerSocket: 4}.Records(),
		"0:0-1/1 1:2-3/1 2:4-5/1 3:6-7/1 4:8-9/1 5:10-11/1 6:12-13/1 7:14-15/1 [0-7 8-15]",
	},
	"two groups of 48":         {shape{Nodes: 2, CoresPerNode: 24, Threads: 2, GroupSize: 48}.Records(), "0:0-47/24 1:64-111/24 [0-47 64-111]"},
	"a node that spans groups": {shape{Nodes: 1, CoresPerNode: 48, Threads: 2, GroupSize: 48}.Records(), "0:0-47,64-111/48 [0-47,64-111]"},
	"a group count of 0":       {shape{Nodes: 2, CoresPerNode: 2, Threads: 2, Uncounted: true}.Records(), "0:0-3/2 1:4-7/2 [0-3 4-7]"},
	"a node in two records, and one without CPUs": {slices.Concat(
		record(6, 5, cpus.Of(64)), record(1, 5, cpus.Of(0)), record(1, 2, cpus.Of(9)), record(3, 0, cpus.Of(0, 64)), record(0, 0, cpus.Of(64)), record(0, 0, cpus.Of(0)),
	), "5:0,64/2 [0,64]"},
}

func TestRecordsOfMachines(t *testing.T) {
	fingerprints := map[string]bool{}
	for name, c := range machines {
		machine, err := topology.ParseRecords(c.records)
		if err != nil || summary(machine) != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, summary(machine), err, c.want)
		}
		fingerprints[machine.Fingerprint()] = true
	}
	if len(fingerprints) != len(machines) {
		t.Error("two machines have one fingerprint")
	}
}

func TestBrokenRecordsNameTheFault(t *testing.T) {
	good := machines["one node"].records
	for want, records := range map[string][]byte{
		"no processor core":         nil,
		"claims 48 of 47":           good[:len(good)-1],
		"claims 0":                  make([]byte, 8),
		"cut short":                 {0, 0, 0},
		"no room for its 1 masks":   record(0, 0, cpus.Set{}),
		"two cores have CPUs 1":     slices.Concat(good, record(0, 0, cpus.Of(1))),
		"8 are in none of the sock": slices.Concat(good, record(0, 0, cpus.Of(8))),
	} {
		if _, err := topology.ParseRecords(records); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzParseRecords(f *testing.F) {
	f.Add(machines["a group count of 0"].records)
	f.Add(machines["a node in two records, and one without CPUs"].records)
	f.Fuzz(func(t *testing.T, records []byte) {
		machine, err := topology.ParseRecords(records)
		if err != nil {
			return
		}
		var ids []int
		for _, node := range machine.Nodes {
			ids = append(ids, slices.Concat(node.Cores...)...)
		}
		if len(ids) == 0 || len(ids) != machine.CPUs.Len() || cpus.Of(ids...) != machine.CPUs {
			t.Errorf("the cores have %v, and the machine %s", ids, machine.CPUs)
		}
	})
}

func TestSysfs(t *testing.T) {
	system := fstest.MapFS{}
	for name, text := range map[string]string{"cpu/online": "0-3", "node/node0/cpulist": "0,2", "node/node1/cpulist": "1,3", "node/node1/meminfo": "Node 1 MemTotal:   4 kB"} {
		system[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	for id := range 4 {
		system[fmt.Sprintf("cpu/cpu%d/topology/thread_siblings_list", id)] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d,%d\n", id%2, id%2+2)}
		system[fmt.Sprintf("cpu/cpu%d/topology/core_siblings_list", id)] = &fstest.MapFile{Data: []byte("0-3\n")}
	}
	if machine, err := topology.ReadSysfs(system); err != nil || summary(machine) != "0:0,2/1 1:1,3/1 [0-3]" || machine.Nodes[1].Memory != 4096 {
		t.Errorf("got %s, %v", summary(machine), err)
	}
}

package node

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"refit.dev/refit/internal/affinity/cpus"
	processors "refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/affinity/topology"
	"refit.dev/refit/internal/affinity/topology/topologytest"
)

type oneJob struct {
	set  cpus.Set
	deaf bool
}

func (j *oneJob) Affinity(string) (cpus.Set, error) { return j.set, nil }

func (j *oneJob) SetAffinity(_ string, set cpus.Set) error {
	if !j.deaf {
		j.set = set
	}
	return nil
}

func imagined(nodes, build int, job *oneJob) processors.Machine {
	machine := topologytest.Shape{Nodes: nodes, CoresPerNode: 48, Threads: 1, GroupSize: 48, MemoryPerNode: 1 << 30}.Topology()
	job.set = machine.CPUs
	return processors.Machine{
		Topology: func() (topology.Topology, error) { return machine, nil }, Jobs: job, Build: build,
		NewJob: func(string) (func(), error) { return func() {}, nil },
	}
}

func levelsOf(findings []Finding) string {
	var levels []Level
	for _, finding := range findings {
		levels = append(levels, finding.Level)
	}
	return fmt.Sprint(levels)
}

func TestTheAffinityCheckBelievesOnlyWhatItReadsBack(t *testing.T) {
	for want, machine := range map[string]processors.Machine{
		"[ok ok ok]":      imagined(2, 20348, &oneJob{}),
		"[warning ok ok]": imagined(2, 17763, &oneJob{}),
		"[ok ok failure]": imagined(2, 20348, &oneJob{deaf: true}),
	} {
		if findings := tryPinning(machine); levelsOf(findings) != want {
			t.Errorf("got %+v, want %s", findings, want)
		}
	}
}

func TestAJoinWarnsWhereTheKubeletsPoliciesFallShort(t *testing.T) {
	for _, c := range []struct {
		kubelet, runtime string
		nodes            int
		want             string
	}{{"1.34.0", "2.3.3", 1, "[ok]"}, {"1.34.0", "2.3.2", 1, "[warning]"}, {"1.34.0", "2.3.3", 2, "[warning]"}, {"1.31.0", "2.3.3", 1, "[failure]"}} {
		s := &survey{version: version.MustParse(c.kubelet), runtimeVersion: c.runtime}
		s.Settings.Affinity.CPUPolicy, s.facts.Build = "static", 20348
		if findings := kubeletAffinity(s, imagined(c.nodes, 20348, &oneJob{})); levelsOf(findings) != c.want {
			t.Errorf("%+v: got %+v", c, findings)
		}
	}
}

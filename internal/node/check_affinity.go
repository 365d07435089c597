package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/internal/affinity/cpus"
	processors "refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/affinity/topology"
	"refit.dev/refit/internal/agent/cri"
)

// CheckAffinity makes the calls by which the agent pins containers. It pins only a job object of its own.
func (m *Machine) CheckAffinity(ctx context.Context, o Options, local processors.Machine) (Report, error) {
	if _, err := m.begin(true); err != nil {
		return Report{}, err
	}
	if _, err := o.validate(); err != nil {
		return Report{}, err
	}
	if local.Jobs == nil {
		return Report{}, errors.New("--affinity tries Windows' job objects: run it on a Windows node")
	}
	endpoint := m.layout.RuntimeEndpoint
	if o.Settings.RuntimeEndpoint != "" {
		endpoint = o.Settings.RuntimeEndpoint
	} else if m.journal.Node != nil {
		endpoint = m.journal.Node.Settings.RuntimeEndpoint
	}
	report := Report{Joined: m.joined(), Findings: append(tryPinning(local), tryContainers(ctx, local.Jobs, endpoint))}
	report.Passed = report.Err() == nil
	return report, nil
}

func tryPinning(local processors.Machine) []Finding {
	const layout, memory, job check = "topology", "numa-memory", "job-affinity"
	whole, err := local.Topology()
	usable := whole
	if err == nil {
		usable, err = local.Usable(whole)
	}
	if err != nil {
		return []Finding{layout.fail("%v", err).fix("Select this node with no AffinityPolicy.")}
	}
	findings := []Finding{
		layout.ok("CPUs %s; sockets: %d; NUMA nodes: %d", whole.CPUs, len(whole.Sockets), len(whole.Nodes)),
		memory.ok("Windows tells the free memory of each NUMA node"),
		job.ok("a job object with a container's name was opened, pinned, read back and released"),
	}
	if usable.CPUs != whole.CPUs {
		findings[0] = layout.warn("of CPUs %s, containers can use only %s", whole.CPUs, usable.CPUs).fix("Server 2022 lets them use every processor group.")
	}
	if slices.ContainsFunc(whole.Nodes, func(node topology.Node) bool { return node.Memory == 0 }) {
		findings[1] = memory.warn("Windows does not tell the memory of each NUMA node").fix("Leave memory.policy at None: it would have no effect.")
	}
	if err := tryJob(local, usable.CPUs); err != nil {
		findings[2] = job.fail("%v", err).fix("Run this as an administrator. If it still fails, the agent cannot pin here: use the kubelet's own policies.")
	}
	return findings
}

// tryJob pins to one CPU of each processor group in turn, and then to all.
func tryJob(local processors.Machine, all cpus.Set) error {
	name := "refit-check-" + rand.Text()
	release, err := local.NewJob(name)
	if err != nil {
		return fmt.Errorf("making a job object: %w", err)
	}
	defer release()
	var sets []cpus.Set
	for _, group := range all.Groups() {
		sets = append(sets, cpus.Of(slices.Max(slices.Collect(group.All()))))
	}
	for _, wanted := range append(sets, all) {
		if err := local.Jobs.SetAffinity(name, wanted); err != nil {
			return fmt.Errorf("pinning a job object to CPUs %s: %w", wanted, err)
		}
		if observed, err := local.Jobs.Affinity(name); err != nil {
			return fmt.Errorf("reading a job object back: %w", err)
		} else if observed != wanted {
			return fmt.Errorf("a job object was pinned to CPUs %s, and reads back as %s", wanted, observed)
		}
	}
	return nil
}

func tryContainers(ctx context.Context, jobs processors.Jobs, endpoint string) Finding {
	const c check = "container-job"
	const again = "Start a process-isolated pod on this node, and check again."
	runtime, err := cri.Dial(ctx, endpoint)
	if err != nil {
		return c.warn("not tried, as no runtime answers at %s: %v", endpoint, err).fix(again)
	}
	defer runtime.Close()
	listed, err := runtime.Containers.ListContainers(ctx, &runtimeapi.ListContainersRequest{
		Filter: &runtimeapi.ContainerFilter{State: &runtimeapi.ContainerStateValue{State: runtimeapi.ContainerState_CONTAINER_RUNNING}},
	})
	if err != nil {
		return c.warn("not tried, as the runtime lists no containers: %v", err).fix(again)
	}
	for _, container := range listed.Containers {
		switch observed, err := jobs.Affinity(container.Id); {
		case err == nil:
			return c.ok("the job object of container %s has CPUs %s", container.GetMetadata().GetName(), observed)
		case errors.Is(err, processors.ErrRefused):
			return c.warn("%v", err).fix("Run this as SYSTEM, as the agent does: in a HostProcess pod, or from a scheduled task.")
		case !errors.Is(err, processors.ErrNoJob):
			return c.fail("container %s: %v", container.GetMetadata().GetName(), err).fix("The agent cannot confirm a pin here: use the kubelet's own policies.")
		}
	}
	return c.warn("none of the %d running containers has a job object of the expected name", len(listed.Containers)).fix(again)
}

// kubeletAffinity says whether the kubelet's own policies, if the join sets any, will work.
func kubeletAffinity(s *survey, local processors.Machine) []Finding {
	const c check = "kubelet-affinity"
	if !s.Settings.Affinity.Given() {
		return nil
	}
	if s.version != nil && s.version.Minor() < 32 {
		return []Finding{c.fail("kubelet %s has no CPU or memory manager on Windows", s.version).fix("Leave out their flags, and use an AffinityPolicy.")}
	}
	var findings []Finding
	if pins, _ := processors.RuntimePins(containerd, s.runtimeVersion, s.facts.Build); !pins {
		findings = append(findings, c.warn("the kubelet's CPUs take effect only with containerd 2.3.3 or later, on Server 2022 or later").
			fix("Upgrade, or select the node with an AffinityPolicy, so that the agent enforces them."))
	}
	if machine, err := local.Topology(); err == nil && len(machine.Nodes) > 1 {
		findings = append(findings, c.warn("this machine has %d NUMA nodes, and a Windows kubelet can put CPUs in the wrong one", len(machine.Nodes)).
			fix("For NUMA alignment, leave out the kubelet's policies and use an AffinityPolicy."))
	}
	if findings == nil {
		return []Finding{c.ok("the runtime applies the kubelet's CPUs")}
	}
	return findings
}

package affinity

import (
	"context"
	"errors"
	"fmt"

	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/system"
)

// errUnconfirmed means that the runtime took a pin which nothing can read back.
var errUnconfirmed = errors.New("the runtime accepted the CPUs, but the job object cannot be opened to read them back")

// pinner is a system's way to a container's CPUs.
type pinner interface {
	read(ctx context.Context, container string) (cpus.Set, error)
	// write may note in the pin how it went about it.
	write(ctx context.Context, container string, set cpus.Set, made *pin) error
}

// cpusets is Linux's way. The runtime stores a cpuset only once the cgroup has taken it.
type cpusets struct {
	runtime runtimeapi.RuntimeServiceClient
	all     cpus.Set
}

func (c cpusets) read(ctx context.Context, container string) (cpus.Set, error) {
	answer, err := c.runtime.ContainerStatus(ctx, &runtimeapi.ContainerStatusRequest{ContainerId: container})
	if err != nil {
		return cpus.Set{}, err
	}
	resources := answer.GetStatus().GetResources().GetLinux()
	if resources == nil {
		return cpus.Set{}, errors.New("the runtime does not report the container's resources")
	}
	if resources.CpusetCpus == "" {
		return c.all, nil
	}
	return cpus.Parse(resources.CpusetCpus)
}

func (c cpusets) write(ctx context.Context, container string, set cpus.Set, _ *pin) error {
	_, err := c.runtime.UpdateContainerResources(ctx, &runtimeapi.UpdateContainerResourcesRequest{
		ContainerId: container, Linux: &runtimeapi.LinuxContainerResources{CpusetCpus: set.String()},
	})
	return err
}

// jobObjects is Windows' way.
type jobObjects struct {
	jobs    system.Jobs
	runtime runtimeapi.RuntimeServiceClient
	// fallback says that the runtime can pin a running container.
	fallback bool
}

func (j jobObjects) read(_ context.Context, container string) (cpus.Set, error) {
	return j.jobs.Affinity(container)
}

// write never goes back to the job once it has used the runtime, which sends its stored mask again with every later update.
func (j jobObjects) write(ctx context.Context, container string, set cpus.Set, made *pin) error {
	if made.Sent.Empty() {
		if err := j.jobs.SetAffinity(container, set); !errors.Is(err, system.ErrRefused) {
			return err
		} else if !j.fallback {
			return fmt.Errorf("%w, and the runtime can pin only from containerd 2.3.3 on Server 2022", err)
		}
	}
	resources := &runtimeapi.WindowsContainerResources{}
	for group, mask := range set {
		if mask != 0 {
			resources.AffinityCpus = append(resources.AffinityCpus, &runtimeapi.WindowsCpuGroupAffinity{CpuMask: mask, CpuGroup: uint32(group)})
		}
	}
	_, err := j.runtime.UpdateContainerResources(ctx, &runtimeapi.UpdateContainerResourcesRequest{ContainerId: container, Windows: resources})
	if err == nil {
		made.Sent = set
	}
	return err
}

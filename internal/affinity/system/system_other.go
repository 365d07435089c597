//go:build !windows

package system

import (
	"os"

	"refit.dev/refit/internal/affinity/topology"
)

// Local returns this machine.
func Local() Machine {
	return Machine{Topology: func() (topology.Topology, error) { return topology.ReadSysfs(os.DirFS("/sys/devices/system")) }}
}

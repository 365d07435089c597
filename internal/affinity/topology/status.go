package topology

import (
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
)

// Status returns the part of a NodeTopology's status that describes the machine.
func (t Topology) Status() (status v1alpha1.NodeTopologyStatus) {
	status.CPUs = t.CPUs.String()
	for _, socket := range t.Sockets {
		status.Sockets = append(status.Sockets, socket.String())
	}
	for _, node := range t.Nodes {
		described := v1alpha1.NUMANode{ID: int32(node.ID), CPUs: node.CPUs.String(), MemoryBytes: node.Memory}
		for _, core := range node.Cores {
			described.Cores = append(described.Cores, cpus.Of(core...).String())
		}
		status.NUMANodes = append(status.NUMANodes, described)
	}
	return status
}

// Package system makes the operating system's calls for affinity.
package system

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/version"

	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/topology"
)

// GroupsSinceBuild is Server 2022. Before it, a container can use only processor group 0.
const GroupsSinceBuild = 20348

// Errors of opening a container's job object.
var (
	ErrNoJob   = errors.New("the container has no job object")
	ErrRefused = errors.New("the container's job object may be opened only by SYSTEM")
)

// Jobs reads and sets the CPUs of containers' job objects, by the runtime's container ID.
type Jobs interface {
	Affinity(container string) (cpus.Set, error)
	SetAffinity(container string, set cpus.Set) error
}

// Machine is what differs between systems.
type Machine struct {
	Topology func() (topology.Topology, error)
	// Jobs is nil, and Build 0, except on Windows.
	Jobs  Jobs
	Build int
	// NewJob makes an empty job object with a container's name, which lasts until it is released.
	NewJob func(container string) (release func(), err error)
}

// Usable returns the part of the machine that containers can be pinned to.
func (m Machine) Usable(whole topology.Topology) (topology.Topology, error) {
	if m.Jobs == nil || m.Build >= GroupsSinceBuild {
		return whole, nil
	}
	return whole.Only(cpus.Set{0: whole.CPUs[0]})
}

// RuntimePins says whether a Windows runtime is known to pin process-isolated containers, or known to drop the request.
func RuntimePins(name, releaseText string, build int) (pins, drops bool) {
	release, err := version.ParseGeneric(releaseText)
	if err != nil || name != "containerd" {
		return false, false
	}
	// Server 2019 cannot update a running container, so the kubelet's shared pool never shrinks there.
	pins = release.AtLeast(version.MustParseGeneric("2.3.3")) && build >= GroupsSinceBuild
	return pins, !pins
}

// Package host is all that joining a node needs of its operating system, apart from files and sockets.
package host

import (
	"context"
	"net/netip"
)

// Private is the access list, in SDDL, that admits only SYSTEM and Administrators and inherits nothing.
const Private = "D:PAI(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"

// Host is a machine. Stopping or removing what is absent succeeds.
type Host interface {
	Layout() Layout
	Facts() (Facts, error)
	// Lock fails while another command changes the machine. The lock ends with the process at the latest.
	Lock() (unlock func(), err error)
	// Output runs a program to its end.
	Output(ctx context.Context, program string, args ...string) (string, error)

	Feature(ctx context.Context, name string) (FeatureState, error)
	SetFeature(ctx context.Context, name string, enabled bool) (rebootDue bool, err error)

	Service(name string) (ServiceState, error)
	// PutService creates or updates a service that starts with the machine and again after a failure.
	PutService(service Service) error
	StartService(name string) error
	// StopService returns once the process has ended.
	StopService(ctx context.Context, name string) error
	DeleteService(name string) error

	HasFirewallRule(ctx context.Context, name string) (bool, error)
	AddFirewallRule(ctx context.Context, name string, tcpPort int) error
	RemoveFirewallRule(ctx context.Context, name string) error

	// Access and SetAccess read and write a folder's access list, in SDDL.
	Access(folder string) (string, error)
	SetAccess(folder, sddl string) error

	// HasNetwork and RemoveNetwork concern the networks that a CNI makes in the Host Networking Service.
	HasNetwork(name string) (bool, error)
	RemoveNetwork(name string) error
}

// Facts describe a machine at one moment.
type Facts struct {
	Hostname string
	// Product is for people. Server and Build decide.
	Product       string
	Server        bool
	Build         int
	Elevated      bool
	RebootPending bool
	// FreeBytes is the room on the system drive.
	FreeBytes uint64
	Addresses []netip.Addr
}

// FeatureState is the state of an optional part of Windows.
type FeatureState int

// A pending feature is enabled or disabled by the next reboot.
const (
	Disabled FeatureState = iota
	Pending
	Enabled
)

// ServiceState is the state of a service.
type ServiceState string

// A service that is starting or stopping counts as running.
const (
	Absent  ServiceState = "absent"
	Stopped ServiceState = "stopped"
	Running ServiceState = "running"
)

// Service is a program that the system keeps running.
type Service struct {
	Name, Description string
	Command           []string
	DependsOn         []string
}

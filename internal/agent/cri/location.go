package cri

import (
	"fmt"
	"regexp"
	"strings"
)

// Location says where runtimes listen. Each system reads its own fields, so
// that one set of flags serves both.
type Location struct {
	// Directory holds the sockets on Linux. SocketFile, if set, is the only one tried.
	Directory, SocketFile string
	// HostDirectory is the host's name for Directory.
	HostDirectory  string
	WindowsAddress Pipe
}

// DefaultLocation is where the chart mounts the host's sockets, and containerd's pipe.
func DefaultLocation() Location {
	return Location{Directory: "/hostvarrun", HostDirectory: "/var/run", WindowsAddress: "npipe://./pipe/containerd-containerd"}
}

// Pipe is the address of a named pipe on this machine, as a flag's value.
type Pipe string

var localPipe = regexp.MustCompile(`^npipe://(?://)?\./pipe/([^?#%\s]+)$`)

// Set refuses all else: a runtime behind a port or on another host has no authentication.
func (p *Pipe) Set(address string) error {
	match := localPipe.FindStringSubmatch(strings.ReplaceAll(address, `\`, "/"))
	if match == nil || strings.Contains(match[1], "..") {
		return fmt.Errorf("%q is not a named pipe of this machine: only npipe is accepted, as in npipe://./pipe/containerd-containerd", address)
	}
	*p = Pipe("npipe://./pipe/" + match[1])
	return nil
}

// String returns the address.
func (p Pipe) String() string { return string(p) }

// Type names the flag's value in usage text.
func (Pipe) Type() string { return "npipe" }

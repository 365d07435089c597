package cri

import (
	"refit.dev/refit/internal/pipe"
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

// Set refuses any other address.
func (p *Pipe) Set(address string) error {
	parsed, err := pipe.Parse(address)
	if err == nil {
		*p = Pipe(parsed)
	}
	return err
}

// String returns the address.
func (p Pipe) String() string { return string(p) }

// Type names the flag's value in usage text.
func (Pipe) Type() string { return "npipe" }

package host

import "path/filepath"

// Layout says where a node's files are. Those of Kubernetes are where kubeadm has them.
type Layout struct {
	// OS and Arch are as in Go.
	OS, Arch string
	// Root is the system drive, such as C:\, whichever drive a command was started from.
	Root string
	// Programs holds those of Kubernetes.
	Programs                        string
	ProgramFiles, ProgramData, Temp string
	RuntimeEndpoint                 string
}

// Windows is false only where tests join a Linux kubelet.
func (l Layout) Windows() bool { return l.OS == "windows" }

// Path puts a path such as /etc/kubernetes on the system drive.
func (l Layout) Path(path string) string { return filepath.Join(l.Root, filepath.FromSlash(path)) }

// Executable returns the file name of a program.
func (l Layout) Executable(name string) string {
	if l.Windows() {
		return name + ".exe"
	}
	return name
}

// Program returns the path of one of Kubernetes' programs.
func (l Layout) Program(name string) string { return filepath.Join(l.Programs, l.Executable(name)) }

// Journal lies where only administrators can write: reset deletes what it names.
func (l Layout) Journal() string { return filepath.Join(l.ProgramFiles, "refit", "node-journal.json") }

// Staging holds downloads until they are verified and installed.
func (l Layout) Staging() string { return filepath.Join(l.Temp, "refit-node-staging") }

// Containerd returns a path among containerd's programs.
func (l Layout) Containerd(name string) string {
	return filepath.Join(l.ProgramFiles, "containerd", name)
}

// ContainerdData returns a path among containerd's images, state and log.
func (l Layout) ContainerdData(name string) string {
	return filepath.Join(l.ProgramData, "containerd", name)
}

// Command linuxnode is `refit node` for a lab's spare Linux worker, so that its code meets a real kubelet.
// Services are plain processes. There are no features, firewall, access lists or HNS.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"refit.dev/refit/internal/cli/nodecmd"
	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/host"
)

func main() {
	if os.Getenv("REFIT_LAB") == "" {
		fmt.Fprintln(os.Stderr, "linuxnode runs only on a lab's spare worker")
		os.Exit(2)
	}
	cmd := nodecmd.Command(func() (host.Host, error) { return linux{}, nil })
	cmd.SilenceUsage = true
	if err := cmd.Execute(); err != nil {
		os.Exit(nodecmd.ExitCode(err))
	}
}

type linux struct{}

func (linux) Layout() host.Layout {
	return host.Layout{
		OS: "linux", Arch: runtime.GOARCH, Root: "/", Programs: "/run/k", ProgramFiles: "/run", ProgramData: "/run", Temp: "/var/log",
		RuntimeEndpoint: "unix:///run/containerd/containerd.sock",
	}
}

func (linux) Facts() (host.Facts, error) {
	name, err := os.Hostname()
	var disk syscall.Statfs_t
	err = errors.Join(err, syscall.Statfs("/var/lib/kubelet", &disk))
	address := netip.MustParseAddr("198.18.0.1" + strings.TrimPrefix(name, "node"))
	return host.Facts{Hostname: name, Elevated: os.Geteuid() == 0, FreeBytes: disk.Bavail * uint64(disk.Bsize), Addresses: []netip.Addr{address}}, err
}

func (linux) Output(ctx context.Context, program string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	return string(output), err
}

func unit(name string) string { return "/run/" + name + ".service" }

// leader returns the service's process, or 0.
func leader(name string) int {
	text, _ := os.ReadFile(unit(name) + ".pid")
	pid, _ := strconv.Atoi(string(text))
	if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err != nil || strings.Contains(string(stat), ") Z ") {
		return 0
	}
	return pid
}

func (linux) Service(name string) (host.ServiceState, error) {
	switch {
	case !files.Exists(unit(name)):
		return host.Absent, nil
	case leader(name) == 0:
		return host.Stopped, nil
	}
	return host.Running, nil
}

func (linux) PutService(service host.Service) error {
	text, err := json.Marshal(service.Command)
	return errors.Join(err, os.WriteFile(unit(service.Name), text, 0o644))
}

func (linux) StartService(name string) error {
	var command []string
	text, err := os.ReadFile(unit(name))
	if err := errors.Join(err, json.Unmarshal(text, &command)); err != nil {
		return err
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	return os.WriteFile(unit(name)+".pid", []byte(strconv.Itoa(cmd.Process.Pid)), 0o644)
}

func (linux) StopService(ctx context.Context, name string) error {
	if pid := leader(name); pid != 0 {
		if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
			return err
		}
	}
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return leader(name) == 0, nil })
}

// DeleteService also unmounts the pods' volumes, which on Windows are plain folders and links.
func (linux) DeleteService(name string) error {
	mounts, err := os.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(mounts)) {
		if path := strings.Fields(line)[1]; strings.HasPrefix(path, "/var/lib/kubelet/") {
			_ = syscall.Unmount(path, syscall.MNT_DETACH) // Propagation lists a mount twice.
		}
	}
	return errors.Join(err, files.Remove(unit(name)), files.Remove(unit(name)+".pid"))
}

func (linux) Lock() (func(), error)                                      { return func() {}, nil }
func (linux) Feature(context.Context, string) (host.FeatureState, error) { return host.Enabled, nil }
func (linux) SetFeature(context.Context, string, bool) (bool, error) {
	return false, errors.ErrUnsupported
}
func (linux) HasFirewallRule(context.Context, string) (bool, error) { return true, nil }
func (linux) AddFirewallRule(context.Context, string, int) error    { return errors.ErrUnsupported }
func (linux) RemoveFirewallRule(context.Context, string) error      { return errors.ErrUnsupported }
func (linux) Access(string) (string, error)                         { return "", nil }
func (linux) SetAccess(string, string) error                        { return nil }
func (linux) HasNetwork(string) (bool, error)                       { return false, errors.ErrUnsupported }
func (linux) RemoveNetwork(string) error                            { return errors.ErrUnsupported }

//go:build unix && !linux

package process

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

// tieToParent leaves a shell reading from a pipe that only the parent holds.
// The read returns when the parent is gone, and the shell kills the child.
func tieToParent(child *os.Process) (release func(), err error) {
	watchdog := exec.Command("/bin/sh", "-c", `read -r _; kill -KILL "$1"`, "watchdog", strconv.Itoa(child.Pid))
	watchdog.SysProcAttr = attributes()
	if _, err := watchdog.StdinPipe(); err != nil {
		return nil, fmt.Errorf("connecting a watchdog: %w", err)
	}
	if err := watchdog.Start(); err != nil {
		return nil, fmt.Errorf("starting a watchdog: %w", err)
	}
	return func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}, nil
}

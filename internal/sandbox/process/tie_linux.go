package process

import (
	"os"
	"syscall"
)

func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// tieToParent has nothing to add to Pdeathsig.
func tieToParent(*os.Process) (release func(), err error) {
	return func() {}, nil
}

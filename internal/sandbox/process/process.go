// Package process runs child programs that cannot outlive their parent,
// however the parent ends.
package process

import (
	"errors"
	"os/exec"
	"runtime"
)

// Process is a started program.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start runs cmd in a process group of its own, so that Ctrl-C reaches only
// the parent, which can then stop things in order.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends, so no
		// other goroutine may get hold of this one while the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)

		cmd.SysProcAttr = attributes()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		release, err := tieToParent(cmd.Process)
		if err != nil {
			started <- errors.Join(err, cmd.Process.Kill(), cmd.Wait())
			return
		}
		defer release()
		started <- nil
		p.err = cmd.Wait()
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns how the program ended.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill ends the program at once and waits until it is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // Fails only if it has ended already.
	<-p.done
}

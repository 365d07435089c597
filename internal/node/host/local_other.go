//go:build !windows

package host

import "errors"

// Local returns this machine.
func Local() (Host, error) {
	return nil, errors.New("refit node works on a Windows node: run refit.exe there, and join Linux nodes with kubeadm")
}

// Package pipe reads the address of a Windows node's runtime.
package pipe

import (
	"fmt"
	"regexp"
	"strings"
)

var local = regexp.MustCompile(`^npipe://(?://)?\./pipe/([^?#%\s]+)$`)

// Parse gives the usual spelling of a named pipe on this machine. It refuses all
// else: a runtime behind a port or on another host has no authentication.
func Parse(address string) (string, error) {
	match := local.FindStringSubmatch(strings.ReplaceAll(address, `\`, "/"))
	if match == nil || strings.Contains(match[1], "..") {
		return "", fmt.Errorf("%q is not a named pipe of this machine: only npipe is accepted, as in npipe://./pipe/containerd-containerd", address)
	}
	return "npipe://./pipe/" + match[1], nil
}

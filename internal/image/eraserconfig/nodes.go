package eraserconfig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/internal/pipe"
)

const defaultWindowsAddress = "npipe://./pipe/containerd-containerd"

var defaultAddresses = map[string]string{
	"containerd": "unix:///run/containerd/containerd.sock", "crio": "unix:///run/crio/crio.sock", "dockershim": "unix:///run/dockershim.sock",
}

// Runtime is the cluster's container runtime. Where the file gives no address,
// an agent uses the runtime that it has found.
type Runtime struct {
	Name           string  `json:"name"`
	Address        string  `json:"address"`
	WindowsAddress *string `json:"windowsAddress"`
}

// Socket is the path that a scanner on Linux is given.
func (r Runtime) Socket() string {
	return strings.TrimPrefix(cmp.Or(r.Address, defaultAddresses[r.Name]), "unix://")
}

// Pipe is the address that a scanner on Windows is given, if any.
func (r Runtime) Pipe() string { return *cmp.Or(r.WindowsAddress, new(defaultWindowsAddress)) }

func readRuntime(text json.RawMessage, isObject bool, bad *faults) Runtime {
	var r Runtime
	switch {
	case len(text) == 0:
	case isObject && json.Unmarshal(text, &r) != nil:
		bad.add("manager.runtime", "in this apiVersion, give the keys name, address and windowsAddress")
	case !isObject && json.Unmarshal(text, &r.Name) != nil:
		bad.add("manager.runtime", "in this apiVersion, give only the runtime's name")
	}
	if _, known := defaultAddresses[r.Name]; !known && (r.Name != "" || r.Address != "") {
		bad.add("manager.runtime.name", "%q is unknown; give containerd, crio or dockershim", r.Name)
	}
	if socket, isSocket := strings.CutPrefix(r.Address, "unix://"); r.Address != "" && (!isSocket || !path.IsAbs(socket)) {
		bad.add("manager.runtime.address", "%q is no socket; only unix is dialled, as in %s", r.Address, defaultAddresses["containerd"])
	}
	if _, err := pipe.Parse(r.Pipe()); err != nil && r.Pipe() != "" {
		bad.add("manager.runtime.windowsAddress", "%v", err)
	}
	r.Address, r.Name = cmp.Or(r.Address, defaultAddresses[r.Name]), cmp.Or(r.Name, "containerd")
	return r
}

// NodeFilter picks the nodes on which images may be removed.
type NodeFilter struct {
	include   bool
	selectors []labels.Selector
}

// Skips says why a node with these labels is left out. It is empty if the node takes part.
func (f NodeFilter) Skips(node labels.Set) string {
	for _, selector := range f.selectors {
		switch {
		case !selector.Matches(node):
		case f.include:
			return ""
		default:
			return fmt.Sprintf("the node filter excludes nodes that match %q", selector)
		}
	}
	if f.include {
		return "the node matches none of the selectors that the node filter includes"
	}
	return ""
}

func readFilter(kind string, selectors []string, bad *faults) NodeFilter {
	if kind != "include" && kind != "exclude" {
		bad.add("manager.nodeFilter.type", "%q is unknown; give exclude or include", kind)
	}
	filter := NodeFilter{include: kind == "include"}
	for i, text := range append(selectors, eraserv1.FilterLabel) {
		if selector, err := labels.Parse(text); err != nil {
			bad.add(fmt.Sprintf("manager.nodeFilter.selectors[%d]", i), "%v", err)
		} else {
			filter.selectors = append(filter.selectors, selector)
		}
	}
	return filter
}

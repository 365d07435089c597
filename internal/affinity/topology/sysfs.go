package topology

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"refit.dev/refit/internal/affinity/cpus"
)

// ReadSysfs reads Linux's /sys/devices/system.
func ReadSysfs(system fs.FS) (Topology, error) {
	var faults []error
	list := func(name string) cpus.Set {
		text, unread := fs.ReadFile(system, name)
		set, err := cpus.Parse(string(text))
		faults = append(faults, unread, err)
		return set
	}
	online := list("cpu/online")
	distinct := func(file string) (sets []cpus.Set) {
		for id := range online.All() {
			if set := list(fmt.Sprintf("cpu/cpu%d/topology/%s", id, file)).And(online); !slices.Contains(sets, set) {
				sets = append(sets, set)
			}
		}
		return sets
	}
	cores, sockets := distinct("thread_siblings_list"), distinct("core_siblings_list")

	folders, err := fs.Glob(system, "node/node[0-9]*")
	faults = append(faults, err)
	var nodes []Node
	for _, folder := range folders {
		node := Node{CPUs: list(folder + "/cpulist")}
		_, err := fmt.Sscanf(path.Base(folder), "node%d", &node.ID)
		faults = append(faults, err)
		// Memory stays unknown if it cannot be read.
		text, _ := fs.ReadFile(system, folder+"/meminfo")
		_, total, _ := strings.Cut(string(text), "MemTotal:")
		_, _ = fmt.Sscan(total, &node.Memory)
		node.Memory *= 1024
		nodes = append(nodes, node)
	}
	if len(nodes) == 0 { // a kernel without NUMA
		nodes = []Node{{CPUs: online}}
	}
	if err := errors.Join(faults...); err != nil {
		return Topology{}, err
	}
	return New(cores, sockets, nodes)
}

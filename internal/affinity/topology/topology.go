// Package topology describes a machine's processors. It makes no system calls.
package topology

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"refit.dev/refit/internal/affinity/cpus"
)

// Topology has every CPU in exactly one core, one socket and one NUMA node.
type Topology struct {
	CPUs    cpus.Set
	Sockets []cpus.Set
	// Nodes are in order of their IDs, which may have gaps.
	Nodes []Node
}

// Node is a NUMA node with at least one CPU.
type Node struct {
	ID    int
	CPUs  cpus.Set
	Cores []Core
	// Memory is in bytes, and 0 if unknown.
	Memory int64
}

// Core lists the CPUs of a physical core, in order.
type Core []int

// New checks that the parts fit together. Of the nodes it reads ID, CPUs and Memory.
func New(cores, sockets []cpus.Set, nodes []Node) (Topology, error) {
	var t Topology
	var err error
	if t.CPUs, err = disjoint("cores", cores); err != nil {
		return Topology{}, err
	}
	if t.CPUs.Empty() {
		return Topology{}, errors.New("there is no processor core")
	}
	// Sockets and nodes may also list processors that are not active.
	for _, socket := range sockets {
		if socket = socket.And(t.CPUs); !socket.Empty() {
			t.Sockets = append(t.Sockets, socket)
		}
	}
	var nodeSets []cpus.Set
	for _, node := range nodes {
		if node.CPUs, node.Cores = node.CPUs.And(t.CPUs), nil; !node.CPUs.Empty() {
			t.Nodes, nodeSets = append(t.Nodes, node), append(nodeSets, node.CPUs)
		}
	}
	if err := cmp.Or(t.coveredBy("sockets", t.Sockets), t.coveredBy("NUMA nodes", nodeSets)); err != nil {
		return Topology{}, err
	}
	slices.SortFunc(t.Nodes, func(a, b Node) int { return a.ID - b.ID })
	for _, core := range cores {
		if core.Empty() {
			continue
		}
		home := slices.IndexFunc(t.Nodes, func(node Node) bool { return core.Within(node.CPUs) })
		if home < 0 {
			return Topology{}, fmt.Errorf("the core with CPUs %s lies in several NUMA nodes", core)
		}
		t.Nodes[home].Cores = append(t.Nodes[home].Cores, slices.Collect(core.All()))
	}
	for _, node := range t.Nodes {
		slices.SortFunc(node.Cores, slices.Compare)
	}
	return t, nil
}

func disjoint(what string, sets []cpus.Set) (all cpus.Set, err error) {
	for _, set := range sets {
		if all.Meets(set) {
			return all, fmt.Errorf("two %s have CPUs %s", what, all.And(set))
		}
		all = all.Or(set)
	}
	return all, nil
}

func (t Topology) coveredBy(what string, sets []cpus.Set) error {
	all, err := disjoint(what, sets)
	if err == nil && all != t.CPUs {
		err = fmt.Errorf("CPUs %s are in none of the %s", t.CPUs.Without(all), what)
	}
	return err
}

// Only returns the machine as if it had no other CPUs.
func (t Topology) Only(kept cpus.Set) (Topology, error) {
	var cores []cpus.Set
	for _, node := range t.Nodes {
		for _, core := range node.Cores {
			cores = append(cores, cpus.Of(core...).And(kept))
		}
	}
	return New(cores, t.Sockets, t.Nodes)
}

// Fingerprint changes with the arrangement of the CPUs, and not with memory. It is stored on nodes.
func (t Topology) Fingerprint() string {
	hash := sha256.New()
	fmt.Fprint(hash, t.Sockets)
	for _, node := range t.Nodes {
		fmt.Fprint(hash, node.ID, node.Cores)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

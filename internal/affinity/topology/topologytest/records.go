// Package topologytest builds Windows' processor records for machines that a test imagines.
package topologytest

import (
	"encoding/binary"

	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/topology"
)

// Shape is a regular machine. Its CPUs fill one processor group after another.
type Shape struct {
	Nodes, CoresPerNode, Threads int
	// NodesPerSocket is 1 and GroupSize 64 if left out.
	NodesPerSocket, GroupSize int
	// Uncounted leaves the nodes' group count 0, as Server 2019 does.
	Uncounted     bool
	MemoryPerNode int64
}

// Record builds one record. The number is a NUMA node's.
func Record(kind, number uint32, set cpus.Set) []byte {
	record := make([]byte, 32)
	for group, mask := range set {
		if mask != 0 {
			record = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(record, mask), uint64(group))
			record[30]++
		}
	}
	binary.LittleEndian.PutUint32(record, kind)
	binary.LittleEndian.PutUint32(record[4:], uint32(len(record)))
	binary.LittleEndian.PutUint32(record[8:], number)
	return record
}

// Records include caches, which a reader must skip.
func (s Shape) Records() (records []byte) {
	groupSize, next := s.GroupSize, 0
	if groupSize == 0 {
		groupSize = cpus.GroupSize
	}
	var socket cpus.Set
	for number := range s.Nodes {
		var node cpus.Set
		for range s.CoresPerNode {
			var core cpus.Set
			for range s.Threads {
				core.Add(next/groupSize*cpus.GroupSize + next%groupSize)
				next++
			}
			records = append(append(records, Record(0, 0, core)...), Record(2, 0, core)...)
			node = node.Or(core)
		}
		record := Record(1, uint32(number), node)
		if s.Uncounted {
			record[30] = 0
		}
		records, socket = append(records, record...), socket.Or(node)
		if (number+1)%max(1, s.NodesPerSocket) == 0 || number+1 == s.Nodes {
			records, socket = append(records, Record(3, 0, socket)...), cpus.Set{}
		}
	}
	return records
}

// Topology parses the records, and panics if the shape is impossible.
func (s Shape) Topology() topology.Topology {
	t, err := topology.ParseRecords(s.Records())
	if err != nil {
		panic(err)
	}
	for i := range t.Nodes {
		t.Nodes[i].Memory = s.MemoryPerNode
	}
	return t
}

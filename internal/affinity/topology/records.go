package topology

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"refit.dev/refit/internal/affinity/cpus"
)

// The layout of SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX on 64-bit Windows.
const (
	kindCore, kindNode, kindSocket, kindNodeEx = 0, 1, 3, 6

	headerSize                          = 8
	nodeNumberAt, groupCountAt, masksAt = 8, 30, 32
	maskSize, groupInMaskAt             = 16, 8
	// maxNodeNumber is what Windows' other NUMA calls can take.
	maxNodeNumber = 1<<16 - 1
)

// ParseRecords reads what GetLogicalProcessorInformationEx returns for all relationships.
func ParseRecords(records []byte) (Topology, error) {
	var cores, sockets []cpus.Set
	var nodes []Node
	for at := 0; at < len(records); {
		rest := records[at:]
		if len(rest) < headerSize {
			return Topology{}, fmt.Errorf("the processor record at byte %d is cut short", at)
		}
		kind, size := binary.LittleEndian.Uint32(rest), int(binary.LittleEndian.Uint32(rest[4:]))
		if size < headerSize || size > len(rest) {
			return Topology{}, fmt.Errorf("the processor record at byte %d claims %d of %d bytes", at, size, len(rest))
		}
		if kind == kindCore || kind == kindSocket || kind == kindNode || kind == kindNodeEx {
			set, err := masks(rest[:size])
			if err != nil {
				return Topology{}, fmt.Errorf("the processor record at byte %d: %w", at, err)
			}
			switch number := int(binary.LittleEndian.Uint32(rest[nodeNumberAt:])); {
			case kind == kindCore:
				cores = append(cores, set)
			case kind == kindSocket:
				sockets = append(sockets, set)
			case number > maxNodeNumber:
				return Topology{}, fmt.Errorf("the processor record at byte %d names NUMA node %d", at, number)
			default:
				nodes = addToNode(nodes, number, set)
			}
		}
		at += size
	}
	return New(cores, sockets, nodes)
}

// addToNode merges, since a node that spans groups can come in several records.
func addToNode(nodes []Node, id int, set cpus.Set) []Node {
	if i := slices.IndexFunc(nodes, func(node Node) bool { return node.ID == id }); i >= 0 {
		nodes[i].CPUs = nodes[i].CPUs.Or(set)
		return nodes
	}
	return append(nodes, Node{ID: id, CPUs: set})
}

func masks(record []byte) (set cpus.Set, err error) {
	if len(record) < masksAt {
		return set, errors.New("it is cut short")
	}
	// Before Server 2022 a node has one mask, and the count's place is reserved.
	count := max(1, int(binary.LittleEndian.Uint16(record[groupCountAt:])))
	if len(record) < masksAt+count*maskSize {
		return set, fmt.Errorf("it has no room for its %d masks", count)
	}
	for mask := range slices.Chunk(record[masksAt:masksAt+count*maskSize], maskSize) {
		group := binary.LittleEndian.Uint16(mask[groupInMaskAt:])
		if group >= cpus.MaxGroups {
			return set, fmt.Errorf("it names processor group %d, and Refit knows %d groups at most", group, cpus.MaxGroups)
		}
		set[group] |= binary.LittleEndian.Uint64(mask)
	}
	return set, nil
}

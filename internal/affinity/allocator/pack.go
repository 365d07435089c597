package allocator

import (
	"cmp"
	"slices"

	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/topology"
)

// usable drops, under full-pcpus-only, the CPUs whose core is not on offer as a whole.
func (a *Allocator) usable(offered cpus.Set) (whole cpus.Set) {
	if !a.wholeCores {
		return offered
	}
	for id := range offered.All() {
		if core := a.coreOf[id]; countIn(core, &offered) == len(core) {
			whole.Add(id)
		}
	}
	return whole
}

func countIn(core topology.Core, set *cpus.Set) (count int) {
	for _, id := range core {
		if set.Has(id) {
			count++
		}
	}
	return count
}

// share is one NUMA node's part in a request.
type share struct {
	cores         []topology.Core
	offered, owed int
}

// take returns up to count CPUs: whole NUMA nodes, then whole cores, then single threads.
func (a *Allocator) take(offered cpus.Set, count int) (taken cpus.Set) {
	var shares []share
	unit := 1
	for _, i := range a.nodesOf(offered) {
		node := &a.machine.Nodes[i]
		shares = append(shares, share{cores: node.Cores, offered: node.CPUs.And(offered).Len()})
		if a.wholeCores {
			unit = max(unit, len(node.Cores[0]))
		}
	}
	slices.SortStableFunc(shares, func(a, b share) int { return b.offered - a.offered })
	// Nodes that were chosen for their memory alone give no CPU.
	for i, rest := 0, count; i < len(shares); i++ {
		shares[i].owed = min(rest, shares[i].offered)
		if rest -= shares[i].owed; rest == 0 {
			shares = shares[:i+1]
		}
	}
	if a.distribute {
		spread(shares, count, unit)
	}
	for _, s := range shares {
		a.takeCores(s.cores, &offered, s.owed, &taken)
	}
	return taken
}

// spread deals the CPUs out in turn, so that shares differ only where a node has run out.
func spread(shares []share, count, unit int) {
	for i := range shares {
		shares[i].owed = 0
	}
	for dealt := true; dealt; {
		dealt = false
		for i := range shares {
			if more := min(unit, count, shares[i].offered-shares[i].owed); more > 0 {
				shares[i].owed += more
				count, dealt = count-more, true
			}
		}
	}
}

func (a *Allocator) takeCores(cores []topology.Core, offered *cpus.Set, count int, taken *cpus.Set) {
	// On a machine with cores of two sizes, the small ones make up the remainder.
	cores = slices.Clone(cores)
	slices.SortStableFunc(cores, func(a, b topology.Core) int { return len(b) - len(a) })
	var rest []topology.Core
	for _, core := range cores {
		if free := countIn(core, offered); free == len(core) && free <= count {
			for _, id := range core {
				taken.Add(id)
			}
			count -= free
		} else if free > 0 {
			rest = append(rest, core)
		}
	}
	if a.wholeCores {
		return
	}
	// Threads of cores that are already split go first.
	slices.SortStableFunc(rest, func(a, b topology.Core) int { return cmp.Compare(countIn(a, offered), countIn(b, offered)) })
	for _, id := range slices.Concat(rest...) {
		if count > 0 && offered.Has(id) {
			taken.Add(id)
			count--
		}
	}
}

package allocator

import (
	"cmp"
	"slices"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
)

// searchSteps bounds the search for one number of nodes. It is exhaustive up to 16 NUMA nodes.
const searchSteps = 1 << 17

// site is some NUMA nodes, as indexes, and the CPUs on offer in them.
type site struct {
	nodes []int
	cpus  cpus.Set
}

func (a amount) covers(need amount) bool { return a.cpus >= need.cpus && a.memory >= need.memory }

// choose finds the fewest NUMA nodes that meet a need. If judged, the topology policy may refuse them.
func (l *ledger) choose(need amount, offered cpus.Set, judged bool) (site, *Refusal) {
	found, fits := l.narrowest(need, offered)
	switch count := int64(offered.Len()); {
	case count < need.cpus && l.wholeCores && int64(l.free.Len()) >= need.cpus:
		return found, l.notWholeCores(need)
	case count < need.cpus:
		return found, refuse(v1alpha1.ReasonInsufficientCPUs, "needs %d exclusive CPUs, and %d are free", need.cpus, count)
	case !fits:
		return found, lacksMemory(need)
	}
	allowed := len(found.nodes)
	if judged && l.alignment == v1alpha1.TopologySingleNUMANode {
		allowed = 1
	} else if judged && l.alignment == v1alpha1.TopologyRestricted {
		allowed = len(fewest(l.capacity, need))
	}
	if len(found.nodes) > allowed {
		return found, refuse(v1alpha1.ReasonTopologyAffinity, "would span %d NUMA nodes, and the topology policy %s allows %d", len(found.nodes), l.alignment, allowed)
	}
	if need.cpus == 0 {
		return found, nil
	}
	for _, domain := range bestFits(l.domains, offered, int(need.cpus)) {
		if inside, fits := l.narrowest(need, domain); fits && len(inside.nodes) <= len(found.nodes) {
			return inside, nil
		}
	}
	return found, nil
}

func lacksMemory(need amount) *Refusal {
	return refuse(v1alpha1.ReasonInsufficientMemory, "needs %d bytes of memory, which the NUMA nodes no longer have", need.memory)
}

func (l *ledger) notWholeCores(need amount) *Refusal {
	return refuse(v1alpha1.ReasonSMTAlignment, "needs %d CPUs, which no set of free whole cores adds up to, as %s demands", need.cpus, v1alpha1.FullPCPUsOnly)
}

// bestFits returns the offered part of each domain that has enough, the fullest domain first.
func bestFits(domains []cpus.Set, offered cpus.Set, need int) []cpus.Set {
	type fit struct{ domain, count int }
	var fits []fit
	for i := range domains {
		if count := domains[i].And(offered).Len(); count >= need {
			fits = append(fits, fit{i, count})
		}
	}
	slices.SortStableFunc(fits, func(a, b fit) int { return a.count - b.count })
	parts := make([]cpus.Set, len(fits))
	for i, f := range fits {
		parts[i] = domains[f.domain].And(offered)
	}
	return parts
}

func (l *ledger) narrowest(need amount, offered cpus.Set) (found site, fits bool) {
	offers := slices.Clone(l.left)
	for i := range offers {
		offers[i].cpus = int64(l.machine.Nodes[i].CPUs.And(offered).Len())
	}
	found.nodes = fewest(offers, need)
	for _, i := range found.nodes {
		found.cpus = found.cpus.Or(l.machine.Nodes[i].CPUs.And(offered))
	}
	return found, found.nodes != nil
}

// fewest returns a smallest set of offers that covers the need, or nil. Of several it takes
// the fullest nodes, which keeps the others whole. The kubelet tries all 2^n sets instead.
func fewest(offers []amount, need amount) []int {
	s := search{offers: offers, order: make([]int, len(offers))}
	for i := range s.order {
		s.order[i] = i
	}
	slices.SortStableFunc(s.order, func(a, b int) int {
		if need.cpus == 0 {
			// Such a container runs in the shared pool, so it wants a node with CPUs to spare.
			return cmp.Compare(offers[b].cpus, offers[a].cpus)
		}
		return cmp.Compare(offers[a].cpus, offers[b].cpus)
	})
	s.bound()
	for count := 1; count <= len(offers); count++ {
		if s.steps = searchSteps; s.pick(0, count, need) {
			return s.picked
		}
	}
	return nil
}

type search struct {
	offers        []amount
	order, picked []int
	// most[from][count] is no less than what any count offers from order[from:] add up to.
	most  [][]amount
	steps int
}

func (s *search) bound() {
	n := len(s.order)
	table := make([]amount, (n+1)*(n+1))
	s.most = slices.Collect(slices.Chunk(table, n+1))
	for from := n - 1; from >= 0; from-- {
		own, later := s.offers[s.order[from]], s.most[from+1]
		for count := 1; count <= n; count++ {
			s.most[from][count] = amount{
				max(later[count].cpus, later[count-1].cpus+own.cpus),
				max(later[count].memory, later[count-1].memory+own.memory),
			}
		}
	}
}

func (s *search) pick(from, count int, need amount) bool {
	if count == 0 {
		return amount{}.covers(need)
	}
	for i := from; i+count <= len(s.order) && s.most[i][count].covers(need) && s.steps > 0; i++ {
		s.steps--
		own := s.offers[s.order[i]]
		if s.pick(i+1, count-1, amount{need.cpus - own.cpus, need.memory - own.memory}) {
			s.picked = append(s.picked, s.order[i])
			return true
		}
	}
	return false
}

package allocator

import (
	"maps"
	"slices"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
)

// ledger is what is left while a plan is made.
type ledger struct {
	*Allocator
	free cpus.Set
	// left holds each NUMA node's memory. Its CPU counts are not kept up.
	left []amount
}

func (l ledger) clone() ledger {
	l.left = slices.Clone(l.left)
	return l
}

// need is the part of a request that the policy manages. An init container's memory is too short-lived to count.
func (a *Allocator) need(c Container) (need amount) {
	if a.static {
		need.cpus = int64(c.CPUs)
	}
	if a.memory && c.Role != Init {
		need.memory = c.Memory
	}
	return need
}

// starves reports whether so few free CPUs would empty the shared pool.
func (l *ledger) starves() bool { return l.strict && l.free.Empty() }

// keep books what a pod holds. It keeps nothing if any of that no longer fits, as after a resize or a new reservation.
func (l *ledger) keep(pod Pod, held map[string]Assignment) map[string]Assignment {
	if len(held) == 0 {
		return nil
	}
	trial, kept := l.clone(), map[string]Assignment{}
	var lasting cpus.Set
	for _, c := range pod.Containers {
		need := l.need(c)
		own, found := held[c.Name]
		if !found || need == (amount{}) || need.cpus == 0 && own.Memory == nil {
			continue
		}
		if int64(own.CPUs.Len()) != need.cpus || !own.CPUs.Within(l.free) || l.usable(own.CPUs) != own.CPUs || c.Role != Init && own.CPUs.Meets(lasting) {
			return nil
		}
		if c.Role != Init {
			lasting = lasting.Or(own.CPUs)
		}
		trial.free = trial.free.Without(own.CPUs)
		if !trial.rebook(own.Memory, need.memory) {
			// Memory follows the CPUs, which a running container should not have to leave.
			var fits bool
			if own.Memory, fits = trial.charge(l.nodesOf(own.CPUs), need.memory); !fits || need.cpus == 0 {
				return nil
			}
		}
		kept[c.Name] = own
	}
	if trial.starves() {
		return nil
	}
	*l = trial
	return kept
}

// rebook counts memory where it was counted before, if it is still that much and still fits.
func (l *ledger) rebook(memory map[int]int64, need int64) bool {
	known := 0
	for i, node := range l.machine.Nodes {
		if bytes, found := memory[node.ID]; found && bytes > 0 && bytes <= l.left[i].memory {
			need -= bytes
			known++
		}
	}
	if need != 0 || known != len(memory) {
		return false
	}
	for i, node := range l.machine.Nodes {
		l.left[i].memory -= memory[node.ID]
	}
	return true
}

// charge counts memory against these nodes first, and then against any.
func (l *ledger) charge(near []int, need int64) (memory map[int]int64, fits bool) {
	for _, i := range slices.Concat(near, l.nodesOf(l.machine.CPUs)) {
		if bytes := min(need, l.left[i].memory); bytes > 0 {
			if memory == nil {
				memory = map[int]int64{}
			}
			memory[l.machine.Nodes[i].ID] = bytes
			l.left[i].memory -= bytes
			need -= bytes
		}
	}
	return memory, need == 0
}

// nodesOf returns indexes into the machine's nodes.
func (a *Allocator) nodesOf(set cpus.Set) (nodes []int) {
	for i := range a.machine.Nodes {
		if a.machine.Nodes[i].CPUs.Meets(set) {
			nodes = append(nodes, i)
		}
	}
	return nodes
}

// admit serves the containers that hold nothing yet. After a refusal the ledger is spoilt.
func (l *ledger) admit(pod Pod, kept map[string]Assignment) (map[string]Assignment, *Refusal) {
	waits := func(c Container) bool {
		_, holds := kept[c.Name]
		return !holds && l.need(c) != amount{}
	}
	if !slices.ContainsFunc(pod.Containers, waits) {
		return kept, nil
	}
	all := map[string]Assignment{}
	maps.Copy(all, kept)
	bounds, refusal := l.podBounds(pod, kept)
	if refusal != nil {
		return nil, refusal
	}
	// Lasting containers choose first. Init containers then borrow from those that start later.
	order := slices.Clone(pod.Containers)
	order = slices.Concat(slices.DeleteFunc(slices.Clone(order), isInit), slices.DeleteFunc(order, func(c Container) bool { return !isInit(c) }))
	for _, c := range order {
		if !waits(c) {
			continue
		}
		if all[c.Name], refusal = l.place(l.need(c), bounds, borrowable(pod, c, all)); refusal != nil {
			refusal.Message = "container " + c.Name + " " + refusal.Message
			return nil, refusal
		}
	}
	if l.starves() {
		return nil, refuse(v1alpha1.ReasonInsufficientCPUs, "the pod would take the last CPU of the shared pool")
	}
	return all, nil
}

func isInit(c Container) bool { return c.Role == Init }

// borrowable are the pod's CPUs that are idle while an init container runs.
func borrowable(pod Pod, borrower Container, all map[string]Assignment) cpus.Set {
	var own, busy cpus.Set
	if !isInit(borrower) {
		return own
	}
	earlier := true
	for _, c := range pod.Containers {
		earlier = earlier && c.Name != borrower.Name
		if own = own.Or(all[c.Name].CPUs); earlier && c.Role == Sidecar {
			busy = busy.Or(all[c.Name].CPUs)
		}
	}
	return own.Without(busy)
}

// podBounds are the CPUs among which the pod's containers choose. As in the kubelet, memory has no say in them.
func (l *ledger) podBounds(pod Pod, kept map[string]Assignment) (bounds cpus.Set, refusal *Refusal) {
	var lasting, peak int64
	for _, c := range pod.Containers {
		need := l.need(c).cpus
		if peak = max(peak, lasting+need); !isInit(c) {
			lasting += need
		}
		for _, i := range l.nodesOf(kept[c.Name].CPUs) {
			bounds = bounds.Or(l.machine.Nodes[i].CPUs)
		}
	}
	if !l.podScope || peak == 0 {
		return l.machine.CPUs, nil
	}
	if !bounds.Empty() {
		return bounds, nil
	}
	found, refusal := l.choose(amount{cpus: peak}, l.usable(l.free), true)
	if refusal != nil {
		refusal.Message = "the pod " + refusal.Message
	}
	return found.cpus, refusal
}

func (l *ledger) place(need amount, bounds, borrowed cpus.Set) (own Assignment, refusal *Refusal) {
	sought := need
	if need.cpus > 0 && (l.alignment == "" || l.podScope) {
		sought.memory = 0
	}
	found, refusal := l.choose(sought, l.usable(borrowed.Or(l.free).And(bounds)), !l.podScope)
	if !borrowed.Empty() {
		if within, short := l.choose(sought, l.usable(borrowed.And(bounds)), !l.podScope); short == nil {
			found, refusal = within, nil
		}
	}
	if refusal != nil {
		return own, refusal
	}
	own.CPUs = l.take(found.cpus.And(borrowed), int(need.cpus))
	own.CPUs = own.CPUs.Or(l.take(found.cpus.Without(borrowed), int(need.cpus)-own.CPUs.Len()))
	if int64(own.CPUs.Len()) != need.cpus {
		return own, l.notWholeCores(need)
	}
	l.free = l.free.Without(own.CPUs)
	var fits bool
	if own.Memory, fits = l.charge(slices.Concat(l.nodesOf(own.CPUs), found.nodes), need.memory); !fits {
		return own, lacksMemory(need)
	}
	return own, nil
}

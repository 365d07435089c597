package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/rollout"
)

// site is a node and the set's pods on it.
type site struct {
	*node
	class nodefit.Class
	// pods are in order of age. New and old are those that work: active, and not
	// in PreparingDelete; of these the best comes first.
	pods, new, old []*rollout.Slot
}

func (f *Fleet) survey() {
	firsts, others := f.place()
	classify, minReady := classifier(&f.History.Update.Template.Spec), time.Duration(f.Set.Spec.MinReadySeconds)*time.Second
	sites, slots, alone := make([]site, len(firsts)), make([]rollout.Slot, len(firsts)), make([]*rollout.Slot, len(firsts))
	f.sites = make([]*site, len(sites))
	var object corev1.Node
	for i, first := range firsts {
		s := &sites[i]
		s.node, f.sites[i] = &f.Nodes.sorted[i], s
		object.Name, object.Labels, object.Spec.Taints = s.name, s.labels, s.taints
		if s.class = classify(&object); s.class == nodefit.Eligible {
			f.eligible++
		}
		if first != nil {
			slots[i], alone[i] = rollout.NewSlot(s.name, first, minReady, f.now), &slots[i]
			f.settle(s, alone[i:i+1:i+1])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		s := &site{node: &node{name: name}}
		if place, exists := f.Nodes.places[unique.Make(name)]; exists {
			s = &sites[place]
		} else {
			f.sites = append(f.sites, s)
		}
		for _, facts := range others[name] {
			f.settle(s, []*rollout.Slot{new(rollout.NewSlot(name, facts, minReady, f.now))})
		}
	}
}

// place finds one pod for each node, in the nodes' order, and the few others by their node's name.
func (f *Fleet) place() (firsts []*rollout.Facts, others map[string][]*rollout.Facts) {
	firsts, others = make([]*rollout.Facts, len(f.Nodes.sorted)), map[string][]*rollout.Facts{}
	for _, facts := range f.Pods {
		key := facts.NodeKey
		if facts.Node == "" {
			key = unique.Make(nodefit.NodeOf(facts.Pod))
		}
		switch place, exists := f.Nodes.places[key]; {
		case facts.Deselected:
			f.strays = append(f.strays, facts)
		case exists && firsts[place] == nil:
			firsts[place] = facts
		case key.Value() != "":
			others[key.Value()] = append(others[key.Value()], facts)
		}
	}
	return firsts, others
}

// settle takes a slice of one pod, which serves as it is on nearly every node.
func (f *Fleet) settle(s *site, pod []*rollout.Slot) {
	add := func(to *[]*rollout.Slot, order func(a, b *rollout.Slot) int) {
		if *to == nil {
			*to = pod
			return
		}
		at, _ := slices.BinarySearchFunc(*to, pod[0], order)
		*to = slices.Insert(*to, at, pod[0])
	}
	switch add(&s.pods, oldestFirst); {
	case !pod[0].Active || pod[0].State == pub.StatePreparingDelete:
	case f.isNew(pod[0]):
		add(&s.new, bestFirst)
	default:
		add(&s.old, bestFirst)
	}
}

// bestFirst decides which of a node's pods is kept.
func bestFirst(a, b *rollout.Slot) int {
	return cmp.Or(rollout.FalseFirst(!a.Available, !b.Available), oldestFirst(a, b))
}

func oldestFirst(a, b *rollout.Slot) int {
	return cmp.Or(rollout.FalseFirst(a.Node == "", b.Node == ""), rollout.OldestFirst(a.Facts, b.Facts), strings.Compare(a.Name, b.Name))
}

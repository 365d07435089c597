package affinity

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/system"
)

// act makes the pins. One that fails is reported, and tried again by the next pass.
func (k *keeper) act(ctx context.Context, s *snapshot, d *decision) error {
	if !d.pins() && !d.release && !d.handOver {
		return nil
	}
	next := state{Pins: map[string]pin{}}
	for _, c := range s.running {
		if made, ours := s.state.Pins[c.id]; !d.handOver && (ours || d.pins() || s.lost) {
			next.Pins[c.id] = made
		}
	}
	if d.mode == v1alpha1.AffinityAllocate {
		next.Topology, next.Memory, next.Assignments = k.fingerprint, maps.Clone(k.memory), d.plan.Assignments
	}
	k.file.state = next
	if err := k.file.save(); err != nil {
		k.file.state = s.state
		*d = undecided(s, fmt.Errorf("the pins cannot be recorded: %w", err))
		return err
	}
	k.lost = false

	if d.release {
		for i := range s.running {
			c := &s.running[i]
			if _, ours := next.Pins[c.id]; !ours {
				continue
			}
			if err := k.move(ctx, s.pinner, c, s.usable.CPUs); err == nil || errors.Is(err, errUnconfirmed) || errors.Is(err, system.ErrNoJob) {
				delete(next.Pins, c.id)
			} else {
				d.message = fmt.Sprintf("container %s may still be pinned: %v", c.name, err)
			}
		}
	}
	// The shared containers leave a CPU before its owner arrives.
	for _, exclusive := range []bool{false, true} {
		for _, t := range d.targets {
			if d.pins() && t.exclusive == exclusive && t.run != nil && !t.wanted.Empty() {
				t.fault = k.move(ctx, s.pinner, t.run, t.wanted)
			}
		}
	}
	return k.file.save()
}

// move succeeds only if the container's CPUs read back as wanted.
func (k *keeper) move(ctx context.Context, way pinner, c *container, wanted cpus.Set) (err error) {
	made := k.file.Pins[c.id]
	verdict := func() error {
		switch {
		case errors.Is(c.unread, system.ErrRefused) && made.Sent == wanted:
			return errUnconfirmed
		case c.unread != nil:
			return fmt.Errorf("reading the CPUs back: %w", c.unread)
		case c.observed != wanted:
			return errors.New("the call succeeded, but the CPUs did not change as asked")
		}
		return nil
	}
	if err := verdict(); err == nil || errors.Is(err, errUnconfirmed) {
		return err
	}
	err = way.write(ctx, c.id, wanted, &made)
	// Also after a failure: a container that has just ended overlaps no one.
	if c.observed, c.unread = way.read(ctx, c.id); err == nil {
		k.file.Pins[c.id] = made
		err = verdict()
	}
	k.metrics.count(err)
	return err
}

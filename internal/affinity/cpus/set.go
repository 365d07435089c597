// Package cpus is sets of logical processors, numbered as the kubelet does on Windows.
package cpus

import (
	"cmp"
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"
)

// A processor group holds up to 64 CPUs. Windows has at most 32 groups today.
const (
	GroupSize = 64
	MaxGroups = 64
	Limit     = GroupSize * MaxGroups
)

// Set holds one mask for each processor group. A CPU's id is group*64 + bit.
type Set [MaxGroups]uint64

// Of returns the set of these ids, which must be below Limit.
func Of(ids ...int) (s Set) {
	for _, id := range ids {
		s.Add(id)
	}
	return s
}

// Parse reads a list such as 0-3,64.
func Parse(list string) (s Set, err error) {
	if list = strings.TrimSpace(list); list == "" {
		return s, nil
	}
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.ParseUint(from, 10, 16)
		last, badLast := strconv.ParseUint(to, 10, 16)
		if cmp.Or(badFirst, badLast) != nil || first > last || last >= Limit {
			return Set{}, fmt.Errorf("%.40q is neither a CPU below %d nor a range such as 0-3", item, Limit)
		}
		for id := first; id <= last; id++ {
			s.Add(int(id))
		}
	}
	return s, nil
}

// Add puts in one CPU.
func (s *Set) Add(id int) { s[id/GroupSize] |= 1 << (id % GroupSize) }

// Has reports whether a CPU is in the set.
func (s *Set) Has(id int) bool { return s[id/GroupSize]&(1<<(id%GroupSize)) != 0 }

// Empty reports whether there is no CPU.
func (s Set) Empty() bool { return s == Set{} }

// Len counts the CPUs.
func (s Set) Len() (count int) {
	for _, mask := range &s {
		count += bits.OnesCount64(mask)
	}
	return count
}

// Or is the union.
func (s Set) Or(other Set) Set {
	for group := range s {
		s[group] |= other[group]
	}
	return s
}

// And is the intersection.
func (s Set) And(other Set) Set {
	for group := range s {
		s[group] &= other[group]
	}
	return s
}

// Without is the difference.
func (s Set) Without(other Set) Set {
	for group := range s {
		s[group] &^= other[group]
	}
	return s
}

// Within reports whether other has every CPU of s.
func (s Set) Within(other Set) bool { return s.Without(other).Empty() }

// Meets reports whether the sets share a CPU.
func (s Set) Meets(other Set) bool { return !s.And(other).Empty() }

// Groups splits the set by processor group.
func (s Set) Groups() (parts []Set) {
	for group, mask := range &s {
		if mask != 0 {
			var part Set
			part[group] = mask
			parts = append(parts, part)
		}
	}
	return parts
}

// All yields the ids in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for group, mask := range &s {
			for ; mask != 0; mask &= mask - 1 {
				if !yield(group*GroupSize + bits.TrailingZeros64(mask)) {
					return
				}
			}
		}
	}
}

// String returns the form that Parse reads.
func (s Set) String() string {
	var items []string
	first := 0
	for id := range s.All() {
		if id == 0 || !s.Has(id-1) {
			first = id
		}
		switch {
		case id+1 < Limit && s.Has(id+1):
		case id == first:
			items = append(items, strconv.Itoa(id))
		default:
			items = append(items, fmt.Sprintf("%d-%d", first, id))
		}
	}
	return strings.Join(items, ",")
}

// MarshalText implements encoding.TextMarshaler.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Set) UnmarshalText(text []byte) (err error) {
	*s, err = Parse(string(text))
	return err
}

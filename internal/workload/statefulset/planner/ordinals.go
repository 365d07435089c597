package planner

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Range is a run of ordinals, both ends included.
type Range struct{ First, Last int }

// ParseReserved reads one item of reserveOrdinals.
func ParseReserved(item intstr.IntOrString) (Range, error) {
	if item.Type == intstr.Int {
		if item.IntVal < 0 {
			return Range{}, errors.New("must not be negative")
		}
		return Range{int(item.IntVal), int(item.IntVal)}, nil
	}
	from, to, _ := strings.Cut(item.StrVal, "-")
	first, firstErr := strconv.ParseUint(from, 10, 64)
	last, lastErr := strconv.ParseUint(to, 10, 64)
	if firstErr != nil || lastErr != nil || first > last {
		return Range{}, errors.New(`must be a number without quotes, or a range such as "3-5" that does not run backwards`)
	}
	// The cap is beyond any ordinal, and leaves room to add to it.
	return Range{int(min(first, math.MaxInt/4)), int(min(last, math.MaxInt/4))}, nil
}

// ordinals are the wanted ones, kept as runs so that their cost follows the
// length of reserveOrdinals and not the size of its ranges.
type ordinals []run

type run struct {
	Range
	// rank is that of First.
	rank int
}

func wantedOrdinals(start, replicas int, reserved []intstr.IntOrString) ordinals {
	var gaps []Range
	for _, item := range reserved {
		if gap, err := ParseReserved(item); err == nil {
			gaps = append(gaps, gap)
		}
	}
	slices.SortFunc(gaps, func(a, b Range) int { return cmp.Compare(a.First, b.First) })
	var wanted ordinals
	next, rank := start, 0
	for _, gap := range append(gaps, Range{math.MaxInt / 2, math.MaxInt / 2}) {
		if count := min(gap.First-next, replicas-rank); count > 0 {
			wanted = append(wanted, run{Range{next, next + count - 1}, rank})
			rank += count
		}
		next = max(next, gap.Last+1)
	}
	return wanted
}

// Wants returns a test of whether a set of that shape has a pod with an ordinal.
func Wants(start, replicas int, reserved []intstr.IntOrString) func(ordinal int) bool {
	wanted := wantedOrdinals(max(start, 0), replicas, reserved)
	return func(ordinal int) bool {
		_, found := wanted.rank(ordinal)
		return found
	}
}

// rank is an ordinal's position among the wanted ones, if it is one.
func (o ordinals) rank(ordinal int) (int, bool) {
	i := sort.Search(len(o), func(i int) bool { return o[i].Last >= ordinal })
	if i == len(o) || o[i].First > ordinal {
		return 0, false
	}
	return o[i].rank + ordinal - o[i].First, true
}

// all yields ranks and ordinals, ascending.
func (o ordinals) all() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for _, r := range o {
			for ordinal := r.First; ordinal <= r.Last; ordinal++ {
				if !yield(r.rank+ordinal-r.First, ordinal) {
					return
				}
			}
		}
	}
}

// SplitOrdinal takes a name such as "db-3" apart. "db-03" has no ordinal, or two
// pods could have the same.
func SplitOrdinal(name string) (base string, ordinal int, ok bool) {
	i := strings.LastIndexByte(name, '-')
	digits := name[i+1:]
	ordinal, err := strconv.Atoi(digits)
	return name[:max(i, 0)], ordinal, i > 0 && err == nil && digits[0] != '+' && (digits[0] != '0' || digits == "0")
}

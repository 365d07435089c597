package planner

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
)

const unlimited = math.MaxInt32

// Count resolves a number or a percentage of total, rounded to the nearest.
func Count(value intstr.IntOrString, total int32) (int32, error) {
	if value.Type == intstr.Int {
		if value.IntVal < 0 {
			return 0, errors.New("must not be negative")
		}
		return value.IntVal, nil
	}
	digits, isPercentage := strings.CutSuffix(value.StrVal, "%")
	percent, err := strconv.ParseInt(digits, 10, 32)
	if !isPercentage || err != nil || percent < 0 || percent > 100 {
		return 0, errors.New(`must be a number without quotes, or a whole percentage from "0%" to "100%"`)
	}
	return int32((int64(total)*percent + 50) / 100), nil
}

// share is what allocation knows of a subset.
type share struct {
	name            string
	fixed           bool
	lowest, highest int32
	// running and ready are the workload's spec.replicas and ready pods.
	running, ready int32
	// unschedulable subsets get no more pods than they have ready.
	unschedulable bool
	// reserved pods do not count toward the total, nor does any pod beyond capacity.
	reserved, capacity int32

	given int32
}

// newShare also returns a usable share with an error.
func newShare(subset pub.UnitedSubset, total int32) (share, error) {
	s := share{name: subset.Name, fixed: subset.Replicas != nil, highest: unlimited, capacity: unlimited}
	for bound, value := range map[*int32]*intstr.IntOrString{
		&s.lowest: cmp.Or(subset.Replicas, subset.MinReplicas), &s.highest: cmp.Or(subset.Replicas, subset.MaxReplicas),
	} {
		if value == nil {
			continue
		}
		var err error
		if *bound, err = Count(*value, total); err != nil {
			return s, fmt.Errorf("subset %s has a count that is neither a number of 0 or more nor a percentage up to 100%%; correct it", s.name)
		}
	}
	if s.lowest > s.highest {
		return s, fmt.Errorf("of %d replicas, subset %s has minReplicas %d but maxReplicas %d; change those or the replicas", total, s.name, s.lowest, s.highest)
	}
	return s, nil
}

// divideEvenly gives the remainder to the largest workloads, so that few pods move.
func divideEvenly(shares []*share, total int32) error {
	var open []*share
	var fixed int64
	for _, s := range shares {
		if s.fixed {
			s.given = s.lowest
			fixed += int64(s.given)
		} else {
			open = append(open, s)
		}
	}
	if fixed > int64(total) || fixed < int64(total) && len(open) == 0 && len(shares) > 0 {
		return fmt.Errorf("the subsets' replicas add up to %d, but spec.replicas is %d; change it, or leave one subset without replicas", fixed, total)
	}
	slices.SortFunc(open, func(a, b *share) int { return cmp.Or(cmp.Compare(b.running, a.running), cmp.Compare(b.name, a.name)) })
	rest, count := total-int32(fixed), int32(len(open))
	for i, s := range open {
		if s.given = rest / count; int32(i) < rest%count {
			s.given++
		}
	}
	return nil
}

// fill raises the subsets, in order, to each target in turn while replicas remain.
func fill(shares []*share, total int32, targets ...func(*share) int32) {
	for _, target := range targets {
		for _, s := range shares {
			more := max(min(min(target(s), s.highest)-s.given, total), 0)
			total -= min(more, max(s.capacity-s.given, 0))
			s.given += more
		}
	}
}

func minimum(s *share) int32 { return s.lowest }

// alreadyReady keeps ready pods from moving back to an earlier subset.
func alreadyReady(s *share) int32 { return s.ready }

func room(s *share) int32 {
	switch {
	case s.unschedulable:
		return 0
	case s.reserved > 0:
		return s.running
	default:
		return s.highest
	}
}

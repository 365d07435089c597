package rollout

import (
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Budget is the number of available pods that may still be taken down.
type Budget struct{ spare int }

// NewBudget lets the available pods among the slots fall to the minimum.
func NewBudget(slots []*Slot, minimum int) *Budget {
	budget := &Budget{spare: -minimum}
	for _, slot := range slots {
		if slot.Available {
			budget.spare++
		}
	}
	return budget
}

// Allow lets a number of pods go down, for a kind that does its own counting.
func Allow(pods int) *Budget { return &Budget{spare: pods} }

// Spare is the number of available pods that may still go down.
func (b *Budget) Spare() int { return max(b.spare, 0) }

// Take reports whether the slot's pod may go down, and charges for it. One that
// is down already is free; otherwise a broken release could never be undone.
func (b *Budget) Take(slot *Slot) bool {
	if !slot.Available {
		return true
	}
	if b.spare <= 0 {
		return false
	}
	b.spare--
	return true
}

// Rounding turns a share of the pods into a whole number.
type Rounding func(float64) float64

// The roundings.
var (
	RoundUp   Rounding = math.Ceil
	RoundDown Rounding = math.Floor
)

// Amount resolves a number, or a percentage of total that may have a fraction.
// It reports false for a value that is unset, negative or malformed.
func Amount(value *intstr.IntOrString, total int, round Rounding) (int, bool) {
	if value == nil {
		return 0, false
	}
	if value.Type == intstr.Int {
		return max(int(value.IntVal), 0), value.IntVal >= 0
	}
	number, isPercentage := strings.CutSuffix(value.StrVal, "%")
	percent, err := strconv.ParseFloat(number, 64)
	if !isPercentage || err != nil || !(percent >= 0) || math.IsInf(percent, 0) {
		return 0, false
	}
	// Without this 33.3% of 1,000 would be a hair short of 333.
	const precision = 1e9
	share := math.Round(min(percent*float64(total)/100, math.MaxInt32)*precision) / precision
	return int(round(share)), true
}

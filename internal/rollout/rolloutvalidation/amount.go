// Package rolloutvalidation holds the admission checks on the fields that
// every kind which rolls out pods has.
package rolloutvalidation

import (
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Amount reads a number, or a percentage of total rounded up. The amount is 0
// when there is an error.
func Amount(value intstr.IntOrString, total int32, path *field.Path) (int, field.ErrorList) {
	if value.Type == intstr.Int {
		return int(value.IntVal), nil
	}
	percent, ok := percentage(value)
	if !ok {
		return 0, field.ErrorList{field.Invalid(path, value.StrVal, `must be a whole number without quotes, or a percentage such as "20%"`)}
	}
	return int(max(math.MinInt32, min(math.Ceil(percent*float64(total)/100), math.MaxInt32))), nil
}

// NonNegativeAmount is Amount for a value that must not be below zero.
func NonNegativeAmount(value intstr.IntOrString, total int32, path *field.Path) (int, field.ErrorList) {
	amount, faults := Amount(value, total, path)
	if amount < 0 {
		return 0, field.ErrorList{field.Invalid(path, value.String(), "must be greater than or equal to 0")}
	}
	return amount, faults
}

// IsFractional reports whether a value is a percentage such as "12.5%".
func IsFractional(value intstr.IntOrString) bool {
	percent, ok := percentage(value)
	return ok && percent != math.Trunc(percent)
}

func percentage(value intstr.IntOrString) (float64, bool) {
	number, found := strings.CutSuffix(value.StrVal, "%")
	percent, err := strconv.ParseFloat(number, 64)
	return percent, found && err == nil && !math.IsNaN(percent) && !math.IsInf(percent, 0)
}

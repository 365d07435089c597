package expr

import (
	"cmp"
	"errors"
	"math"
	"math/big"

	"k8s.io/apimachinery/pkg/api/resource"
)

// largest is what still fits an int64 in milli-units.
const largest = 9.2e15

var errTooLarge = errors.New("is larger than 8Pi")

// value is a quantity, or a plain number if it has no format. Its amount is never changed.
type value struct {
	amount *big.Rat
	format resource.Format
}

// InRange reports whether a quantity can be worked with. Adding to one such as
// 1e999999999 would take all memory.
func InRange(quantity resource.Quantity) bool {
	return math.Abs(quantity.AsApproximateFloat64()) <= largest
}

func valueOf(quantity resource.Quantity) (value, error) {
	if !InRange(quantity) {
		return value{}, errTooLarge
	}
	return value{big.NewRat(quantity.MilliValue(), 1000), cmp.Or(quantity.Format, resource.DecimalSI)}, nil
}

// milli truncates.
func (v value) milli() *big.Int {
	scaled := new(big.Int).Mul(v.amount.Num(), big.NewInt(1000))
	return scaled.Quo(scaled, v.amount.Denom())
}

func (v value) quantity() (resource.Quantity, error) {
	switch milli := v.milli(); {
	case v.amount.Sign() < 0:
		return resource.Quantity{}, errors.New("the result is negative; bound it with max(..., 0)")
	case !milli.IsInt64():
		return resource.Quantity{}, errors.New("the result " + errTooLarge.Error())
	default:
		return *resource.NewMilliQuantity(milli.Int64(), cmp.Or(v.format, resource.DecimalSI)), nil
	}
}

func apply(operator string, a, b value) (value, error) {
	result := value{new(big.Rat), cmp.Or(a.format, b.format)}
	if a.amount.Sign() == 0 { // A missing request has no format of its own.
		result.format = cmp.Or(b.format, a.format)
	}
	switch operator {
	case "+":
		result.amount.Add(a.amount, b.amount)
	case "-":
		result.amount.Sub(a.amount, b.amount)
	case "*":
		if a.format != "" && b.format != "" {
			return value{}, errors.New("cannot multiply two quantities; make one a number or a percentage")
		}
		result.amount.Mul(a.amount, b.amount)
	case "/":
		if b.format != "" {
			return value{}, errors.New("cannot divide by a quantity; divide by a number")
		}
		if b.amount.Sign() == 0 {
			return value{}, errors.New("division by zero")
		}
		result.amount.Quo(a.amount, b.amount)
	default:
		chosen := a
		if order := a.amount.Cmp(b.amount); order != 0 && (order < 0) == (operator == "max") {
			chosen = b
		}
		result = value{chosen.amount, cmp.Or(chosen.format, result.format)}
	}
	if result.format != "" {
		result.amount = new(big.Rat).SetFrac(result.milli(), big.NewInt(1000))
	}
	return result, nil
}

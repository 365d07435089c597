// Package expr reads and evaluates the expressions of a resource policy, such
// as "max(cpu*50%, 100m)".
package expr

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// The limits of an expression.
const (
	MaxLength = 1024
	// MaxDepth counts nested parentheses, calls and signs.
	MaxDepth    = 32
	maxExponent = 30
)

var (
	numberPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)(?:[eE]([-+]?\d+))?(%|[A-Za-z]*)`)
	namePattern   = regexp.MustCompile(`^[A-Za-z_]\w*`)
)

var units = map[string]value{
	"":   {amount: big.NewRat(1, 1)},
	"%":  {amount: big.NewRat(1, 100)},
	"m":  {big.NewRat(1, 1e3), resource.DecimalSI},
	"k":  {big.NewRat(1e3, 1), resource.DecimalSI},
	"M":  {big.NewRat(1e6, 1), resource.DecimalSI},
	"G":  {big.NewRat(1e9, 1), resource.DecimalSI},
	"T":  {big.NewRat(1e12, 1), resource.DecimalSI},
	"P":  {big.NewRat(1e15, 1), resource.DecimalSI},
	"Ki": {big.NewRat(1<<10, 1), resource.BinarySI},
	"Mi": {big.NewRat(1<<20, 1), resource.BinarySI},
	"Gi": {big.NewRat(1<<30, 1), resource.BinarySI},
	"Ti": {big.NewRat(1<<40, 1), resource.BinarySI},
	"Pi": {big.NewRat(1<<50, 1), resource.BinarySI},
}

// Evaluate gives an expression's result for one value of its variable.
func Evaluate(text, variable string, given resource.Quantity) (resource.Quantity, error) {
	if len(text) > MaxLength {
		return resource.Quantity{}, fmt.Errorf("is longer than %d characters", MaxLength)
	}
	input, err := valueOf(given)
	if err != nil {
		return resource.Quantity{}, fmt.Errorf("%s %w", variable, err)
	}
	p := parser{rest: text, variable: variable, input: input}
	result, err := p.sum()
	if err == nil && p.peek() != "" {
		err = p.expected("an operator")
	}
	if err != nil {
		return resource.Quantity{}, err
	}
	return result.quantity()
}

// Check finds the faults that would refuse every pod. Whether a result is
// negative depends on the pod, so one usable result is enough.
func Check(text, variable string) error {
	var err error
	for _, amount := range []int64{1 << 40, 1 << 30, 1} {
		if _, err = Evaluate(text, variable, *resource.NewQuantity(amount, resource.DecimalSI)); err == nil {
			break
		}
	}
	return err
}

// parser evaluates as it reads.
type parser struct {
	rest     string
	variable string
	input    value
	depth    int
}

func (p *parser) peek() string {
	p.rest = strings.TrimSpace(p.rest)
	return p.rest[:min(len(p.rest), 1)]
}

func (p *parser) take(symbol string) bool {
	found := p.peek() == symbol
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *parser) expected(what string) error {
	if p.peek() == "" {
		return fmt.Errorf("expected %s at the end", what)
	}
	return fmt.Errorf("expected %s at %.20q", what, p.rest)
}

func (p *parser) sum() (value, error)     { return p.chain(p.product, "+", "-") }
func (p *parser) product() (value, error) { return p.chain(p.operand, "*", "/") }

func (p *parser) chain(operand func() (value, error), first, second string) (value, error) {
	left, err := operand()
	for operator := p.peek(); err == nil && (p.take(first) || p.take(second)); operator = p.peek() {
		var right value
		if right, err = operand(); err == nil {
			left, err = apply(operator, left, right)
		}
	}
	return left, err
}

func (p *parser) operand() (value, error) {
	if p.depth > MaxDepth {
		return value{}, fmt.Errorf("is nested more than %d deep", MaxDepth)
	}
	p.depth++
	defer func() { p.depth-- }()
	if p.take("-") {
		inner, err := p.operand()
		if err != nil {
			return value{}, err
		}
		return value{new(big.Rat).Neg(inner.amount), inner.format}, nil
	}
	if p.take("(") {
		return p.sumBefore(")")
	}
	if parts := numberPattern.FindStringSubmatch(p.rest); parts != nil {
		p.rest = p.rest[len(parts[0]):]
		return literal(parts[1], parts[2], parts[3])
	}
	name := namePattern.FindString(p.rest)
	p.rest = p.rest[len(name):]
	switch function := strings.ToLower(name); {
	case name == "":
		return value{}, p.expected("a number, a quantity or " + p.variable)
	case name == p.variable:
		return p.input, nil
	case function == "max" || function == "min":
		return p.call(function)
	default:
		return value{}, fmt.Errorf("unknown name %.20q: use %s, max or min", name, p.variable)
	}
}

func (p *parser) sumBefore(closing string) (value, error) {
	inner, err := p.sum()
	if err == nil && !p.take(closing) {
		err = p.expected(strconv.Quote(closing))
	}
	return inner, err
}

func (p *parser) call(function string) (value, error) {
	if !p.take("(") {
		return value{}, p.expected(`"("`)
	}
	first, err := p.sumBefore(",")
	if err != nil {
		return value{}, err
	}
	second, err := p.sumBefore(")")
	if err != nil {
		return value{}, err
	}
	return apply(function, first, second)
}

func literal(digits, exponent, suffix string) (value, error) {
	unit, known := units[suffix]
	if !known {
		return value{}, fmt.Errorf("unknown unit %.20q: use one of m k M G T P Ki Mi Gi Ti Pi", suffix)
	}
	if exponent != "" {
		if power, err := strconv.Atoi(exponent); err != nil || power < -maxExponent || power > maxExponent {
			return value{}, fmt.Errorf("an exponent must be from -%d to %[1]d", maxExponent)
		}
		digits += "e" + exponent
	}
	amount, ok := new(big.Rat).SetString(digits)
	if !ok {
		return value{}, errors.New("a number is malformed")
	}
	return value{amount.Mul(amount, unit.amount), unit.format}, nil
}

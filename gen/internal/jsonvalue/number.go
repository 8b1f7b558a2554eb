package jsonvalue

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

// maxDigits limits both the length and the exponent of a number, because exact
// arithmetic writes out every digit.
const maxDigits = 9999

var errNumberTooLong = fmt.Errorf("a number may have at most %d digits, and an exponent between -%[1]d and %[1]d", maxDigits)

// checkNumber returns an error if a JSON number exceeds maxDigits.
func checkNumber(text string) error {
	exponent := 0
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exponent, _ = strconv.Atoi(text[i+1:]) // On overflow, Atoi returns the nearest int.
	}
	if len(text) > maxDigits || exponent > maxDigits || exponent < -maxDigits {
		return errNumberTooLong
	}
	return nil
}

// ParseNumber returns the exact value of a JSON number. The parsers of this
// package apply the same limit, so it succeeds on every number that they return.
func ParseNumber(text string) (*big.Rat, error) {
	if err := checkNumber(text); err != nil {
		return nil, err
	}
	n, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, fmt.Errorf("%q is not a number", text)
	}
	return n, nil
}

// Number returns a number. It keeps n, which must have a finite decimal form.
func Number(n *big.Rat) *Value {
	v := scalar(wire.Integer, n.Num().String())
	if !n.IsInt() {
		places, _ := n.FloatPrec()
		v = scalar(wire.Fraction, n.FloatString(places))
	}
	v.number = n
	return v
}

// Rat returns the exact value of a number, and nil for any other value. The caller must not modify it.
func (v *Value) Rat() *big.Rat {
	if !v.IsNumber() {
		return nil
	}
	if v.number != nil {
		return v.number
	}
	n, _ := ParseNumber(v.Raw) // The parser has checked the limit.
	return n
}

package instance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

// Value is a JSON value. It never changes, so values may share their parts.
type Value struct {
	Kind  wire.Kind // exactly one
	Text  string    // a string's content, or the one spelling of any other scalar
	Names []string  // an object's member names
	Items []*Value  // an array's items, or the values that go with Names

	number *big.Rat
	size   int            // roughly, its length as JSON
	index  map[string]int // of Names, when they are many
}

// maxSize is the length of the longest JSON text that the solver builds.
const maxSize = 4 << 20

// maxDigits limits how far from the decimal point a number's digits may stand.
const maxDigits = 5000

var (
	null       = literal(wire.Null, "null")
	falseValue = literal(wire.Boolean, "false")
	trueValue  = literal(wire.Boolean, "true")
)

func literal(kind wire.Kind, text string) *Value {
	return &Value{Kind: kind, Text: text, size: len(text) + 1}
}

// Null returns null.
func Null() *Value { return null }

// Bool returns true or false.
func Bool(b bool) *Value {
	if b {
		return trueValue
	}
	return falseValue
}

// String returns a string.
func String(s string) *Value { return literal(wire.String, s) }

// Number returns a number, which must have a finite decimal form.
func Number(n *big.Rat) *Value {
	v := literal(wire.Integer, n.Num().String())
	if !n.IsInt() {
		places, _ := n.FloatPrec()
		v = literal(wire.Fraction, n.FloatString(places))
	}
	v.number = n
	return v
}

// Array returns an array.
func Array(items ...*Value) *Value {
	v := &Value{Kind: wire.Array, Items: items, size: 2}
	for _, item := range items {
		v.size = min(v.size+item.size, maxSize+1)
	}
	return v
}

// Object returns an object with the given members, in order.
func Object(names []string, values []*Value) *Value {
	v := Array(values...)
	v.Kind, v.Names = wire.Object, names
	if len(names) > 32 {
		v.index = make(map[string]int, len(names))
		for i, name := range names {
			v.index[name] = i
		}
	}
	return v
}

// Member returns an object's member, or nil. A nil value has no members.
func (v *Value) Member(name string) *Value {
	if v == nil {
		return nil
	}
	if v.index == nil {
		return v.item(slices.Index(v.Names, name))
	}
	if i, ok := v.index[name]; ok {
		return v.Items[i]
	}
	return nil
}

func (v *Value) item(i int) *Value {
	if v == nil || i < 0 || i >= len(v.Items) {
		return nil
	}
	return v.Items[i]
}

// With returns a copy of an array or object in which Items[i] is item.
func (v *Value) With(i int, item *Value) *Value {
	items := slices.Clone(v.Items)
	items[i] = item
	if v.Kind == wire.Object {
		return Object(v.Names, items)
	}
	return Array(items...)
}

// Parse reads a JSON text.
func Parse(text []byte) (*Value, error) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	return parse(d)
}

func parse(d *json.Decoder) (*Value, error) {
	token, err := d.Token()
	switch token := token.(type) {
	case bool:
		return Bool(token), nil
	case string:
		return String(token), nil
	case json.Number:
		n, err := parseNumber(token)
		if err != nil {
			return nil, err
		}
		return Number(n), nil
	case json.Delim:
		return parseContainer(d, token == '{')
	}
	return null, err
}

func parseContainer(d *json.Decoder, object bool) (*Value, error) {
	var names []string
	var items []*Value
	for d.More() {
		v, err := parse(d)
		switch {
		case err != nil:
			return nil, err
		case object && len(names) == len(items):
			names = append(names, v.Text)
		default:
			items = append(items, v)
		}
	}
	if _, err := d.Token(); err != nil {
		return nil, err
	}
	if object {
		return Object(names, items), nil
	}
	return Array(items...), nil
}

func parseNumber(text json.Number) (*big.Rat, error) {
	digits, exponent, _ := strings.Cut(strings.ToLower(string(text)), "e")
	e, _ := strconv.Atoi(exponent) // out of range gives the nearest value
	if room := maxDigits - len(digits); -room <= e && e <= room {
		if n, ok := new(big.Rat).SetString(string(text)); ok {
			return n, nil
		}
	}
	return nil, fmt.Errorf("a number has more than %d digits", maxDigits)
}

// JSON returns v as compact JSON.
func (v *Value) JSON() []byte { return v.append(make([]byte, 0, 2*v.size), false) }

// Key returns a text that is the same for equal values, and only for them.
func (v *Value) Key() string { return string(v.append(nil, true)) }

func (v *Value) append(dst []byte, sorted bool) []byte {
	switch v.Kind {
	case wire.String:
		return appendString(dst, v.Text)
	case wire.Array:
		dst = append(dst, '[')
		for i, item := range v.Items {
			dst = item.append(comma(dst, i), sorted)
		}
		return append(dst, ']')
	case wire.Object:
		names := v.Names
		if sorted {
			names = slices.Sorted(slices.Values(names))
		}
		dst = append(dst, '{')
		for i, name := range names {
			dst = append(appendString(comma(dst, i), name), ':')
			dst = v.Member(name).append(dst, sorted)
		}
		return append(dst, '}')
	default:
		return append(dst, v.Text...)
	}
}

func comma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendString(dst []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(dst, '"'), s...), '"')
	}
	quoted, _ := json.Marshal(s) // a string always marshals
	return append(dst, quoted...)
}

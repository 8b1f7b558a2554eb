package eventcontract

import (
	"encoding/json"
	"strconv"
	"strings"
)

// Kind is the type of an attribute's value. The other types of CloudEvents,
// such as URI and Timestamp, are strings in JSON.
type Kind uint8

// The kinds. Their numbers may be stored, and never change.
const (
	KindString Kind = iota
	KindInt         // a 32-bit integer
	KindBool
)

// String returns "string", "integer" or "boolean".
func (k Kind) String() string {
	switch k {
	case KindString:
		return "string"
	case KindInt:
		return "integer"
	case KindBool:
		return "boolean"
	}
	return "kind " + strconv.Itoa(int(k))
}

// Value is the value of an attribute. The zero Value is the empty string.
type Value struct {
	text string
	kind Kind
}

// String returns a string Value.
func String(s string) Value { return Value{text: s} }

// Int returns an integer Value.
func Int(n int32) Value { return Value{strconv.Itoa(int(n)), KindInt} }

// Bool returns a boolean Value.
func Bool(b bool) Value { return Value{strconv.FormatBool(b), KindBool} }

// Kind returns the type of the value.
func (v Value) Kind() Kind { return v.kind }

// String returns the text that CloudEvents defines for a value of any kind.
func (v Value) String() string { return v.text }

// Int returns the value as an integer. It also converts a string such as "7",
// because headers carry every value as text.
func (v Value) Int() (n int32, ok bool) {
	// CloudEvents writes an integer as JSON does, with no plus sign and no leading zero.
	digits := strings.TrimPrefix(v.text, "-")
	if digits != "0" && (digits == "" || digits[0] < '1' || digits[0] > '9') || len(digits) > len("2147483648") {
		return 0, false
	}
	wide, err := strconv.ParseInt(v.text, 10, 32)
	if err != nil {
		return 0, false
	}
	return int32(wide), true
}

// Bool returns the value as a boolean. It also converts the strings "true" and "false".
func (v Value) Bool() (b, ok bool) { return v.text == "true", v.text == "true" || v.text == "false" }

// parsed returns the integer or boolean that the value's text stands for.
func (v Value) parsed() (Value, bool) {
	if n, ok := v.Int(); ok {
		return Int(n), true
	}
	b, ok := v.Bool()
	return Bool(b), ok
}

// Equal reports whether two values have the same kind and the same text.
func (v Value) Equal(other Value) bool { return v == other }

// MarshalJSON writes the value as it appears in an event.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.kind == KindString {
		return json.Marshal(v.text)
	}
	return []byte(v.text), nil
}

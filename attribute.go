package eventcontract

import (
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

// Value is the value of an attribute: a string, a 32-bit integer or a boolean.
// CloudEvents' other types are strings in JSON. The zero Value is the empty string.
type Value struct {
	text  string
	other wire.Kind // Integer or Boolean; 0 for a string
}

// String returns a string Value.
func String(s string) Value { return Value{text: s} }

// Int returns an integer Value.
func Int(n int32) Value { return Value{strconv.Itoa(int(n)), wire.Integer} }

// Bool returns a boolean Value.
func Bool(b bool) Value { return Value{strconv.FormatBool(b), wire.Boolean} }

// Kind returns [wire.String], [wire.Integer] or [wire.Boolean].
func (v Value) Kind() wire.Kind {
	if v.other == 0 {
		return wire.String
	}
	return v.other
}

// String returns the text that CloudEvents defines for the value, whatever its kind.
func (v Value) String() string { return v.text }

// Int returns an integer, also from a string that spells one, as headers do.
func (v Value) Int() (n int32, ok bool) {
	// CloudEvents spells an integer as JSON does: with no plus sign and no leading zero.
	digits := strings.TrimPrefix(v.text, "-")
	if digits != "0" && (digits == "" || digits[0] < '1' || digits[0] > '9') {
		return 0, false
	}
	wide, err := strconv.ParseInt(v.text, 10, 32)
	if err != nil {
		return 0, false
	}
	return int32(wide), true
}

// Bool returns a boolean, also from a string that spells one, as headers do.
func (v Value) Bool() (b, ok bool) { return v.text == "true", v.text == "true" || v.text == "false" }

// MarshalJSON writes the value as it stands in an event.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.other == 0 {
		return json.Marshal(v.text)
	}
	return []byte(v.text), nil
}

type attribute struct {
	name  string
	value Value
}

// attributes is sorted by name. Copies of an Envelope share it, so it is never
// changed in place.
type attributes []attribute

func (list attributes) search(name string) (int, bool) {
	return slices.BinarySearchFunc(list, name, func(a attribute, name string) int { return strings.Compare(a.name, name) })
}

func (list attributes) get(name string) (Value, bool) {
	if i, ok := list.search(name); ok {
		return list[i].value, true
	}
	return Value{}, false
}

func (list attributes) without(name string) attributes {
	if i, ok := list.search(name); ok {
		return slices.Concat(list[:i], list[i+1:])
	}
	return list
}

func (list attributes) with(name string, v Value) attributes {
	list = list.without(name)
	i, _ := list.search(name)
	return slices.Concat(list[:i], attributes{{name, v}}, list[i:])
}

// Extension returns an extension attribute.
func (e Envelope) Extension(name string) (Value, bool) { return e.extensions.get(name) }

// Extensions yields the extension attributes in the order of their names.
func (e Envelope) Extensions() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, a := range e.extensions {
			if !yield(a.name, a.value) {
				return
			}
		}
	}
}

// SetExtension sets an extension attribute, and leaves copies of the envelope
// as they are, so it takes time linear in the number of extensions. Encoding
// checks the name and the value.
func (e *Envelope) SetExtension(name string, v Value) { e.extensions = e.extensions.with(name, v) }

// DeleteExtension removes an extension attribute.
func (e *Envelope) DeleteExtension(name string) { e.extensions = e.extensions.without(name) }

// Attributes yields every attribute that is present, extensions last.
func (e Envelope) Attributes() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for n := range memberNames {
			var text string
			if field := e.field(n); field != nil {
				text = *field
			} else if n == memberTime && e.HasTime() {
				stamp, _ := wire.AppendDateTime(nil, e.Time)
				text = string(stamp)
			}
			if text != "" && !yield(memberNames[n], String(text)) {
				return
			}
		}
		e.Extensions()(yield)
	}
}

// attribute returns any attribute but the time.
func (e *Envelope) attribute(name string) (Value, bool) {
	if v, ok := e.extensions.get(name); ok {
		return v, true
	}
	if field := e.field(slices.Index(memberNames[:], name)); field != nil {
		return String(*field), *field != ""
	}
	return Value{}, false
}

// SetAttribute sets any attribute by its name, as a protocol binding must. It
// refuses a value that the attribute's field cannot hold; [NewMessage] and
// encoding check the rest.
func (e *Envelope) SetAttribute(name string, v Value) error {
	n := slices.Index(memberNames[:], name)
	if n < 0 {
		e.SetExtension(name, v)
		return nil
	}
	broken := Violation{Pointer: "/" + name, Rule: "type", Detail: "must be a string that is not empty"}
	switch field := e.field(n); {
	case field == nil && n != memberTime:
		broken = reservedName(name)
	case v.other != 0 || v.text == "":
	case field != nil:
		*field = v.text
		return nil
	case e.parseTime(v.text):
		return nil
	default:
		broken.Rule, broken.Detail = "format", "must be a valid date-time"
	}
	return refuse(StageEnvelope, broken)
}

func reservedName(name string) Violation {
	return Violation{Pointer: "/" + name, Rule: "propertyNames", Detail: "no extension may have this name"}
}

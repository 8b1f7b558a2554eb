package plan

import (
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// Form is the sort of Go type that holds a value.
type Form uint8

// The forms. Those from Struct on are Go structs.
const (
	Raw     Form = iota // json.RawMessage, where the schema gives no shape
	Null                // struct{}
	Bool                // bool
	Int                 // int64
	Uint                // uint64
	Float               // float64
	Number              // json.Number
	String              // string
	Time                // time.Time
	Slice               // []Elem
	Map                 // map[string]Elem
	Struct              // Fields
	Union               // Variants, of which one is set
	Wrapper             // Value Elem, for a payload that is no named type itself
)

// Type is a Go type with every check on its values.
type Type struct {
	Form Form
	Name string // "" for a type that needs no declaration
	Doc  Doc
	Pos  schema.Pos
	Rule wire.Ref // explains the refusal of a Struct or Union on its own
	Rest wire.Ref // the keywords that are left to the interpreter

	Enum   []Constant // of a String or an Int
	Open   bool       // readers take other values too
	Tenant bool       // the value asserts a tenant
	Only   *bool      // the one value of a Bool

	Bounds  []Bound  // comparisons that a number must pass
	Step    string   // a Go integer that an Int or Uint is a multiple of
	Numeric wire.Ref // the exact keywords of a Float or Number
	Unsure  bool     // passing Bounds does not prove Numeric

	Size     wire.Size // of a String, a Slice or a Map
	Formats  []wire.Format
	Patterns []*wire.Pattern

	Elem     Use      // also the undeclared members of a Struct, if Elem.Type is set
	Distinct bool     // a Slice of comparable items that must all differ
	Keys     wire.Ref // the names that a Map allows, or that a Struct takes into Elem; 0 for all

	Fields   []*Field
	Closed   bool     // members that are neither Fields nor Elem are refused
	Other    *Type    // a Struct whose schema has no "type" keeps any other value in this Raw
	Presence Presence // which Fields must be set together, or apart
	Key      []*Field // x-key, in order

	Variants []*Variant
	Tag      *string  // the member whose value picks the variant
	Choice   wire.Ref // else the rule whose branches do; with neither, the JSON type does

	site site
}

// Doc is what a schema says about a value, in its author's words.
type Doc struct {
	Text, Unit, Default string
	Deprecated          bool
}

// Use is a type at one place.
type Use struct {
	Type     *Type
	Nullable bool
}

// Constant is one value of an enum.
type Constant struct {
	Name  string
	Value string // the string, or the digits
	Doc   Doc
}

// Bound is a comparison with a Go constant, such as ">=" and "0".
type Bound struct{ Op, Value string }

// Field is a declared member of an object.
type Field struct {
	Use
	Member   string // its name in JSON
	Name     string // "" if the member may never be present
	Doc      Doc
	Pos      schema.Pos
	Required bool
	Indirect bool // a pointer although required, since the struct would contain itself or be huge
	Implied  bool // a union's tag with one value, which is written if the field is unset
}

// Variant is one alternative of a Union.
type Variant struct {
	Type  *Type
	Name  string
	Doc   Doc
	Kinds wire.Kind // that pick it; 0 for all the others
	Tags  []string  // that pick it; nil for all the others

	branch wire.Ref
}

// Holder is how a Go value tells that it is absent or null.
type Holder uint8

// The holders.
const (
	Direct     Holder = iota // it need not, or nil of the type itself does
	Pointer                  // *T
	ThreeState               // eventcontract.Nullable[T]
)

// Nilable reports whether the Go type has a nil of its own.
func (t *Type) Nilable() bool { return t.Form == Raw || t.Form == Slice || t.Form == Map }

// Holder returns how a value is held where it may be absent, if optional.
func (u Use) Holder(optional bool) Holder {
	switch {
	case optional && u.Nullable:
		return ThreeState
	case (optional || u.Nullable) && !u.Type.Nilable():
		return Pointer
	}
	return Direct
}

// Holder returns how the member is held.
func (f *Field) Holder() Holder {
	if f.Indirect {
		return Pointer
	}
	return f.Use.Holder(!f.Required)
}

// Go returns the Go type of the field.
func (f *Field) Go() string { return f.Type.Held(f.Holder()) }

// Go returns the Go type of a value that cannot be absent.
func (u Use) Go() string { return u.Type.Held(u.Holder(false)) }

// Go returns the Go type of the variant's field.
func (v *Variant) Go() string { return v.Type.Held(v.Holder()) }

// Holder returns how the variant is held.
func (v *Variant) Holder() Holder { return Use{Type: v.Type}.Holder(true) }

// Held returns the Go type within a holder.
func (t *Type) Held(h Holder) string {
	switch h {
	case Pointer:
		return "*" + t.Go()
	case ThreeState:
		return "eventcontract.Nullable[" + t.Go() + "]"
	default:
		return t.Go()
	}
}

// Go returns the type as Go source refers to it.
func (t *Type) Go() string {
	if t.Name != "" {
		return t.Name
	}
	return t.Underlying()
}

// Underlying returns the Go type without its name; for a struct, just "struct".
func (t *Type) Underlying() string {
	switch t.Form {
	case Slice:
		return "[]" + t.Elem.Go()
	case Map:
		return "map[string]" + t.Elem.Go()
	case Struct, Union, Wrapper:
		return "struct"
	default:
		return scalarTypes[t.Form]
	}
}

var scalarTypes = [...]string{
	Raw: "json.RawMessage", Null: "struct{}", Bool: "bool", Int: "int64", Uint: "uint64",
	Float: "float64", Number: "json.Number", String: "string", Time: "time.Time",
}

// Parts returns the types that this one is made of.
func (t *Type) Parts() []*Type {
	var parts []*Type
	for _, f := range t.Fields {
		parts = append(parts, f.Type)
	}
	for _, v := range t.Variants {
		parts = append(parts, v.Type)
	}
	if t.Elem.Type != nil {
		parts = append(parts, t.Elem.Type)
	}
	return parts
}

// The names of what a struct has beside its members.
const (
	ExtraField   = "AdditionalProperties"
	OtherField   = "NonObject"
	WrapperField = "Value"
)

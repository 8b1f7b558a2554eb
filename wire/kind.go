package wire

import "strings"

// Kind is a set of JSON types. Numbers are split in two, so that the types
// that a schema names intersect as sets do.
type Kind uint8

// The JSON types.
const (
	Null Kind = 1 << iota
	Boolean
	Integer
	Fraction // a number that is not an integer
	String
	Array
	Object

	Number = Integer | Fraction
	Any    = Null | Boolean | Number | String | Array | Object
)

// Names returns the types in k as JSON Schema spells them.
func (k Kind) Names() []string {
	var names []string
	for i, name := range [...]string{"null", "boolean", "integer", "number", "string", "array", "object"} {
		if bit := Kind(1) << i; k&bit != 0 && (bit != Integer || k&Fraction == 0) {
			names = append(names, name)
		}
	}
	return names
}

func (k Kind) String() string { return strings.Join(k.Names(), " or ") }

// KindOf returns the type of a well-formed JSON value with no leading space.
func KindOf(value string) Kind {
	kind := kindByFirstByte[value[0]]
	if kind != Number {
		return kind
	}
	if parseDecimal(value).isInteger() {
		return Integer
	}
	return Fraction
}

var kindByFirstByte = [256]Kind{
	'n': Null, 't': Boolean, 'f': Boolean, '"': String, '[': Array, '{': Object, '-': Number,
	'0': Number, '1': Number, '2': Number, '3': Number, '4': Number,
	'5': Number, '6': Number, '7': Number, '8': Number, '9': Number,
}

var kindPhrases = map[Kind]string{
	Null: "null", Boolean: "a boolean", Integer: "an integer", Fraction: "a number with a fraction",
	String: "a string", Array: "an array", Object: "an object",
}

// Package schema loads JSON Schema files of any supported draft into one
// graph of nodes, which is all that the rest of the generator sees.
//
// Loading has four steps. The files are parsed and their references linked
// (source.go, locate.go), the jsonschema package checks and compiles them
// (compile.go), the result becomes Nodes (build.go), and the conventions of
// OpenAPI and of schema generators become standard keywords (normalize.go).
package schema

import (
	"encoding/json"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/wire"
)

// Node is one schema in the terms of draft 2020-12, whatever draft it was
// written in. References are resolved, $dynamicRef and $recursiveRef included,
// so the graph may have cycles, but each cycle descends into a member or an
// item. A nil *Node is an absent keyword. Nodes do not change once loaded.
type Node struct {
	Pos      Pos
	Location string         // file, relative to the root schema's folder ("" for that file), then "#" and a JSON Pointer
	Keywords map[string]Pos // the position of each keyword, written or implied
	DefName  string         // its key in $defs or the like, or the stem of the file whose root it is

	Never bool              // the schema false
	Kinds wire.Kind         // "type"; wire.Any when absent
	Enum  []json.RawMessage // "enum" and "const" intersected, as compact JSON; nil when both are absent

	Ref                 *Node
	AllOf, AnyOf, OneOf []*Node
	Not, If, Then, Else *Node

	Minimum, ExclusiveMinimum json.Number // "" when absent
	Maximum, ExclusiveMaximum json.Number
	MultipleOf                json.Number

	MinLength  int
	MaxLength  *int
	Pattern    *Pattern
	Format     wire.Format // wire.NoFormat unless the format is one that we assert
	FormatName string      // as written, asserted or not

	PrefixItems      []*Node
	Items            *Node // the items after PrefixItems
	MinItems         int
	MaxItems         *int
	UniqueItems      bool
	Contains         *Node
	MinContains      int // 1 unless stated; means nothing without Contains
	MaxContains      *int
	UnevaluatedItems *Node
	// ContainsEvaluates is whether matched items count as evaluated, as from draft 2020-12.
	ContainsEvaluates bool

	Properties            []Property // in the file's order
	PatternProperties     []PatternProperty
	AdditionalProperties  *Node
	PropertyNames         *Node
	Required              []string
	MinProperties         int
	MaxProperties         *int
	DependentRequired     []Dependency
	DependentSchemas      []Property
	UnevaluatedProperties *Node

	// These are set only in the readers' copy of a schema, which package model makes.
	OpenMembers bool // the schema as written is closed, but readers keep other members
	Fallback    bool // it is the branch of an open union for unknown tags, which binds only readers

	Annotations

	written *jsonvalue.Value // the schema in its file; nil for a built-in or implied one
}

// Annotations are the keywords that say what a value means.
type Annotations struct {
	ContentEncoding      string // in lower case
	Title, Description   string
	Deprecated, ReadOnly bool
	Default              json.RawMessage
	Examples             []json.RawMessage

	// EnumLabels has the x-enumNames and the like of the values of Enum, by their canonical JSON.
	EnumLabels map[string]EnumLabel

	Key       []string // x-key
	Unit      string   // x-unit
	OpenEnum  bool     // x-open-enum: Enum binds writers only; readers take any value of the same JSON type
	OpenUnion bool     // x-open-union: readers also take the tags that no branch lists
	Tenant    bool     // x-tenant
	Time      string   // x-time: "emitted" or "occurred"
	GoName    string   // x-go-name
	GoType    string   // x-go-type
}

// EnumLabel is the name and the description of one value of an enum. Either may be empty.
type EnumLabel struct{ Name, Description string }

// Property is a member name with its schema.
type Property struct {
	Name   string
	Schema *Node
}

// PatternProperty is one entry of patternProperties.
type PatternProperty struct {
	Pattern *Pattern
	Schema  *Node
}

// Dependency is one entry of dependentRequired.
type Dependency struct {
	Name     string
	Required []string
}

// Pattern is an ECMA-262 regular expression.
type Pattern struct {
	Source  string // as written
	RE2     string // the same language in the syntax of Go's regexp; "" when only wire/fallback can run it
	Matcher *wire.Pattern
}

// At returns the position of a keyword, or of the node when it has no such keyword.
func (n *Node) At(keyword string) Pos {
	if pos, ok := n.Keywords[keyword]; ok {
		return pos
	}
	return n.Pos
}

// Property returns the schema that "properties" gives to name, or nil.
func (n *Node) Property(name string) *Node {
	for _, p := range n.Properties {
		if p.Name == name {
			return p.Schema
		}
	}
	return nil
}

// Written returns the schema as it stands in its file, or nil if a convention such as "discriminator" implies it.
func (n *Node) Written() *jsonvalue.Value { return n.written }

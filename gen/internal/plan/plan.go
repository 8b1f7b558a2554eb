// Package plan decides, once, every Go type, name and check for one version of
// an event. What is printed from a plan, and what is compared between two,
// follows from it alone.
package plan

import (
	"fmt"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/table"
	"github.com/eventcontract/eventcontract/wire"
)

// Input is one version of an event.
type Input struct {
	Package  string // the Go package name
	Type     string // the type attribute
	Name     string // the event's name without its version
	Payload  *schema.Document
	Profiles []*schema.Document // all of them apply
}

// Warning is a choice of name that the schema's author should know about.
type Warning struct {
	Pos     schema.Pos
	Message string
}

// Plan is all that there is to generate for an Input.
type Plan struct {
	Input
	Table       *table.Table
	PayloadRule wire.Ref
	Profile     Profile
	Root        *Type   // named Data
	Types       []*Type // the named types, Root first
	Warnings    []Warning
}

type builder struct {
	*Plan
	nodes    map[*schema.Node]*facts
	types    map[string]*Type // by what they were made from
	eithers  map[string]*schema.Node
	listings map[listing][]Constant
	top      *Type // the home of the payload's own members, which adds nothing to a name
	fault    error

	// merges is how many more types may come from several schemas at once.
	// Their number can be exponential, so past this a value stays raw.
	merges int
}

// Build plans a version. A fault in a schema is a *schema.Error.
func Build(in Input) (*Plan, error) {
	b := &builder{
		Plan:  &Plan{Input: in, Table: table.New()},
		nodes: map[*schema.Node]*facts{}, types: map[string]*Type{}, eithers: map[string]*schema.Node{},
		listings: map[listing][]Constant{}, top: new(Type), merges: 200,
	}
	roots := append([]*schema.Node{in.Payload.Root}, b.profile()...)
	var all []*schema.Node
	for _, root := range roots {
		schema.Walk(root, func(n *schema.Node) { all = append(all, n) })
	}
	b.merges += 2 * len(all)
	b.PayloadRule = b.Table.Add(wire.Rule{AllOf: b.Table.Each(roots)})

	b.Root = b.root(b.use(roots, site{suffix: WrapperField}))
	keepSpellings(b.Table.Rules, b.Root)
	types := Reachable(b.Root)
	indirect(types)
	b.name(types)
	b.key()
	implyTags(types)
	b.checkAnnotations(all)
	if b.fault != nil {
		return nil, b.fault
	}
	return b.Plan, nil
}

// root returns the type that becomes Data, which must be able to have methods,
// and a place for the values of open enums that it is read with.
func (b *builder) root(u Use) *Type {
	root := u.Type
	learns := slices.ContainsFunc(Reachable(root), func(t *Type) bool { return t.Open })
	if u.Nullable || root.Form < Slice && root.Enum == nil || root.Form < Struct && learns {
		root = &Type{Form: Wrapper, Elem: u, Rule: b.PayloadRule}
		u.Type.site.parent = root
	}
	root.Name, root.Pos, root.site = "Data", b.Payload.Root.Pos, site{}
	root.Doc = docOf(b.Payload.Root.Conjuncts())
	return root
}

// key finds the fields of x-key, in every variant if the payload is a union.
func (b *builder) key() {
	conjuncts := b.Payload.Root.Conjuncts()
	if i := slices.IndexFunc(conjuncts, func(n *schema.Node) bool { return n.Key != nil }); i >= 0 {
		b.keyOf(b.Root, conjuncts[i])
	}
}

func (b *builder) keyOf(t *Type, n *schema.Node) {
	if t.Form == Union {
		for _, v := range t.Variants {
			b.keyOf(v.Type, n)
		}
		return
	}
	if t.Form != Struct || t.Other != nil {
		b.fail(n.At("x-key"), `x-key needs a payload that is always an object with those members; add "type": "object" and "properties"`)
		return
	}
	t.Key = nil
	for _, name := range n.Key {
		i := slices.IndexFunc(t.Fields, func(f *Field) bool { return f.Member == name })
		if i < 0 || !t.Fields[i].Required || t.Fields[i].Nullable || !isScalar(t.Fields[i].Type) {
			b.fail(n.At("x-key"), "x-key names %q, which must be a required string, number or boolean that is never null", name)
			return
		}
		t.Key, t.Fields[i].Type = append(t.Key, t.Fields[i]), exact(t.Fields[i].Type)
	}
}

// exact returns a scalar type with json.Number for float64, which would give
// two facts one key.
func exact(t *Type) *Type {
	for _, v := range t.Variants {
		v.Type = exact(v.Type)
	}
	if t.Form != Float {
		return t
	}
	return &Type{Form: Number, Unsure: true, Numeric: t.Numeric, Rest: t.Rest}
}

func isScalar(t *Type) bool {
	if t.Form == Union {
		return !slices.ContainsFunc(t.Variants, func(v *Variant) bool { return !isScalar(v.Type) })
	}
	return t.Form >= Bool && t.Form <= Time
}

// checkAnnotations refuses those that would otherwise have no effect.
func (b *builder) checkAnnotations(all []*schema.Node) {
	for _, n := range all {
		switch kinds := b.facts(n).kinds; {
		case n.Tenant && !b.facts(n).claimed:
			b.failTenant(n)
		case n.OpenEnum && (n.Enum == nil || table.Kinds(n)&^(wire.String|wire.Integer|wire.Null) != 0):
			b.fail(n.At("x-open-enum"), `x-open-enum needs an "enum" of strings or integers beside it`)
		case n.OpenEnum && n.GoType != "":
			b.fail(n.At("x-open-enum"), "x-open-enum and x-go-type exclude each other")
		case n.GoType != "" && kinds&wire.Number == 0:
			b.fail(n.At("x-go-type"), "x-go-type applies only to numbers")
		}
	}
}

// refuseTenant is for values of these schemas that Go will not hold as a string
// or an integer, so that no consumer would ever check their claim.
func (b *builder) refuseTenant(nodes []*schema.Node) {
	if i := slices.IndexFunc(nodes, func(n *schema.Node) bool { return n.Tenant }); i >= 0 {
		b.failTenant(nodes[i])
	}
}

func (b *builder) failTenant(n *schema.Node) {
	b.fail(n.At("x-tenant"), `x-tenant needs a string or an integer, stated by "type", that is declared outside any condition`)
}

func (b *builder) fail(pos schema.Pos, format string, args ...any) {
	if b.fault == nil {
		b.fault = schema.Errorf(pos, format, args...)
	}
}

func (b *builder) warn(pos schema.Pos, format string, args ...any) {
	b.Warnings = append(b.Warnings, Warning{pos, fmt.Sprintf(format, args...)})
}

package plan

import (
	"reflect"
	"slices"

	"github.com/eventcontract/eventcontract/wire"
)

// Op is what a [Presence] asks.
type Op uint8

// The operators.
const (
	Has Op = iota // the Field is present
	All           // all of Of hold
	Any           // at least one does
	One           // exactly one does
	Not           // the only one does not
)

// Presence is a condition on which members of a struct are there.
type Presence struct {
	Op    Op
	Field *Field
	Of    []Presence
}

// maxPresence bounds the size of a compiled condition.
const maxPresence = 64

// compilePresence moves into t the rules that only ask which members are
// there, such as a oneOf of required lists, and returns the others.
func (b *builder) compilePresence(t *Type, rest []wire.Rule) []wire.Rule {
	return slices.DeleteFunc(rest, func(r wire.Rule) bool {
		c := presenceCompiler{rules: b.Table.Rules, fields: t.Fields, budget: maxPresence}
		p := c.rule(r)
		if c.budget >= 0 {
			t.Presence = append(t.Presence, p)
		}
		return c.budget >= 0
	})
}

type presenceCompiler struct {
	rules  wire.Rules
	fields []*Field
	budget int // negative once the rule has proved too large, or to ask more
}

func (c *presenceCompiler) rule(r wire.Rule) Presence {
	others := r
	others.Kinds, others.Required, others.Dependents, others.Shared = 0, nil, nil, false
	others.AllOf, others.AnyOf, others.OneOf, others.Not = nil, nil, nil, 0
	if c.budget--; c.budget < 0 || r.Kinds != 0 && r.Kinds&wire.Object == 0 || !reflect.ValueOf(others).IsZero() {
		c.budget = -1
		return Presence{}
	}
	all := c.each(r.AllOf...)
	for _, name := range r.Required {
		all = append(all, c.has(name))
	}
	for _, d := range r.Dependents {
		all = append(all, Presence{Op: Any, Of: append(c.each(d.Rule), Presence{Op: Not, Of: []Presence{c.has(d.Name)}})})
	}
	if r.AnyOf != nil {
		all = append(all, Presence{Op: Any, Of: c.each(r.AnyOf...)})
	}
	if r.OneOf != nil {
		all = append(all, Presence{Op: One, Of: c.each(r.OneOf...)})
	}
	if r.Not != 0 {
		all = append(all, Presence{Op: Not, Of: c.each(r.Not)})
	}
	if len(all) == 1 {
		return all[0]
	}
	return Presence{Op: All, Of: all}
}

func (c *presenceCompiler) each(refs ...wire.Ref) (all []Presence) {
	for _, ref := range refs {
		all = append(all, c.rule(c.rules[ref]))
	}
	return all
}

func (c *presenceCompiler) has(name string) Presence {
	i := slices.IndexFunc(c.fields, func(f *Field) bool { return f.Member == name && f.Name != "" })
	if i < 0 {
		c.budget = -1
		return Presence{}
	}
	if c.fields[i].Required {
		return Presence{Op: All}
	}
	return Presence{Op: Has, Field: c.fields[i]}
}

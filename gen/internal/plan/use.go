package plan

import (
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// use returns the Go type of a value that must satisfy all of nodes.
func (b *builder) use(nodes []*schema.Node, at site) Use {
	s := b.with(set{kinds: wire.Any}, nodes...)
	if s.kinds == wire.Any {
		return Use{Type: b.typeless(s, at)}
	}
	nullable := b.accepts(s, "null")
	s.kinds &^= wire.Null
	switch sets := b.byGroup(s); {
	case len(sets) == 1:
		return Use{b.single(sets[0], at), nullable}
	case len(sets) > 1:
		return Use{b.byKind(s, sets, nil, at), nullable}
	case nullable:
		return Use{Type: &Type{Form: Null}}
	}
	return Use{Type: &Type{Form: Raw, Rest: b.Table.Entry(wire.Rule{Never: true})}}
}

// byGroup returns a settled set for each group of types that may be valid.
func (b *builder) byGroup(s set) (sets []set) {
	for _, group := range groups {
		part := s
		if part.kinds &= group; part.kinds != 0 {
			part = b.settle(part)
		}
		if part.kinds != 0 && (group != wire.Boolean || b.accepts(part, "true") || b.accepts(part, "false")) {
			sets = append(sets, part)
		}
	}
	return sets
}

// typeless handles a schema that names no type. Its keywords may give a shape
// to some, but values of all the others are valid too and must be kept.
func (b *builder) typeless(s set, at site) *Type {
	shaped := s
	shaped.kinds = b.shaped(s)
	sets := b.byGroup(shaped)
	others := wire.Any
	for _, part := range sets {
		others &^= part.kinds
	}
	other := b.raw(s, others)
	switch {
	case len(sets) == 0:
		return other
	case others == wire.Any&^wire.Object && b.splittable(sets[0]) == nil && b.isStruct(sets[0]):
		return b.once(s, at, func(t *Type) {
			t.Other = other
			b.fill(t, sets[0])
		})
	}
	return b.byKind(s, sets, other, at)
}

// raw returns a type that keeps values of these kinds as text.
func (b *builder) raw(s set, kinds wire.Kind) *Type {
	b.refuseTenant(s.nodes)
	var rule wire.Rule
	if kinds != wire.Any {
		rule.Kinds = kinds
	}
	if !b.free(s.nodes, kinds) {
		rule.AllOf = b.Table.Each(s.nodes)
	}
	if rule.Kinds == 0 && rule.AllOf == nil {
		return &Type{Form: Raw}
	}
	return &Type{Form: Raw, Rest: b.Table.Entry(rule)}
}

// once returns the set's type, which fill completes the first time. Its parts
// may refer back to it, so fill sets the Form before it plans them.
func (b *builder) once(s set, at site, fill func(*Type)) *Type {
	identity, sources := b.identity(s), s.sources()
	at.borrowed = slices.ContainsFunc(s.nodes[at.skip:], func(n *schema.Node) bool { return n.Ref != nil })
	if t := b.types[identity]; t != nil {
		if t.site.borrowed && len(sources) > 0 && !at.borrowed && !at.below(t) {
			t.site = b.hinted(at, b.owners(s.nodes[at.skip:], sources))
		}
		return t
	}
	if len(sources) > 1 && s.kinds&(wire.Array|wire.Object) != 0 {
		if b.merges--; b.merges < 0 {
			return b.raw(s, s.kinds)
		}
	}
	owners := b.owners(s.nodes[at.skip:], sources)
	t := &Type{site: b.hinted(at, owners), Doc: docOf(owners), Pos: b.Payload.Root.Pos}
	if len(sources) > 0 {
		t.Pos = sources[0].Pos
	} else if len(b.byGroup(s)) > 1 { // every place that lists these types and no more shares this one
		t.site.hint, t.site.rank = strings.Join(s.kinds.Names(), " or "), byDefinition
	}
	b.types[identity] = t
	fill(t)
	if t.Form == Struct || t.Form == Union {
		t.Rule = b.Table.Add(wire.Rule{AllOf: b.Table.Each(sources)})
	}
	return t
}

// owners returns the nodes that stand for the whole of a type, innermost first.
func (b *builder) owners(nodes, sources []*schema.Node) (owners []*schema.Node) {
	for _, n := range slices.Backward(nodes) {
		if len(sources) > 0 && !slices.ContainsFunc(sources, func(source *schema.Node) bool { return source != n && !b.reaches(n)[source] }) {
			owners = append(owners, n)
		}
	}
	return owners
}

// single returns the type of a settled set with one group of types.
func (b *builder) single(s set, at site) *Type {
	return b.once(s, at, func(t *Type) {
		if c := b.splittable(s); c != nil {
			b.byBranch(t, s, c)
		} else {
			b.fill(t, s)
		}
	})
}

// fill makes t hold the set's values. Each step compiles the keywords that it
// can, and returns rules for the rest.
func (b *builder) fill(t *Type, s set) {
	var rest []wire.Rule
	for _, n := range s.own() {
		r := b.ruleOf(n)
		if s.settled[n] {
			r.If, r.Then, r.Else = 0, 0, 0
		}
		rest = appendRule(rest, r.Not != 0 || r.If != 0, wire.Rule{Not: r.Not, If: r.If, Then: r.Then, Else: r.Else})
		rest = appendRule(rest, r.Enum != nil, wire.Rule{Enum: r.Enum})
	}
	for _, u := range s.unions {
		rest = append(rest, u.rule(b.Table.Each(u.branches())))
	}
	switch s.kinds {
	case wire.Boolean:
		b.fillBool(t, s)
		rest = nil
	case wire.String:
		rest = b.fillString(t, s, rest)
	case wire.Array:
		rest = b.fillSlice(t, s, rest)
	case wire.Object:
		rest = b.fillObject(t, s, rest)
	default:
		rest = b.fillNumber(t, s, rest)
	}
	if b.leave(t, rest); !t.Tenant {
		b.refuseTenant(s.nodes)
	}
}

// leave gives rules to the interpreter.
func (b *builder) leave(t *Type, rest []wire.Rule) {
	var refs []wire.Ref
	for _, rule := range rest {
		refs = append(refs, b.Table.Add(rule))
	}
	if refs != nil {
		t.Rest = b.Table.Entry(wire.Rule{AllOf: refs})
	}
}

// ruleOf returns the rule of a node that has keywords of its own.
func (b *builder) ruleOf(n *schema.Node) wire.Rule {
	ref := b.Table.Of(n)
	rule := b.Table.Rules[ref]
	rule.Shared = false
	return rule
}

func appendRule(rules []wire.Rule, needed bool, rule wire.Rule) []wire.Rule {
	if needed {
		return append(rules, rule)
	}
	return rules
}

package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// byKind returns a union with one variant for each set, picked by JSON type,
// and one more for other, if there is one.
func (b *builder) byKind(s set, sets []set, other *Type, at site) *Type {
	return b.once(s, at, func(t *Type) {
		t.Form = Union
		for _, part := range sets {
			name := Identifier(part.kinds.String())
			v := &Variant{Name: name, Kinds: part.kinds, Doc: docOf(part.nodes[len(s.nodes):])}
			if v.Kinds == wire.Integer {
				v.Kinds = wire.Number
			}
			v.Type = b.single(part, site{parent: t, suffix: name, skip: len(s.nodes)})
			t.Variants = append(t.Variants, v)
		}
		if other != nil {
			t.Variants = append(t.Variants, &Variant{Name: "Other", Type: other})
		}
	})
}

// choice is a union whose branches become Go types of their own.
type choice struct {
	union
	nodes []*schema.Node
	tag   *string
	tags  [][]string // for each of nodes; nil stands for all other strings
	cases *cases     // in place of the union, if conditions make the branches
}

// maxSplits bounds how many unions multiply each other's branches.
const maxSplits = 2

// splittable returns the union, if any, that makes the set's type a Go union.
// One whose branches only add conditions to members declared outside it does not.
func (b *builder) splittable(s set) *choice {
	if s.kinds != wire.Object && s.kinds != wire.Array || s.splits >= maxSplits {
		return nil
	}
	declared := declaredBy(s.own())
	for _, u := range s.unions {
		c := &choice{union: u, nodes: b.candidates(s, u)}
		if b.findTag(s, c) || slices.ContainsFunc(c.nodes, func(n *schema.Node) bool { return b.addsShape(n, s.kinds, declared) }) {
			return c
		}
	}
	return b.byCases(s)
}

func (b *builder) addsShape(branch *schema.Node, kind wire.Kind, declared []string) bool {
	if b.facts(branch).shaped&kind == 0 {
		return false
	}
	if kind == wire.Array || len(declared) == 0 {
		return true
	}
	for n := range b.reaches(branch) {
		if slices.ContainsFunc(n.Properties, func(p schema.Property) bool { return !slices.Contains(declared, p.Name) }) {
			return true
		}
	}
	return false
}

// findTag looks for a member that every branch requires, with strings of its own.
func (b *builder) findTag(s set, c *choice) bool {
	if s.kinds != wire.Object {
		return false
	}
	for _, name := range declaredBy(b.with(s, c.nodes[0]).own()) {
		c.tags = nil
		taken := map[string]bool{}
		for _, n := range c.nodes {
			tags := b.tagsOf(b.with(s, n).own(), name)
			if len(tags) == 0 || slices.ContainsFunc(tags, func(tag string) bool { return taken[tag] }) {
				break
			}
			for _, tag := range tags {
				taken[tag] = true
			}
			c.tags = append(c.tags, tags)
		}
		if len(c.tags) == len(c.nodes) {
			c.tag = &name
			return true
		}
	}
	return false
}

func (b *builder) tagsOf(own []*schema.Node, name string) []string {
	if !requires(own, name) {
		return nil
	}
	return b.strings(b.with(set{kinds: wire.Any}, b.memberSchemas(own, name)...))
}

func (b *builder) byBranch(t *Type, s set, c *choice) {
	t.Form, t.Tag = Union, c.tag
	base := s.without(c.union)
	if len(base.sources()) > 0 {
		base.splits++
	}
	base.sharers = slices.Concat(s.sharers, slices.Repeat([]*Type{t}, len(s.nodes)-len(s.sharers)))
	refs := b.Table.Each(c.nodes)
	if t.Tag == nil {
		t.Choice = b.Table.Entry(c.rule(refs))
	}
	for i, name := range b.fieldNames(b.variantLabels(c)) {
		if c.cases != nil {
			_, base.settled = c.cases.outcome(c.tags[i])
		}
		part := b.settle(b.with(base, c.nodes[i]))
		v := &Variant{Name: name, Doc: docOf(c.nodes[i].Conjuncts()), branch: refs[i]}
		if t.Tag != nil {
			v.Tags = c.tags[i]
		}
		if part.kinds == 0 {
			v.Type = &Type{Form: Raw, Rest: b.Table.Entry(wire.Rule{Never: true})}
		} else {
			v.Type = b.single(part, site{parent: t, suffix: name, skip: len(s.nodes)})
		}
		t.Variants = append(t.Variants, v)
	}
}

// variantLabels names each branch after its tag, else its own name, else the
// one member that it requires, else its position.
func (b *builder) variantLabels(c *choice) []label {
	labels, sole := make([]label, len(c.nodes)), make([]string, len(c.nodes))
	for i, n := range c.nodes {
		if len(n.Required) == 1 {
			sole[i] = Identifier(n.Required[0])
		}
	}
	count := tally(sole)
	for i, n := range c.nodes {
		named := []*schema.Node{n}
		if n.Ref != nil {
			named = append(named, n.Ref)
		}
		text := b.hinted(site{}, named).hint
		switch {
		case c.cases != nil && (c.tags[i] == nil || !c.cases.tested.seen[c.tags[i][0]]):
			text = "other " + *c.tag
		case c.tag != nil:
			text = c.tags[i][0]
		case text == "" && count[sole[i]] == 1:
			text = sole[i]
		}
		labels[i] = label{text: cmp.Or(text, "option"+strconv.Itoa(i+1)), fixed: n.GoName, pos: n.Pos}
	}
	return labels
}

// implyTags lets a writer leave out each tag that its variant gives away,
// unless the field is also read for a key or a tenant.
func implyTags(types []*Type) {
	for _, t := range types {
		for _, v := range t.Variants {
			for _, f := range v.Type.Fields {
				if len(v.Tags) == 1 && f.Member == *t.Tag && !f.Type.Tenant && !slices.Contains(v.Type.Key, f) {
					f.Implied = len(f.Type.Enum) == 1
				}
			}
		}
	}
}

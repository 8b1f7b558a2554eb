package model

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

func (b *builder) fillSlice(t *Type, s conjunction, residual []wire.Rule) []wire.Rule {
	t.Form = Slice
	var items []*schema.Node
	unique := false
	for _, n := range s.own() {
		r := b.ruleOf(n)
		t.Size, unique = t.Size.Intersect(r.ItemCount), unique || r.UniqueItems
		residual = appendRule(residual, r.PrefixItems != nil, wire.Rule{PrefixItems: r.PrefixItems, Items: r.Items})
		residual = appendRule(residual, r.Contains != 0, wire.Rule{Contains: r.Contains, ContainsCount: r.ContainsCount})
		residual = appendRule(residual, r.UnevaluatedItems != 0, r)
		switch {
		case len(n.PrefixItems) == 0 && n.Items != nil:
			items = append(items, n.Items)
		case n.Items != nil:
			items = append(items, b.anyOf(append(slices.Clip(n.PrefixItems), n.Items)))
		case len(n.PrefixItems) > 0 && n.MaxItems != nil && *n.MaxItems <= len(n.PrefixItems):
			items = append(items, b.anyOf(n.PrefixItems))
		}
	}
	t.Elem = b.use(items, Origin{Parent: t})
	if !unique {
		return residual
	}
	if t.Elem.Type.Form == Time { // two spellings of one instant are different items
		t.Elem.Type = dateTimeText(t.Elem.Type)
	}
	t.Distinct = !t.Elem.Nullable && !t.Elem.Type.IsText() && slices.Contains([]Form{Bool, Int, Uint, String}, t.Elem.Type.Form)
	return appendRule(residual, !t.Distinct, wire.Rule{UniqueItems: true})
}

// anyOf returns a schema that takes all that any of nodes does, to give one
// type to values whose exact schema depends on their position or name.
func (b *builder) anyOf(nodes []*schema.Node) *schema.Node {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *schema.Node) bool { return b.info(n).kinds == 0 })
	if len(nodes) == 1 {
		return nodes[0]
	}
	var kinds wire.Kind
	for _, n := range nodes {
		kinds |= b.info(n).kinds
	}
	if kinds&(wire.Array|wire.Object) == 0 || kinds == wire.Any {
		b.refuseTenant(schema.Branches(nodes...))
		return &schema.Node{Kinds: kinds}
	}
	// The same branches must give the same node, or a recursive schema would never end.
	identity := b.listIdentity(nodes)
	if b.unions[identity] == nil {
		b.unions[identity] = &schema.Node{Kinds: wire.Any, AnyOf: nodes, Pos: nodes[0].Pos}
	}
	return b.unions[identity]
}

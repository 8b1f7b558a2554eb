package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// conjunction is all the schemas that one value must satisfy. Its slices are shared
// between copies, and never changed in place.
type conjunction struct {
	nodes  []*schema.Node // closed under $ref and allOf, outermost first
	unions []union        // those of nodes that are not resolved yet
	kinds  wire.Kind
	splits int // how often a union has copied other keywords into each of its branches

	resolved map[*schema.Node]bool // nodes whose "then" or "else" has joined nodes, or does not apply
	sharedBy []*Type               // for the first nodes, the union whose variants all have them
}

// add extends the conjunction with nodes and their conjuncts.
func (s *conjunction) add(nodes ...*schema.Node) {
	s.nodes, s.unions = slices.Clip(s.nodes), slices.Clip(s.unions)
	for _, n := range nodes {
		for _, c := range n.Conjuncts() {
			if !slices.Contains(s.nodes, c) {
				s.nodes, s.unions = append(s.nodes, c), append(s.unions, unionsOf(c)...)
			}
		}
	}
}

// place returns the conjunction's nodes, with its conditions and some more.
func (s conjunction) place(conditional []*schema.Node) Place {
	var branches []*schema.Node
	for _, u := range s.unions {
		branches = append(branches, u.branches()...)
	}
	return Place{s.nodes, conditions(s.nodes, append(branches, conditional...), s.resolved)}
}

// with returns s extended with nodes, and narrowed to the types that they allow.
func (b *builder) with(s conjunction, nodes ...*schema.Node) conjunction {
	s.add(nodes...)
	for _, n := range nodes {
		s.kinds &= b.info(n).kinds
	}
	return s
}

// conjoin returns the conjunction of nodes.
func (b *builder) conjoin(nodes ...*schema.Node) conjunction {
	return b.with(conjunction{kinds: wire.Any}, nodes...)
}

func (s conjunction) without(u union) conjunction {
	s.unions = slices.DeleteFunc(slices.Clone(s.unions), func(other union) bool { return other == u })
	return s
}

// own returns the nodes whose own keywords apply to the conjunction's types.
// A definition that only lists several types counts too, to give them its name.
func (s conjunction) own() []*schema.Node {
	several := !slices.ContainsFunc(groups[:], func(group wire.Kind) bool { return s.kinds&^group == 0 })
	return slices.DeleteFunc(slices.Clone(s.nodes), func(n *schema.Node) bool {
		return constrains(n, s.resolved[n])&s.kinds == 0 && !(several && n.DefName != "" && n.Kinds != wire.Any)
	})
}

// sources returns the nodes that the conjunction's type depends on.
func (s conjunction) sources() []*schema.Node {
	nodes := s.own()
	for _, u := range s.unions {
		if !slices.Contains(nodes, u.node) {
			nodes = append(nodes, u.node)
		}
	}
	return nodes
}

// shaped returns the types that some keyword of the conjunction gives a shape to.
func (b *builder) shaped(s conjunction) (kinds wire.Kind) {
	for _, n := range s.nodes {
		kinds |= b.info(n).shaped
	}
	return kinds
}

// identity is equal for conjunctions that give the same type.
func (b *builder) identity(s conjunction) string {
	parts := []string{"k" + strconv.Itoa(int(s.kinds))}
	for _, n := range s.own() {
		parts = append(parts, strconv.Itoa(b.info(n).id))
	}
	for _, u := range s.unions {
		parts = append(parts, strconv.Itoa(b.info(u.node).id)+strconv.FormatBool(u.exclusive))
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// candidates returns the branches that a value of the conjunction's types may match.
func (b *builder) candidates(s conjunction, u union) []*schema.Node {
	return slices.DeleteFunc(slices.Clone(u.branches()), func(n *schema.Node) bool { return b.info(n).kinds&s.kinds == 0 })
}

// resolveUnions replaces each union by its branch, if only one is possible for the conjunction's types.
func (b *builder) resolveUnions(s conjunction) conjunction {
	for i := 0; i < len(s.unions); i++ {
		u := s.unions[i]
		switch branches := b.candidates(s, u); {
		case len(branches) == 0:
			s.kinds = 0
			return s
		case len(branches) == 1:
			s, i = b.with(s.without(u), branches[0]), -1
		case !u.exclusive && s.kinds&(wire.Array|wire.Object) == 0 &&
			slices.ContainsFunc(branches, func(n *schema.Node) bool { return s.kinds&^b.info(n).unconstrained == 0 }):
			s, i = s.without(u), -1
		}
	}
	return s
}

// accepts reports whether a JSON value is valid.
func (b *builder) accepts(s conjunction, value string) bool {
	return s.kinds&wire.KindOf(value) != 0 && !slices.ContainsFunc(s.nodes, func(n *schema.Node) bool {
		ref := b.Table.Of(n)
		return !b.Table.Rules.Accepts(ref, value)
	})
}

// allowsAll reports whether every value of these types is valid.
func (b *builder) allowsAll(nodes []*schema.Node, kinds wire.Kind) bool {
	return !slices.ContainsFunc(nodes, func(n *schema.Node) bool { return kinds&^b.info(n).unconstrained != 0 })
}

// docOf takes each annotation from the outermost node that has it.
func docOf(nodes []*schema.Node) (doc Doc) {
	for _, n := range nodes {
		doc.Text, doc.Unit, doc.Default = cmp.Or(doc.Text, n.Description), cmp.Or(doc.Unit, n.Unit), cmp.Or(doc.Default, string(n.Default))
		doc.Deprecated = doc.Deprecated || n.Deprecated
	}
	return doc
}

package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/table"
	"github.com/eventcontract/eventcontract/wire"
)

// facts is what is worked out once for each node. All of it takes in the
// node's references, allOf and union branches.
type facts struct {
	id     int
	kinds  wire.Kind // the types that may be valid: never too few
	free   wire.Kind // the types whose every value is valid: never too many
	shaped wire.Kind // the types that some keyword gives a shape to

	inPlace, conjuncts map[*schema.Node]bool // filled on first use

	member  bool // the node is the direct schema of a declared member
	claimed bool // its x-tenant has a Go value
}

// groups are the types that Go tells apart, null aside.
var groups = [...]wire.Kind{wire.Boolean, wire.Number, wire.String, wire.Array, wire.Object}

func (b *builder) facts(n *schema.Node) *facts {
	if f := b.nodes[n]; f != nil {
		return f
	}
	f := &facts{id: len(b.nodes), kinds: table.Kinds(n), shaped: shapes(n)}
	f.free = f.kinds &^ constrains(n, false)
	b.nodes[n] = f
	for _, sub := range includes(n) {
		s := b.facts(sub)
		f.kinds, f.free, f.shaped = f.kinds&s.kinds, f.free&s.free, f.shaped|s.shaped
	}
	for _, u := range unionsOf(n) {
		var some, again, free, freeAgain wire.Kind
		for _, branch := range u.branches() {
			s := b.facts(branch)
			again, freeAgain = again|some&s.kinds, freeAgain|free&s.free
			some, free, f.shaped = some|s.kinds, free|s.free, f.shaped|s.shaped
		}
		if u.exclusive {
			some, free = some&^freeAgain, free&^again
		}
		if some&wire.Fraction != 0 {
			some |= wire.Number
		}
		f.kinds, f.free = f.kinds&some, f.free&free
	}
	return f
}

// reaches returns the nodes that apply, or may apply, to the same value as n.
func (b *builder) reaches(n *schema.Node) map[*schema.Node]bool {
	f := b.facts(n)
	if f.inPlace == nil {
		f.inPlace = map[*schema.Node]bool{}
		for queue := []*schema.Node{n}; len(queue) > 0; queue = queue[1:] {
			if next := queue[0]; !f.inPlace[next] {
				f.inPlace[next] = true
				queue = append(queue, slices.Concat(includes(next), next.AnyOf, next.OneOf)...)
			}
		}
	}
	return f.inPlace
}

func includes(n *schema.Node) []*schema.Node {
	if n.Ref == nil {
		return n.AllOf
	}
	return append([]*schema.Node{n.Ref}, n.AllOf...)
}

// shapes returns the types to which a node's own keywords give more shape than raw JSON has.
func shapes(n *schema.Node) (kinds wire.Kind) {
	if n.MinLength > 0 || n.MaxLength != nil || n.Pattern != nil || n.Format != wire.NoFormat || n.Tenant {
		kinds |= wire.String
	}
	if n.Items != nil || n.PrefixItems != nil {
		kinds |= wire.Array
	}
	if hasProperties(n) || len(n.Required) > 0 || n.PatternProperties != nil || n.AdditionalProperties != nil {
		kinds |= wire.Object
	}
	return kinds
}

func hasProperties(n *schema.Node) bool {
	_, ok := n.Keywords["properties"]
	return ok || len(n.Properties) > 0
}

// constrains returns the types on which a node's own keywords bear, "type" aside.
// Its "if" does not count once that is settled.
func constrains(n *schema.Node, settled bool) wire.Kind {
	if n.Enum != nil || n.Not != nil || n.If != nil && !settled {
		return wire.Any
	}
	kinds := shapes(n)
	if n.Minimum+n.ExclusiveMinimum+n.Maximum+n.ExclusiveMaximum+n.MultipleOf != "" || n.GoType != "" || n.Tenant {
		kinds |= wire.Number
	}
	if n.MinItems > 0 || n.MaxItems != nil || n.UniqueItems || n.Contains != nil || n.UnevaluatedItems != nil {
		kinds |= wire.Array
	}
	if n.MinProperties > 0 || n.MaxProperties != nil || n.PropertyNames != nil || n.UnevaluatedProperties != nil ||
		len(n.DependentRequired)+len(n.DependentSchemas) > 0 {
		kinds |= wire.Object
	}
	return kinds
}

// union is the oneOf, or else the anyOf, of a node.
type union struct {
	node      *schema.Node
	exclusive bool
}

func unionsOf(n *schema.Node) (unions []union) {
	if n.OneOf != nil {
		unions = append(unions, union{n, true})
	}
	if n.AnyOf != nil {
		unions = append(unions, union{n, false})
	}
	return unions
}

func (u union) branches() []*schema.Node {
	if u.exclusive {
		return u.node.OneOf
	}
	return u.node.AnyOf
}

// rule returns the union of some of its branches.
func (u union) rule(branches []wire.Ref) wire.Rule {
	if u.exclusive {
		return wire.Rule{OneOf: branches}
	}
	return wire.Rule{AnyOf: branches}
}

// set is all the schemas that one value must satisfy. Its slices are shared
// between copies, and never changed in place.
type set struct {
	nodes  []*schema.Node // closed under $ref and allOf, outermost first
	unions []union        // those of nodes that are still to be dealt with
	kinds  wire.Kind
	splits int // how often a union has copied other keywords into each of its branches

	settled map[*schema.Node]bool // nodes whose "then" or "else" has joined nodes, or does not apply
	sharers []*Type               // for the first nodes, the union whose variants all have them
}

func (b *builder) with(s set, nodes ...*schema.Node) set {
	s.nodes, s.unions = slices.Clip(s.nodes), slices.Clip(s.unions)
	for _, n := range nodes {
		s.kinds &= b.facts(n).kinds
		for _, c := range n.Conjuncts() {
			if !slices.Contains(s.nodes, c) {
				s.nodes, s.unions = append(s.nodes, c), append(s.unions, unionsOf(c)...)
			}
		}
	}
	return s
}

func (s set) without(u union) set {
	s.unions = slices.DeleteFunc(slices.Clone(s.unions), func(other union) bool { return other == u })
	return s
}

// own returns the nodes whose own keywords bear on the set's types.
// A definition that only lists several types counts too, to give them its name.
func (s set) own() []*schema.Node {
	several := !slices.ContainsFunc(groups[:], func(group wire.Kind) bool { return s.kinds&^group == 0 })
	return slices.DeleteFunc(slices.Clone(s.nodes), func(n *schema.Node) bool {
		return constrains(n, s.settled[n])&s.kinds == 0 && !(several && n.DefName != "" && n.Kinds != wire.Any)
	})
}

// sources returns the nodes that the set's Go type depends on.
func (s set) sources() []*schema.Node {
	nodes := s.own()
	for _, u := range s.unions {
		if !slices.Contains(nodes, u.node) {
			nodes = append(nodes, u.node)
		}
	}
	return nodes
}

// shaped returns the types that some keyword of the set gives a shape to.
func (b *builder) shaped(s set) (kinds wire.Kind) {
	for _, n := range s.nodes {
		kinds |= b.facts(n).shaped
	}
	return kinds
}

// identity is equal for sets that give the same Go type.
func (b *builder) identity(s set) string {
	parts := []string{"k" + strconv.Itoa(int(s.kinds))}
	for _, n := range s.own() {
		parts = append(parts, strconv.Itoa(b.facts(n).id))
	}
	for _, u := range s.unions {
		parts = append(parts, strconv.Itoa(b.facts(u.node).id)+strconv.FormatBool(u.exclusive))
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// candidates returns the branches that a value of the set's types may match.
func (b *builder) candidates(s set, u union) []*schema.Node {
	return slices.DeleteFunc(slices.Clone(u.branches()), func(n *schema.Node) bool { return b.facts(n).kinds&s.kinds == 0 })
}

// settle deals with each union that leaves no choice for the set's types.
func (b *builder) settle(s set) set {
	for i := 0; i < len(s.unions); i++ {
		u := s.unions[i]
		switch branches := b.candidates(s, u); {
		case len(branches) == 0:
			s.kinds = 0
			return s
		case len(branches) == 1:
			s, i = b.with(s.without(u), branches[0]), -1
		case !u.exclusive && s.kinds&(wire.Array|wire.Object) == 0 &&
			slices.ContainsFunc(branches, func(n *schema.Node) bool { return s.kinds&^b.facts(n).free == 0 }):
			s, i = s.without(u), -1
		}
	}
	return s
}

// accepts reports whether a JSON value is valid.
func (b *builder) accepts(s set, value string) bool {
	return s.kinds&wire.KindOf(value) != 0 && !slices.ContainsFunc(s.nodes, func(n *schema.Node) bool {
		ref := b.Table.Of(n)
		return !b.Table.Rules.Accepts(ref, value)
	})
}

// free reports whether every value of these types is valid.
func (b *builder) free(nodes []*schema.Node, kinds wire.Kind) bool {
	return !slices.ContainsFunc(nodes, func(n *schema.Node) bool { return kinds&^b.facts(n).free != 0 })
}

// docOf takes each annotation from the outermost node that has it.
func docOf(nodes []*schema.Node) (doc Doc) {
	for _, n := range nodes {
		doc.Text, doc.Unit, doc.Default = cmp.Or(doc.Text, n.Description), cmp.Or(doc.Unit, n.Unit), cmp.Or(doc.Default, string(n.Default))
		doc.Deprecated = doc.Deprecated || n.Deprecated
	}
	return doc
}

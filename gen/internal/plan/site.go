package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// site is where a type is needed, and so what it can be called.
type site struct {
	parent   *Type
	home     *Type  // gives the start of the name in the parent's stead
	suffix   string // the rest of the name
	skip     int    // how many of the set's nodes stand for the parent
	borrowed bool   // the schema stands elsewhere, and is only referred to here

	hint string // a name that the schema gives
	rank rank
}

// rank orders the sources of a name.
type rank uint8

const (
	byPath rank = iota
	byTitle
	byDefinition
	byAnnotation
)

// hinted adds the best name that owners give, the first among equals.
func (b *builder) hinted(at site, owners []*schema.Node) site {
	offer := func(text string, r rank) {
		if text != "" && r > at.rank {
			at.hint, at.rank = text, r
		}
	}
	for _, n := range owners {
		member := b.facts(n).member
		if !member { // there, x-go-name names the field
			offer(n.GoName, byAnnotation)
		}
		offer(n.DefName, byDefinition)
		// A longer title is a sentence, and one that repeats its member's name is seldom the only one.
		if len(strings.Fields(n.Title)) <= 5 && !(member && strings.EqualFold(Identifier(n.Title), at.suffix)) {
			offer(n.Title, byTitle)
		}
	}
	return at
}

func (s site) wanted() string {
	if s.rank == byAnnotation {
		return s.hint
	}
	return Identifier(s.hint)
}

func (s site) namesake() *Type { return cmp.Or(s.home, s.parent) }

// below reports whether the site's name depends on that of t.
func (s site) below(t *Type) bool {
	seen := map[*Type]bool{nil: true}
	for queue := []*Type{s.parent, s.home}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next], queue = true, append(queue, next.site.parent, next.site.home)
		}
	}
	return seen[t]
}

// homeOf returns what a member's type is named after, if not its struct: the
// payload, definition or union that declares the member. Several structs may
// share the type, and its name must not depend on which of them comes first.
func (b *builder) homeOf(s set, own []*schema.Node, member string) *Type {
	var declarers []*schema.Node
	for _, n := range own {
		if p := n.Property(member); p != nil && len(b.with(set{kinds: wire.Any}, p).sources()) > 0 {
			declarers = append(declarers, n)
		}
	}
	if declarers == nil {
		return nil
	}
	if b.hasConjuncts(b.Payload.Root, declarers) {
		return b.top
	}
	for _, n := range slices.Backward(s.nodes) {
		if n.DefName != "" && b.hasConjuncts(n, declarers) {
			return &Type{site: b.hinted(site{}, []*schema.Node{n})}
		}
	}
	if i := slices.Index(s.nodes, declarers[len(declarers)-1]); i < len(s.sharers) {
		return s.sharers[i]
	}
	return nil
}

func (b *builder) hasConjuncts(n *schema.Node, nodes []*schema.Node) bool {
	f := b.facts(n)
	if f.conjuncts == nil {
		f.conjuncts = map[*schema.Node]bool{}
		for _, c := range n.Conjuncts() {
			f.conjuncts[c] = true
		}
	}
	return !slices.ContainsFunc(nodes, func(n *schema.Node) bool { return !f.conjuncts[n] })
}

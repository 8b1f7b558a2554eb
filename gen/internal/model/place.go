package model

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// Place is the schemas that describe one position in a value.
type Place struct {
	Always      []*schema.Node
	Conditional []*schema.Node // those that apply only in some cases
}

// At returns the place where all the nodes apply.
func At(nodes ...*schema.Node) Place { return Place{Always: nodes} }

// Roots returns the place where all the documents apply.
func Roots(docs ...*schema.Document) Place {
	var p Place
	for _, doc := range docs {
		p.Always = append(p.Always, doc.Root)
	}
	return p
}

// Nodes returns all of the place's schemas, the unconditional ones first.
func (p Place) Nodes() []*schema.Node { return slices.Concat(p.Always, p.Conditional) }

// Dereferenced replaces each schema that is only a reference by its target, so
// that a definition is worked on once however often it is used.
func (p Place) Dereferenced() Place {
	follow := func(nodes []*schema.Node) (targets []*schema.Node) {
		for _, n := range nodes {
			for n.Ref != nil && isBareReference(n) {
				n = n.Ref
			}
			targets = append(targets, n)
		}
		return targets
	}
	return Place{follow(p.Always), follow(p.Conditional)}
}

func isBareReference(n *schema.Node) bool {
	for keyword := range n.Keywords {
		if keyword != "$ref" && keyword != "title" && keyword != "description" {
			return false
		}
	}
	return true
}

// Whole adds all the schemas that the place's own apply to the same value. The
// branches of unions count as conditional. The methods that look into a value,
// such as Names and Member, expect a place from Whole or from [Place.Alternatives].
func (p Place) Whole() Place {
	var all conjunction
	all.add(p.Always...)
	return all.place(p.Conditional)
}

// Names returns the members that the place declares, in the order of its files.
// Those that only a condition declares count, because a writer must be able to set them.
func (p Place) Names() []string {
	var l nameList
	l.add(declaredBy(p.Always)...)
	l.add(declaredBy(p.Conditional)...)
	for _, n := range p.Nodes() {
		for _, d := range n.DependentRequired {
			if l.seen[d.Name] {
				l.add(d.Required...)
			}
		}
	}
	return l.list
}

// TestedNames returns the members that the place's conditions mention, declared or not.
func (p Place) TestedNames() []string {
	var l nameList
	for _, n := range p.Nodes() {
		if n.If != nil {
			l.add(At(n.If).Whole().Names()...)
		}
		for _, d := range n.DependentRequired {
			l.add(d.Name)
			l.add(d.Required...)
		}
		for _, d := range n.DependentSchemas {
			l.add(d.Name)
		}
	}
	return l.list
}

// Requires reports whether a member is required in every case.
func (p Place) Requires(name string) bool {
	return slices.ContainsFunc(p.Always, func(n *schema.Node) bool { return slices.Contains(n.Required, name) })
}

// Declarations returns the schemas that "properties" gives to a member.
func (p Place) Declarations(name string) []*schema.Node {
	return p.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{n.Property(name)} }).Nodes()
}

// Member returns the place of a member. The schemas that declare it come before
// those that only match its name.
func (p Place) Member(name string) Place {
	return p.evaluatedMember(name).orUnevaluated(p, func(n *schema.Node) *schema.Node { return n.UnevaluatedProperties })
}

func (p Place) evaluatedMember(name string) Place {
	collect := func(nodes []*schema.Node) []*schema.Node {
		var declared, matched []*schema.Node
		for _, n := range nodes {
			schemas := MemberSchemas(n, name)
			if n.Property(name) != nil {
				declared, schemas = append(declared, schemas[0]), schemas[1:]
			}
			matched = append(matched, schemas...)
		}
		return append(declared, matched...)
	}
	return Place{collect(p.Always), collect(p.Conditional)}
}

// MemberSchemas returns the schemas that one node applies to a member.
func MemberSchemas(n *schema.Node, name string) (schemas []*schema.Node) {
	if sub := n.Property(name); sub != nil {
		schemas = append(schemas, sub)
	}
	for _, p := range n.PatternProperties {
		if matched, _ := p.Pattern.Matcher.TryMatch(name); matched {
			schemas = append(schemas, p.Schema)
		}
	}
	if schemas == nil && n.AdditionalProperties != nil {
		schemas = append(schemas, n.AdditionalProperties)
	}
	return schemas
}

// Item returns the place of an item.
func (p Place) Item(i int) Place {
	item := p.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{ItemSchema(n, i)} }).
		orUnevaluated(p, func(n *schema.Node) *schema.Node { return n.UnevaluatedItems })
	item.Conditional = append(item.Conditional, p.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{n.Contains} }).Nodes()...)
	return item
}

// ItemSchema returns the schema that one node applies to an item, or nil.
func ItemSchema(n *schema.Node, i int) *schema.Node {
	if i < len(n.PrefixItems) {
		return n.PrefixItems[i]
	}
	return n.Items
}

// Prefix returns the index from which all items have the same place.
func (p Place) Prefix() (length int) {
	for _, n := range p.Nodes() {
		length = max(length, len(n.PrefixItems))
	}
	return length
}

// below returns the place of a part, given the schemas that each node has for it.
func (p Place) below(schemas func(*schema.Node) []*schema.Node) Place {
	collect := func(nodes []*schema.Node) (found []*schema.Node) {
		for _, n := range nodes {
			for _, sub := range schemas(n) {
				if sub != nil && !slices.Contains(found, sub) {
					found = append(found, sub)
				}
			}
		}
		return found
	}
	return Place{collect(p.Always), collect(p.Conditional)}
}

// orUnevaluated gives a part that has no schemas those of its container's unevaluated keyword.
func (p Place) orUnevaluated(container Place, keyword func(*schema.Node) *schema.Node) Place {
	if len(p.Always)+len(p.Conditional) > 0 {
		return p
	}
	return Place{Conditional: container.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{keyword(n)} }).Nodes()}
}

// nameList is a list of member names, each once.
type nameList struct {
	list []string
	seen map[string]bool
}

func (l *nameList) add(more ...string) {
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	for _, name := range more {
		if !l.seen[name] {
			l.list, l.seen[name] = append(l.list, name), true
		}
	}
}

// declaredBy returns the members that nodes name in properties or required.
func declaredBy(nodes []*schema.Node) []string {
	var l nameList
	for _, n := range nodes {
		for _, p := range n.Properties {
			l.add(p.Name)
		}
	}
	for _, n := range nodes {
		l.add(n.Required...)
	}
	return l.list
}

// conditions returns the schemas that apply to the same value as nodes only in
// some cases: the given branches, and the consequences of unresolved conditions.
func conditions(nodes, branches []*schema.Node, resolved map[*schema.Node]bool) []*schema.Node {
	branches = slices.Clip(branches)
	for _, n := range nodes {
		if !resolved[n] {
			branches = append(branches, n.Then, n.Else)
		}
		for _, d := range n.DependentSchemas {
			branches = append(branches, d.Schema)
		}
	}
	return schema.Branches(branches...)
}

package instance

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// Place is the schemas that describe one position in a value.
type Place struct {
	Sure  []*schema.Node // those that apply there
	Maybe []*schema.Node // those that apply only under some condition
}

// At returns the place where all the nodes apply.
func At(nodes ...*schema.Node) Place { return Place{Sure: nodes} }

// Nodes returns all of the place's schemas, the sure ones first.
func (p Place) Nodes() []*schema.Node { return slices.Concat(p.Sure, p.Maybe) }

// Variant is a place at which one branch of each union has been chosen. Its
// lists also hold all the schemas that theirs apply to the same value.
type Variant struct {
	Place
	record bool // a generated writer holds such an object in a struct, not in a map
}

// maxVariants is how far the unions at one place are multiplied out.
const maxVariants = 1024

// Key returns a text that is the same for places with the same schemas.
func (r *Reading) Key(p Place) string {
	var ids []int
	for i, nodes := range [][]*schema.Node{p.Sure, p.Maybe} {
		for _, n := range nodes {
			if r.ids[n] == 0 {
				r.ids[n] = len(r.ids) + 1
			}
			ids = append(ids, r.ids[n]<<1|i)
		}
	}
	slices.Sort(ids)
	return pack(slices.Compact(ids))
}

// Variants returns a variant for each way to choose among a place's unions.
func (r *Reading) Variants(p Place) []Variant {
	key := r.Key(p)
	if r.variants[key] == nil {
		r.variants[key] = variants(p, func(_, _ []*schema.Node) bool { return true })
	}
	return r.variants[key]
}

// VariantOf returns the first variant that v belongs to, or else p as a whole.
func (r *Reading) VariantOf(p Place, v *Value) Variant {
	for _, variant := range r.Variants(p) {
		if r.Holds(r.Term(variant.Sure...), v) {
			return variant
		}
	}
	return p.Whole()
}

// Whole returns the variant in which no branch is chosen.
func (p Place) Whole() Variant {
	return variants(p, func(_, _ []*schema.Node) bool { return false })[0]
}

// variants chooses among the unions that split accepts. The branches of the
// others count as schemas that may apply.
func variants(p Place, split func(sure, union []*schema.Node) bool) []Variant {
	var all []Variant
	var choose func(v Place, added []*schema.Node, unions [][]*schema.Node, ways int)
	choose = func(v Place, added []*schema.Node, unions [][]*schema.Node, ways int) {
		v.Sure, v.Maybe, unions = slices.Clip(v.Sure), slices.Clip(v.Maybe), slices.Clip(unions)
		for _, root := range added {
			for _, n := range root.Conjuncts() {
				if slices.Contains(v.Sure, n) {
					continue
				}
				v.Sure, v.Maybe, unions = append(v.Sure, n), append(v.Maybe, n.Then, n.Else), append(unions, n.AnyOf, n.OneOf)
				for _, d := range n.DependentSchemas {
					v.Maybe = append(v.Maybe, d.Schema)
				}
			}
		}
		for i, union := range unions {
			if len(union) > 0 && (ways == 1 || ways*len(union) <= maxVariants) && split(v.Sure, union) {
				for _, branch := range union {
					choose(v, []*schema.Node{branch}, unions[i+1:], ways*len(union))
				}
				return
			}
			v.Maybe = append(v.Maybe, union...)
		}
		record := slices.ContainsFunc(v.Sure, namesMembers) || slices.ContainsFunc(schema.Branches(v.Maybe...), declaresMembers)
		v.Maybe = schema.Branches(append(v.Maybe, p.Maybe...)...)
		all = append(all, Variant{v, record})
	}
	choose(Place{}, p.Sure, nil, 1)
	return all
}

func declaresMembers(n *schema.Node) bool { return len(n.Properties)+len(n.Required) > 0 }

func namesMembers(n *schema.Node) bool {
	_, listed := n.Keywords["properties"]
	return listed || declaresMembers(n) || len(n.PatternProperties) > 0
}

// Names returns the members that a variant declares, in the order of its files.
func (v Variant) Names() []string {
	var names []string
	seen := map[string]bool{}
	add := func(more ...string) {
		for _, name := range more {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	for _, n := range v.Nodes() {
		for _, p := range n.Properties {
			add(p.Name)
		}
		add(n.Required...)
		for _, d := range n.DependentRequired {
			add(d.Required...)
		}
	}
	return names
}

// below returns the place of a part, given the schemas that each node has for it.
func (v Variant) below(schemas func(*schema.Node) []*schema.Node) Place {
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
	return Place{collect(v.Sure), collect(v.Maybe)}
}

// orElse gives a place that has no schemas those of an unevaluated keyword.
func (p Place) orElse(unevaluated Place) Place {
	if len(p.Sure)+len(p.Maybe) > 0 {
		return p
	}
	return Place{Maybe: unevaluated.Nodes()}
}

// Member returns the place of a member.
func (v Variant) Member(name string) Place {
	return v.below(func(n *schema.Node) []*schema.Node { return memberSchemas(n, name) }).
		orElse(v.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{n.UnevaluatedProperties} }))
}

func memberSchemas(n *schema.Node, name string) (schemas []*schema.Node) {
	if sub := n.Property(name); sub != nil {
		schemas = append(schemas, sub)
	}
	for _, p := range n.PatternProperties {
		if p.Pattern.Matcher.Match(name) {
			schemas = append(schemas, p.Schema)
		}
	}
	if schemas == nil && n.AdditionalProperties != nil {
		schemas = append(schemas, n.AdditionalProperties)
	}
	return schemas
}

// Item returns the place of an item.
func (v Variant) Item(i int) Place {
	p := v.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{itemSchema(n, i)} }).
		orElse(v.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{n.UnevaluatedItems} }))
	p.Maybe = append(p.Maybe, v.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{n.Contains} }).Nodes()...)
	return p
}

func itemSchema(n *schema.Node, i int) *schema.Node {
	if i < len(n.PrefixItems) {
		return n.PrefixItems[i]
	}
	return n.Items
}

// Prefix returns the index from which all items have the same place.
func (v Variant) Prefix() (length int) {
	for _, n := range v.Nodes() {
		length = max(length, len(n.PrefixItems))
	}
	return length
}

// Part returns the place of value.Items[i].
func (v Variant) Part(value *Value, i int) Place {
	if value.Kind == wire.Object {
		return v.Member(value.Names[i])
	}
	return v.Item(i)
}

// Entry is a schema for members that are not declared one by one.
type Entry struct {
	Schema  *schema.Node
	Pattern *schema.Pattern // nil for additionalProperties and unevaluatedProperties
	Names   Term            // the names that it is for
	sure    bool            // it applies to all of them
}

// Entries returns those of a variant's entries that constrain something.
func (r *Reading) Entries(v Variant) []Entry {
	var entries []Entry
	for i, n := range v.Nodes() {
		sure := i < len(v.Sure)
		for _, p := range n.PatternProperties {
			entries = append(entries, Entry{p.Schema, p.Pattern, r.pattern(p.Pattern), sure})
		}
		for _, rest := range []*schema.Node{n.AdditionalProperties, n.UnevaluatedProperties} {
			if t := r.Term(rest); t != True && t != False {
				entries = append(entries, Entry{rest, nil, r.additionalNames(n), sure && rest == n.AdditionalProperties})
			}
		}
	}
	return entries
}

// Kinds returns the kinds that a value which satisfies t may have, at most.
func (s *Solver) Kinds(t Term) wire.Kind { return s.may(s.resolve(t)) }

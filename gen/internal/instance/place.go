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

// Direct replaces each schema that is only a reference by its target, so that a
// definition is worked on once however often it is used.
func (p Place) Direct() Place {
	direct := func(nodes []*schema.Node) (targets []*schema.Node) {
		for _, n := range nodes {
			for n.Ref != nil && isBareReference(n) {
				n = n.Ref
			}
			targets = append(targets, n)
		}
		return targets
	}
	return Place{direct(p.Sure), direct(p.Maybe)}
}

func isBareReference(n *schema.Node) bool {
	for keyword := range n.Keywords {
		if keyword != "$ref" && keyword != "title" && keyword != "description" {
			return false
		}
	}
	return true
}

// Variant is a place at which one branch of each union has been chosen. Its
// lists also hold all the schemas that theirs apply to the same value.
type Variant struct {
	Place
	anyOfs [][]*schema.Node // those of the unions whose other branches may hold too
	record bool             // a generated writer holds such an object in a struct, not in a map
}

// maxVariants is how far the unions at one place are multiplied out.
const maxVariants = 64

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

type union struct {
	branches  []*schema.Node
	inclusive bool
}

// variants chooses among the unions that split accepts. The branches of the
// others count as schemas that may apply.
func variants(p Place, split func(sure, branches []*schema.Node) bool) []Variant {
	var all []Variant
	var choose func(v Variant, added []*schema.Node, unions []union, ways int)
	choose = func(v Variant, added []*schema.Node, unions []union, ways int) {
		v.Sure, v.Maybe, unions = slices.Clip(v.Sure), slices.Clip(v.Maybe), slices.Clip(unions)
		for _, root := range added {
			for _, n := range root.Conjuncts() {
				if slices.Contains(v.Sure, n) {
					continue
				}
				v.Sure, v.Maybe, unions = append(v.Sure, n), append(v.Maybe, n.Then, n.Else), append(unions, union{n.AnyOf, true}, union{n.OneOf, false})
				for _, d := range n.DependentSchemas {
					v.Maybe = append(v.Maybe, d.Schema)
				}
			}
		}
		for i, u := range unions {
			if n := len(u.branches); n == 0 || ways > 1 && ways*n > maxVariants || !split(v.Sure, u.branches) {
				v.Maybe = append(v.Maybe, u.branches...)
				continue
			}
			if u.inclusive {
				v.anyOfs = append(slices.Clip(v.anyOfs), u.branches)
			}
			for _, branch := range u.branches {
				choose(v, []*schema.Node{branch}, unions[i+1:], ways*len(u.branches))
			}
			return
		}
		v.record = slices.ContainsFunc(v.Sure, namesMembers) ||
			slices.ContainsFunc(schema.Branches(v.Maybe...), declaresMembers) && !isRaw(p.Sure)
		v.Maybe = schema.Branches(append(v.Maybe, p.Maybe...)...)
		all = append(all, v)
	}
	choose(Variant{}, p.Sure, nil, 1)
	return all
}

// isRaw reports whether a generated type keeps objects as raw JSON, as it does
// where any type may be valid and only conditions give objects a shape.
func isRaw(sure []*schema.Node) bool {
	return !slices.ContainsFunc(sure, func(root *schema.Node) bool {
		return slices.ContainsFunc(root.Conjuncts(), func(n *schema.Node) bool {
			return n.Kinds != wire.Any || n.AdditionalProperties != nil || slices.ContainsFunc(slices.Concat(n.AnyOf, n.OneOf), func(branch *schema.Node) bool {
				return slices.ContainsFunc(branch.Conjuncts(), namesMembers)
			})
		})
	})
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

// Requires reports whether a variant requires a member under every condition.
func (v Variant) Requires(name string) bool {
	return slices.ContainsFunc(v.Sure, func(n *schema.Node) bool { return slices.Contains(n.Required, name) })
}

// OwnRules returns the demands of a variant's sure schemas, without those that
// only apply other schemas to the same value: the variant lists these itself.
func (r *Reading) OwnRules(v Variant) (rules []Rule) {
	for _, n := range v.Sure {
		rules = append(rules, r.Rules(n)...)
	}
	return slices.DeleteFunc(rules, func(rule Rule) bool {
		return rule.Keyword == "$ref" || rule.Keyword == "allOf" || rule.Keyword == "anyOf" || rule.Keyword == "oneOf"
	})
}

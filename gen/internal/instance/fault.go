package instance

import (
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// Path leads to a part of a value, by indexes into Items.
type Path []int

// Follow returns the part of v, and its JSON Pointer.
func (p Path) Follow(v *Value) (part *Value, pointer string) {
	for _, i := range p {
		step := "/" + strconv.Itoa(i)
		if v.Kind == wire.Object {
			step = wire.PointerTo(v.Names[i])
		}
		v, pointer = v.Items[i], pointer+step
	}
	return v, pointer
}

// Replace returns a copy of v with another part.
func (p Path) Replace(v, part *Value) *Value {
	if len(p) == 0 {
		return part
	}
	return v.With(p[0], p[1:].Replace(v.Items[p[0]], part))
}

// Fault is a clause that a part of a value violates.
type Fault struct {
	Clause
	Path Path
}

// Blame returns the innermost reason why one of the nodes refuses v, if one does.
func (r *Reading) Blame(v *Value, nodes ...*schema.Node) (Fault, bool) {
	for _, n := range nodes {
		for _, rule := range r.Rules(n) {
			if !r.Holds(rule.Term, v) {
				return r.blameRule(rule.Clause, v), true
			}
		}
	}
	return Fault{}, false
}

func (r *Reading) blameRule(c Clause, v *Value) Fault {
	n := c.Node
	var inPlace []*schema.Node
	switch c.Keyword {
	case "$ref", "allOf":
		inPlace = append([]*schema.Node{n.Ref}, n.AllOf...)
	case "then":
		inPlace = append(inPlace, n.Then)
	case "else":
		inPlace = append(inPlace, n.Else)
	case "dependentSchemas":
		i := slices.IndexFunc(n.DependentSchemas, func(d schema.Property) bool { return d.Name == c.Name })
		inPlace = append(inPlace, n.DependentSchemas[i].Schema)
	case "anyOf":
		inPlace = r.likelyBranch(n.AnyOf, v)
	case "oneOf":
		inPlace = r.likelyBranch(n.OneOf, v)
	case "properties", "patternProperties", "additionalProperties", "prefixItems", "items":
		return r.blamePart(c, v)
	}
	if fault, ok := r.Blame(v, inPlace...); ok {
		return fault
	}
	return Fault{Clause: c}
}

func (r *Reading) blamePart(c Clause, v *Value) Fault {
	for i, part := range v.Items {
		if fault, ok := r.Blame(part, partSchema(c, v, i)); ok {
			if fault.Keyword == "false" {
				fault.Clause = c
			}
			return Fault{fault.Clause, append(Path{i}, fault.Path...)}
		}
	}
	return Fault{Clause: c}
}

// partSchema returns the schema that a clause applies to v.Items[i], or nil.
func partSchema(c Clause, v *Value, i int) *schema.Node {
	n := c.Node
	switch c.Keyword {
	case "properties":
		if v.Names[i] == c.Name {
			return n.Property(c.Name)
		}
	case "patternProperties":
		for _, p := range n.PatternProperties {
			if p.Pattern.Source == c.Name && p.Pattern.Matcher.Match(v.Names[i]) {
				return p.Schema
			}
		}
	case "additionalProperties":
		if slices.Contains(memberSchemas(n, v.Names[i]), n.AdditionalProperties) {
			return n.AdditionalProperties
		}
	default:
		if (i < len(n.PrefixItems)) == (c.Keyword == "prefixItems") {
			return itemSchema(n, i)
		}
	}
	return nil
}

// likelyBranch returns the branch that v was meant for: the only one that
// refuses neither its type nor its tag.
func (r *Reading) likelyBranch(branches []*schema.Node, v *Value) []*schema.Node {
	likely := slices.DeleteFunc(slices.Clone(branches), func(n *schema.Node) bool { return r.Kinds(r.Term(n))&v.Kind == 0 })
	if len(likely) > 1 {
		likely = slices.DeleteFunc(likely, func(branch *schema.Node) bool {
			return slices.ContainsFunc(branch.Declared(), func(p schema.Property) bool {
				tag := v.Member(p.Name)
				return tag != nil && slices.ContainsFunc(p.Schema.Conjuncts(), func(n *schema.Node) bool {
					return len(n.Enum) == 1 && !r.Holds(r.Term(n), tag)
				})
			})
		})
	}
	if len(likely) != 1 {
		return nil
	}
	return likely
}

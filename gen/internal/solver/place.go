package solver

import (
	"cmp"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// stepsPerStoredNode is the charge for remembering one schema of a place. It
// makes the budget of steps bound that memory too.
const stepsPerStoredNode = 8

// Key returns a text that is the same for places with the same schemas.
func (s *Solver) Key(p model.Place) string {
	var ids []int
	for i, nodes := range [][]*schema.Node{p.Always, p.Conditional} {
		for _, n := range nodes {
			if s.nodeIDs[n] == 0 {
				s.nodeIDs[n] = len(s.nodeIDs) + 1
			}
			ids = append(ids, s.nodeIDs[n]<<1|i)
		}
	}
	s.spent += stepsPerStoredNode * len(ids)
	slices.Sort(ids)
	return pack(slices.Compact(ids))
}

// Alternatives is [model.Place.Alternatives], remembered for each place.
func (s *Solver) Alternatives(p model.Place) []model.Place {
	key := s.Key(p)
	if s.alternatives[key] == nil {
		s.alternatives[key] = p.Alternatives()
		for _, alternative := range s.alternatives[key] {
			s.spent += stepsPerStoredNode * (len(alternative.Always) + len(alternative.Conditional))
		}
	}
	return s.alternatives[key]
}

// AlternativeOf returns the first alternative of p that v belongs to, with its
// index. If there is none, it returns p as a whole and -1.
func (r *Reading) AlternativeOf(p model.Place, v *jsonvalue.Value) (model.Place, int) {
	for i, alternative := range r.Alternatives(p) {
		if r.Holds(r.Term(alternative.Always...), v) {
			return alternative, i
		}
	}
	return p.Whole(), -1
}

// PlaceOfChild returns the place of v.Child(i), given the place of v.
func PlaceOfChild(p model.Place, v *jsonvalue.Value, i int) model.Place {
	if v.IsObject() {
		return p.Member(v.Members[i].Name)
	}
	return p.Item(i)
}

// OwnRules returns the rules of an alternative's unconditional schemas. It leaves
// out those that only apply other schemas, which the alternative lists itself.
func (r *Reading) OwnRules(p model.Place) (rules []Rule) {
	for _, n := range p.Always {
		rules = append(rules, r.Rules(n)...)
	}
	return slices.DeleteFunc(rules, func(rule Rule) bool {
		return rule.Keyword == "$ref" || rule.Keyword == "allOf" || rule.Keyword == "anyOf" || rule.Keyword == "oneOf"
	})
}

// OwnTerm returns the values that an alternative allows, whether or not other branches match them too.
func (r *Reading) OwnTerm(p model.Place) Term {
	var terms []Term
	for _, rule := range r.OwnRules(p) {
		terms = append(terms, rule.Term)
	}
	return r.And(terms...)
}

// DeclaredMembers returns the objects that have no members but those that a place
// declares, tests or describes, and all values that are not objects. A place that
// declares nothing allows any member.
func (r *Reading) DeclaredMembers(p model.Place) Term {
	names := p.Names()
	if names == nil {
		return True
	}
	return r.members(r.And(r.oneOfNames(names).Not(), r.describedNames(p).Not()), False)
}

// describedNames returns the names that a place's entries describe or its conditions test.
func (r *Reading) describedNames(p model.Place) Term {
	names := []Term{r.oneOfNames(p.TestedNames())}
	for _, e := range r.Entries(p) {
		names = append(names, e.Names)
	}
	return r.Or(names...)
}

// Entry is a schema for members that are not declared one by one.
type Entry struct {
	Schema  *schema.Node
	Pattern *schema.Pattern // nil for additionalProperties and unevaluatedProperties
	Names   Term            // the names that it applies to
}

// Entries returns the entries of a place that describe a value. To allow or to
// forbid every value is not to describe one.
func (r *Reading) Entries(p model.Place) []Entry {
	var entries []Entry
	for _, n := range p.Nodes() {
		for _, p := range n.PatternProperties {
			entries = append(entries, Entry{p.Schema, p.Pattern, r.pattern(p.Pattern)})
		}
		for _, others := range []*schema.Node{n.AdditionalProperties, n.UnevaluatedProperties} {
			if t := r.Term(others); t != False && (t != True || others != nil && slices.ContainsFunc(schema.Branches(others), hasSubschemas)) {
				entries = append(entries, Entry{others, nil, r.additionalNames(n)})
			}
		}
	}
	return entries
}

// hasSubschemas reports whether a node has a structure, even if it allows every value.
func hasSubschemas(n *schema.Node) bool {
	return len(n.Properties)+len(n.PatternProperties)+len(n.PrefixItems) > 0 ||
		cmp.Or(n.If, n.Not, n.Items, n.AdditionalProperties, n.PropertyNames) != nil
}

package solver

import (
	"maps"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// evaluation says which members and items a valid value has had evaluated. Each
// entry maps some of them to the condition on the whole value under which they are.
type evaluation struct {
	names    map[string]Term
	patterns map[Term]Term // by a term on names
	prefixes map[int]Term  // by length
	contents map[Term]Term // by a term on items
}

// maxConditions limits the patterns and "contains" schemas that evaluate only
// under a condition. Each one doubles the term for an unevaluated keyword.
const maxConditions = 10

// evaluation leaves out the node's own unevaluated keywords.
func (r *Reading) evaluation(n *schema.Node) *evaluation {
	if e, ok := r.evaluated[n]; ok {
		return e
	}
	e := &evaluation{map[string]Term{}, map[Term]Term{}, map[int]Term{len(n.PrefixItems): True}, map[Term]Term{}}
	for _, p := range n.Properties {
		e.names[p.Name] = True
	}
	for _, p := range n.PatternProperties {
		e.patterns[r.pattern(p.Pattern)] = True
	}
	if n.AdditionalProperties != nil {
		e.patterns[True] = True
	}
	if n.Items != nil {
		e.contents[True] = True
	}
	if n.Contains != nil && n.ContainsEvaluates {
		e.contents[r.read(n.Contains)] = True
	}
	include := func(sub *schema.Node, condition Term) {
		if sub == nil {
			return
		}
		inner := r.evaluation(sub)
		mergeConditions(r.Solver, e.names, inner.names, condition)
		mergeConditions(r.Solver, e.patterns, inner.patterns, condition)
		mergeConditions(r.Solver, e.prefixes, inner.prefixes, condition)
		mergeConditions(r.Solver, e.contents, inner.contents, condition)
		if sub.UnevaluatedProperties != nil {
			mergeConditions(r.Solver, e.patterns, map[Term]Term{True: True}, condition)
		}
		if sub.UnevaluatedItems != nil {
			mergeConditions(r.Solver, e.contents, map[Term]Term{True: True}, condition)
		}
	}
	for _, sub := range append(slices.Clip(n.AllOf), n.Ref) {
		include(sub, True)
	}
	for _, sub := range slices.Concat(n.AnyOf, n.OneOf) {
		include(sub, r.read(sub))
	}
	if n.If != nil {
		include(n.If, r.read(n.If))
		include(n.Then, r.read(n.If))
		include(n.Else, r.read(n.If).Not())
	}
	for _, d := range n.DependentSchemas {
		include(d.Schema, r.Member(d.Name, False).Not())
	}
	r.evaluated[n] = e
	return e
}

func mergeConditions[K string | int | Term](s *Solver, into, from map[K]Term, condition Term) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		t := s.And(from[key], condition)
		if before, ok := into[key]; ok {
			t = s.Or(before, t)
		}
		into[key] = t
	}
}

func (r *Reading) unevaluatedProperties(n *schema.Node, rest Term) Term {
	e := r.evaluation(n)
	names := slices.Sorted(maps.Keys(e.names))
	return r.when(wire.Object, r.cases(e.patterns, func(covered Term) Term {
		parts := []Term{r.members(r.Or(covered, r.oneOfNames(names)).Not(), rest)}
		for _, name := range names {
			if !r.holds(covered, jsonvalue.String(name)) {
				parts = append(parts, r.Or(e.names[name], r.Member(name, rest)))
			}
		}
		return r.And(parts...)
	}))
}

func (r *Reading) unevaluatedItems(n *schema.Node, rest Term) Term {
	e := r.evaluation(n)
	return r.when(wire.Array, r.cases(e.contents, func(covered Term) Term {
		var options []Term
		for _, length := range slices.Sorted(maps.Keys(e.prefixes)) {
			options = append(options, r.And(e.prefixes[length], r.itemsFrom(length, r.Or(covered, rest))))
		}
		return r.Or(options...)
	}))
}

// cases returns the values that satisfy term(covered), where covered is the
// union of some keys whose conditions they meet. More keys only make that easier.
func (r *Reading) cases(conditions map[Term]Term, term func(covered Term) Term) Term {
	always := False
	var sometimes []Term
	for _, key := range slices.Sorted(maps.Keys(conditions)) {
		if conditions[key] == True {
			always = r.Or(always, key)
		} else {
			sometimes = append(sometimes, key)
		}
	}
	if len(sometimes) > maxConditions {
		r.inexact = true
		return True
	}
	var split func(covered Term, keys []Term) Term
	split = func(covered Term, keys []Term) Term {
		if len(keys) == 0 || covered == True {
			return term(covered)
		}
		return r.Or(split(covered, keys[1:]), r.And(conditions[keys[0]], split(r.Or(covered, keys[0]), keys[1:])))
	}
	return split(always, sometimes)
}

package solver

import (
	"iter"
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/wire"
)

// objectGoal is what the atoms ask of an object.
type objectGoal struct {
	*search
	least, most int
	names       []string          // the members that are asked about by name
	terms       map[string][]Term // what each of them satisfies, if it is there
	present     map[string]bool   // those that must be there; it holds no false
	every       []*formula        // opMembers that hold
	some        []*formula        // opMembers that some member violates
}

func (b *search) gatherObject() *objectGoal {
	g := &objectGoal{search: b, terms: map[string][]Term{}, present: map[string]bool{}}
	g.least, g.most = b.sizes()
	b.steps -= 4 * len(b.atoms)
	for _, t := range b.atoms {
		switch f := b.formula(t); {
		case f.op == opMember && t.negated():
			g.constrain(f.text, f.args[0].Not())
			g.present[f.text] = true
		case f.op == opMember:
			g.constrain(f.text, f.args[0])
		case f.op == opMembers && t.negated():
			g.some = append(g.some, f)
		case f.op == opMembers:
			g.every = append(g.every, f)
		}
	}
	return g
}

func (g *objectGoal) constrain(name string, t Term) {
	if g.terms[name] == nil {
		g.names = append(g.names, name)
	}
	g.terms[name] = append(g.terms[name], t)
}

// member returns the goal for a member that also satisfies more.
func (g *objectGoal) member(name string, more Term) Term {
	terms := append(slices.Clip(g.terms[name]), more)
	for _, f := range g.every {
		if g.holds(f.args[1], jsonvalue.String(name)) {
			terms = append(terms, f.args[0])
		}
	}
	return g.And(terms...)
}

func (g *objectGoal) find() result {
	if max(g.least, len(g.present)) > g.most {
		return empty
	}
	for _, name := range g.names {
		if g.present[name] && g.isEmpty(g.member(name, True)) {
			return empty
		}
	}
	return g.violate(g.some)
}

// violate chooses a member to violate each of the rules, and then builds the object.
func (g *objectGoal) violate(rules []*formula) result {
	if len(rules) == 0 {
		return g.build()
	}
	nameGoal, valueGoal := rules[0].args[1], rules[0].args[0].Not()
	r := empty
	for candidate := range g.candidates(nameGoal, valueGoal) {
		if candidate.outcome != Found || g.steps < 0 {
			r = undecided
			continue
		}
		name := candidate.value.Str()
		names, terms, present := g.names, g.terms[name], g.present[name]
		if !present && len(g.present) == g.most || g.isEmpty(g.member(name, valueGoal)) {
			continue
		}
		g.constrain(name, valueGoal)
		g.present[name] = true
		if r = r.or(g.violate(rules[1:])); r.outcome == Found {
			break
		}
		if g.names, g.terms[name] = names, terms; !present {
			delete(g.present, name)
		}
	}
	return r
}

// candidates yields the known names that satisfy nameGoal, and then new ones.
func (g *objectGoal) candidates(nameGoal, valueGoal Term) iter.Seq[result] {
	return func(yield func(result) bool) {
		for _, name := range g.names {
			if v := jsonvalue.String(name); g.holds(nameGoal, v) && !yield(found(v)) {
				return
			}
		}
		// Rules that always apply go first, since they can rule out every name at once.
		nameGoal = g.And(g.newName(), nameGoal)
		for _, f := range g.every {
			if g.isEmpty(g.And(nameGoal, f.args[1].Not())) {
				valueGoal = g.And(valueGoal, f.args[0])
			}
		}
		g.newNames(nameGoal, valueGoal, slices.Concat(g.every, g.some), yield)
	}
}

func (g *objectGoal) newName() Term {
	return g.And(g.Kind(wire.String), g.oneOfNames(g.names).Not())
}

// newNames yields one name for each combination of the rules that can apply to
// a name, since that is all that tells new names apart. The rules end in g.some.
func (g *objectGoal) newNames(nameGoal, valueGoal Term, rules []*formula, yield func(result) bool) bool {
	if g.steps < 0 {
		yield(undecided)
		return false
	}
	if g.isEmpty(valueGoal) || g.isEmpty(nameGoal) {
		return true
	}
	if len(rules) == 0 {
		return yield(g.near(nameGoal, jsonvalue.String("extra")))
	}
	names, narrowed := rules[0].args[1], valueGoal
	if len(rules) > len(g.some) {
		narrowed = g.And(valueGoal, rules[0].args[0])
	}
	return g.newNames(g.And(nameGoal, names.Not()), valueGoal, rules[1:], yield) &&
		g.newNames(g.And(nameGoal, names), narrowed, rules[1:], yield)
}

// build takes the members that must be there and those of the hint, and then
// others until there are enough. No member constrains another by now.
func (g *objectGoal) build() result {
	var members []jsonvalue.Member
	taken, spare := map[string]bool{}, g.most-len(g.present)
	shortfall := empty // the outcome if there are too few
	take := func(name string) Outcome {
		r := g.near(g.member(name, True), g.hint.Get(name))
		if r.outcome == Found {
			members, taken[name] = append(members, jsonvalue.Field(name, r.value)), true
		} else {
			shortfall = shortfall.or(r)
		}
		return r.outcome
	}
	if g.hint != nil {
		for _, name := range g.hint.Names() {
			if (g.present[name] || spare > 0) && take(name) == Found && !g.present[name] {
				spare--
			}
		}
	}
	known := g.names
	defer func() { g.names = known }()
	g.names = slices.SortedStableFunc(slices.Values(known), func(a, b string) int { return g.declarationOrder[a] - g.declarationOrder[b] })
	for _, name := range g.names {
		if g.present[name] && !taken[name] {
			if outcome := take(name); outcome != Found {
				return result{outcome: outcome}
			}
		}
	}
	for next := 0; len(members) < g.least; next++ {
		if next == len(g.names) {
			r := g.usableName(taken)
			if r.outcome != Found {
				return shortfall.or(r)
			}
			g.names = append(g.names, r.value.Str())
		}
		if !taken[g.names[next]] {
			take(g.names[next])
		}
	}
	return found(jsonvalue.Object(members...))
}

// usableName finds a new name under which some value may stand.
func (g *objectGoal) usableName(taken map[string]bool) result {
	g.steps -= 20
	guess := "extra" + strconv.Itoa(len(g.names))
	if !taken[guess] && g.terms[guess] == nil && g.steps > 0 && g.solve(g.member(guess, True)).outcome == Found {
		return found(jsonvalue.String(guess))
	}
	r := empty
	g.newNames(g.newName(), True, slices.Concat(g.every, g.some), func(name result) bool {
		if name.outcome == Found && g.solve(g.member(name.value.Str(), True)).outcome != Found {
			name = undecided
		}
		r = r.or(name)
		return r.outcome != Found
	})
	return r
}

package solver

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/wire"
)

// search looks for a value of one kind.
type search struct {
	*Solver
	goal Term
	kind wire.Kind
	hint *jsonvalue.Value // nil, or of that kind

	asserted  map[Term]bool
	trail     []Term       // the keys of asserted, in order
	atoms     []Term       // those that the kind's theory must satisfy
	choices   []Term       // those that are disjunctions
	exhausted map[Term]int // how often a choice has run out of options
}

func (s *Solver) searchKind(goal Term, kind wire.Kind, hint *jsonvalue.Value) result {
	if s.may(goal)&kind == 0 {
		return empty
	}
	s.steps -= 10
	b := search{Solver: s, goal: goal, kind: kind, hint: hint, asserted: map[Term]bool{}, exhausted: map[Term]int{}}
	return b.try(goal)
}

// try searches on the assumption that t holds.
func (b *search) try(t Term) result {
	if b.steps < 0 {
		return undecided
	}
	trail, atoms, choices := len(b.trail), len(b.atoms), len(b.choices)
	r := empty
	if b.assert(t) {
		r = b.decide()
	}
	for _, t := range b.trail[trail:] {
		delete(b.asserted, t)
	}
	b.trail, b.atoms, b.choices = b.trail[:trail], b.atoms[:atoms], b.choices[:choices]
	return r
}

// decided reports whether the kind or an assertion makes a resolved term hold.
func (b *search) decided(t Term) bool { return b.must(t)&b.kind != 0 || b.asserted[t] }

// assert records that t holds, and reports false if it obviously cannot.
func (b *search) assert(t Term) bool {
	b.steps -= 3
	t = b.resolve(t)
	if b.decided(t) || b.decided(t.Not()) {
		return b.decided(t)
	}
	b.asserted[t], b.trail = true, append(b.trail, t)
	f := b.formula(t)
	switch {
	case f.op != opAnd:
		b.atoms = append(b.atoms, t)
	case !t.negated():
		return !slices.ContainsFunc(f.args, func(arg Term) bool { return !b.assert(arg) })
	default:
		options, met := b.options(t, b.decided)
		if !met && len(options) < 2 {
			return len(options) == 1 && b.assert(options[0])
		}
		if !met {
			b.choices = append(b.choices, t)
		}
	}
	return true
}

// options returns the ways to satisfy a choice whose opposites are not implied,
// or reports that one of them has been taken.
func (b *search) options(choice Term, implied func(Term) bool) (options []Term, met bool) {
	args := b.formula(choice).args
	b.steps -= len(args)
	if slices.ContainsFunc(args, func(arg Term) bool { return b.decided(b.resolve(arg).Not()) }) {
		return nil, true
	}
	for _, arg := range args {
		if arg = b.resolve(arg); !implied(arg) {
			options = append(options, arg.Not())
		}
	}
	return options, false
}

// openChoice is a choice with two options or more.
type openChoice struct {
	term    Term
	options []Term
}

func (b *search) decide() result {
	if r, ok := b.enumerate(); ok {
		return r
	}
	open, ok := b.propagate()
	if !ok {
		return empty
	}
	r := b.theory()
	if r.outcome == Empty {
		return r
	}
	// Splitting first on what has run out before avoids proving the same failure
	// under each combination of choices that have nothing to do with it.
	slices.SortStableFunc(open, func(x, y openChoice) int {
		if order := b.exhausted[y.term] - b.exhausted[x.term]; order != 0 {
			return order
		}
		return len(x.options) - len(y.options)
	})
	unmet := slices.IndexFunc(open, func(c openChoice) bool { return r.outcome == Undecided || !b.holds(c.term, r.value) })
	switch {
	case unmet < 0:
		return r
	case b.exhausted[open[0].term] > 0:
		return b.split(open[0])
	}
	return b.split(open[unmet])
}

func (b *search) split(choice openChoice) result {
	r := empty
	for _, option := range choice.options {
		if r = r.or(b.try(option)); r.outcome == Found {
			return r
		}
	}
	b.exhausted[choice.term]++
	return r
}

// propagate takes every option that is the last of its choice. It returns the
// choices that remain, or false if one has no option left.
func (b *search) propagate() ([]openChoice, bool) {
	for len(b.choices) > 0 {
		known := implications{search: b, memo: map[Term]bool{}}
		if b.kind == wire.Object {
			known.object = b.gatherObject()
		}
		var open []openChoice
		before := len(b.trail)
		for _, choice := range b.choices {
			options, met := b.options(choice, known.implied)
			switch {
			case met:
			case len(options) > 1:
				open = append(open, openChoice{choice, options})
			default:
				if b.exhausted[choice]++; len(options) == 0 || !b.assert(options[0]) {
					return nil, false
				}
			}
		}
		if len(b.trail) == before {
			return open, true
		}
	}
	return nil, true
}

// implications finds some of the terms that follow from the assertions.
type implications struct {
	*search
	object *objectGoal
	memo   map[Term]bool
}

func (k implications) implied(t Term) bool {
	k.steps -= 2
	t = k.resolve(t)
	if k.decided(t) || k.decided(t.Not()) {
		return k.decided(t)
	}
	verdict, ok := k.memo[t]
	if ok {
		return verdict
	}
	switch f := k.formula(t); {
	case f.op == opAnd && t.negated():
		verdict = slices.ContainsFunc(f.args, func(arg Term) bool { return k.implied(arg.Not()) })
	case f.op == opAnd:
		verdict = !slices.ContainsFunc(f.args, func(arg Term) bool { return !k.implied(arg) })
	case f.op == opMember && t.negated():
		verdict = k.object.present[f.text] && k.isEmpty(k.object.member(f.text, f.args[0]))
	case f.op == opMember:
		verdict = k.isEmpty(k.object.member(f.text, f.args[0].Not()))
	}
	k.memo[t] = verdict
	return verdict
}

// enumerate tries every candidate on the whole goal, if they are few enough to list.
func (b *search) enumerate() (result, bool) {
	var candidates []*jsonvalue.Value
	switch b.kind {
	case wire.Null:
		candidates = []*jsonvalue.Value{jsonvalue.Null()}
	case wire.Boolean:
		candidates = []*jsonvalue.Value{jsonvalue.Bool(false), jsonvalue.Bool(true)}
	}
	for _, t := range b.atoms {
		if f := b.formula(t); f.op == opEnum && !t.negated() && (candidates == nil || len(f.values) < len(candidates)) {
			candidates = f.values
		}
	}
	for _, v := range candidates {
		if b.steps < 0 {
			return undecided, true
		}
		if v.Kind == b.kind && b.holds(b.goal, v) {
			return found(v), true
		}
	}
	return empty, candidates != nil
}

// theory looks for a value that satisfies the atoms.
func (b *search) theory() result {
	if r, ok := b.enumerate(); ok {
		return r
	}
	switch b.kind {
	case wire.String:
		return b.findString()
	case wire.Array:
		return b.gatherArray().find()
	case wire.Object:
		return b.gatherObject().find()
	default:
		return b.findNumber()
	}
}

// sizes returns the bounds that the atoms put on the value's length.
func (b *search) sizes() (least, most int) {
	b.steps -= len(b.atoms)
	most = unbounded
	for _, t := range b.atoms {
		if f := b.formula(t); f.op == opSize && t.negated() {
			most = min(most, f.n-1)
		} else if f.op == opSize {
			least = max(least, f.n)
		}
	}
	return least, most
}

// Package solver finds a small JSON value that satisfies some schemas and
// violates others, or proves that there is none. It serves both the witnesses
// of breaking changes and examples.
//
// A Reading turns schemas into terms: Boolean formulas over a few atoms such as
// "at least 5" and "member x satisfies this term". The Solver takes one JSON
// type at a time. It asks that type's theory for a value that satisfies the
// atoms that must hold, and splits on a disjunction only when that value
// violates it. The theories of arrays and objects ask the Solver for their parts.
package solver

import (
	"math"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// Outcome is what a search came to.
type Outcome uint8

// The outcomes of a search.
const (
	Empty     Outcome = iota // proved: no value satisfies the term
	Found                    // here is a value
	Undecided                // beyond the solver's means or its budget
)

// budget is the work allowed for one question. It is counted in steps of about
// one formula visited, not in time, so that answers are the same on any machine.
const budget = 40_000_000

// maxDepth limits the nesting of the values that are searched for.
const maxDepth = 2000

// maxSize is the length of the longest JSON text that the solver builds.
const maxSize = 4 << 20

// maxTerms bounds the solver's memory. With more terms, every question is undecided.
const maxTerms = 1 << 20

const unbounded = math.MaxInt

// Solver makes terms and answers questions about them. It remembers its
// answers, and is not safe for concurrent use.
type Solver struct {
	formulas []*formula
	interned map[signature]Term
	compiled map[automatonKey]*automaton
	verdicts map[verdictKey]bool

	examples         map[string][]string // what schemas offer for a pattern, by its source
	declarationOrder map[string]int      // the order in which schemas first declare members

	nodeIDs      map[*schema.Node]int
	alternatives map[string][]model.Place

	answers     map[Term]*answer
	provisional []Term // the goals in answers with no value, which may rest on an assumption

	steps   int // left for the current question
	spent   int // on all the questions before it
	depth   int
	inexact bool // some term only approximates its schema, so nothing can be proved
}

type result struct {
	value   *jsonvalue.Value
	outcome Outcome
}

var empty, undecided = result{outcome: Empty}, result{outcome: Undecided}

func found(v *jsonvalue.Value) result {
	if v.Size() > maxSize {
		return undecided
	}
	return result{v, Found}
}

// or returns the better of two attempts at one goal.
func (r result) or(other result) result {
	if r.outcome == Found || other.outcome == Empty {
		return r
	}
	return other
}

type answer struct {
	result
	consulted bool
}

// New returns a solver with no terms.
func New() *Solver {
	return &Solver{
		formulas:         []*formula{{may: wire.Any, must: wire.Any}},
		interned:         map[signature]Term{},
		compiled:         map[automatonKey]*automaton{},
		verdicts:         map[verdictKey]bool{},
		examples:         map[string][]string{},
		declarationOrder: map[string]int{},
		answers:          map[Term]*answer{},

		nodeIDs:      map[*schema.Node]int{},
		alternatives: map[string][]model.Place{},
	}
}

// Size returns how many terms the solver holds.
func (s *Solver) Size() int { return len(s.formulas) }

// BudgetExhausted reports whether the solver has used the steps or the memory that one job may use.
func (s *Solver) BudgetExhausted() bool { return s.spent > 4*budget || len(s.formulas) > maxTerms }

// Find looks for a small value that satisfies all the terms.
func (s *Solver) Find(terms ...Term) (*jsonvalue.Value, Outcome) { return s.Near(nil, terms...) }

// Near is like Find, but keeps as much of hint as it easily can.
func (s *Solver) Near(hint *jsonvalue.Value, terms ...Term) (*jsonvalue.Value, Outcome) {
	s.forgetVerdicts()
	s.steps = budget
	if len(s.formulas) > maxTerms {
		return nil, Undecided
	}
	r := s.near(s.And(terms...), hint)
	s.spent += budget - s.steps
	if s.steps < 0 {
		s.retract(0) // the next question may have the budget for these
	}
	s.provisional = s.provisional[:0]
	if s.inexact && r.outcome == Empty {
		return nil, Undecided
	}
	return r.value, r.outcome
}

func (s *Solver) near(goal Term, hint *jsonvalue.Value) result {
	if hint == nil {
		return s.solve(goal)
	}
	if s.holds(goal, hint) {
		return found(hint)
	}
	r := s.solve(goal)
	if r.outcome != Found {
		return r
	}
	return s.searchKind(goal, hint.Kind, hint).or(r)
}

// kindOrder is the order in which kinds are tried.
var kindOrder = [...]wire.Kind{wire.String, wire.Integer, wire.Fraction, wire.Boolean, wire.Null, wire.Object, wire.Array}

// solve assumes that a goal is empty while it works on it: the shallowest value
// that satisfies a goal has no part that does. If the goal then proves not to
// be empty, all that may have rested on the assumption is forgotten.
func (s *Solver) solve(goal Term) result {
	goal = s.resolve(goal)
	if a, ok := s.answers[goal]; ok {
		a.consulted = true
		return a.result
	}
	if s.steps < 0 || s.depth >= maxDepth {
		return undecided
	}
	a, mark := &answer{result: empty}, len(s.provisional)
	s.answers[goal] = a
	s.depth++
	r := empty
	for _, kind := range kindOrder {
		if r = r.or(s.searchKind(goal, kind, nil)); r.outcome == Found {
			break
		}
	}
	s.depth--
	if a.result = r; a.consulted && r.outcome != Empty {
		s.retract(mark)
	}
	if r.outcome != Found {
		s.provisional = append(s.provisional, goal)
	}
	return r
}

func (s *Solver) retract(mark int) {
	for _, goal := range s.provisional[mark:] {
		delete(s.answers, goal)
	}
	s.provisional = s.provisional[:mark]
}

func (s *Solver) isEmpty(goal Term) bool { return s.solve(goal).outcome == Empty }

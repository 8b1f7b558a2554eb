package solver

import (
	"math/big"
	"unicode/utf8"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/wire"
)

// verdictKey names one evaluation of a large formula. Remembering these keeps
// a diamond of references from costing its size as a tree.
type verdictKey struct {
	formula *formula
	value   *jsonvalue.Value
}

// Holds reports whether v satisfies t.
func (s *Solver) Holds(t Term, v *jsonvalue.Value) bool {
	s.forgetVerdicts()
	return s.holds(t, v)
}

func (s *Solver) forgetVerdicts() {
	if len(s.verdicts) > 1<<12 {
		s.verdicts = map[verdictKey]bool{}
	}
}

func (s *Solver) holds(t Term, v *jsonvalue.Value) bool {
	s.steps--
	t = s.resolve(t)
	f := s.formula(t)
	if f.must&v.Kind != 0 || f.may&v.Kind == 0 {
		return (f.must&v.Kind != 0) != t.negated()
	}
	if f.op != opAnd || f.weight < unknownWeight/4 {
		return s.evaluate(f, v) != t.negated()
	}
	verdict, ok := s.verdicts[verdictKey{f, v}]
	if !ok {
		verdict = s.evaluate(f, v)
		s.verdicts[verdictKey{f, v}] = verdict
	}
	return verdict != t.negated()
}

func (s *Solver) holdAll(terms []Term, v *jsonvalue.Value) bool {
	for _, t := range terms {
		if !s.holds(t, v) {
			return false
		}
	}
	return true
}

// evaluate takes a value of a kind that does not decide f by itself.
func (s *Solver) evaluate(f *formula, v *jsonvalue.Value) bool {
	switch f.op {
	case opEnum:
		return f.set[scalarOf(v)]
	case opMinimum:
		return v.Rat().Cmp(f.number) >= 0
	case opAbove:
		return v.Rat().Cmp(f.number) > 0
	case opMultiple:
		return isMultiple(v.Rat(), f.number)
	case opSize:
		if v.Kind == wire.String {
			return utf8.RuneCountInString(v.Str()) >= f.n
		}
		return v.Len() >= f.n
	case opPattern:
		return s.matches(f.pattern.Matcher, v.Str())
	case opFormat:
		return wire.Format(f.n).Valid(v.Str())
	case opItem:
		return f.n >= len(v.Items) || s.holds(f.args[0], v.Items[f.n])
	case opCount:
		count := 0
		for i := f.from; i < len(v.Items) && count < f.n; i++ {
			if s.holds(f.args[0], v.Items[i]) {
				count++
			}
		}
		return count == f.n
	case opUnique:
		keys := make(map[string]bool, len(v.Items))
		for _, item := range v.Items {
			keys[item.Canonical()] = true
		}
		s.steps -= v.Size()
		return len(keys) == len(v.Items)
	case opMember:
		member := v.Get(f.text)
		return member == nil || s.holds(f.args[0], member)
	case opMembers:
		for _, m := range v.Members {
			if s.holds(f.args[1], jsonvalue.String(m.Name)) && !s.holds(f.args[0], m.Value) {
				return false
			}
		}
		return true
	default:
		return s.holdAll(f.args, v)
	}
}

func (s *Solver) matches(p *wire.Pattern, text string) bool {
	if p.Backtracks() {
		s.steps -= 100
		if s.inexact {
			return false // rather than wait for another timeout
		}
	}
	matched, decided := p.TryMatch(text)
	s.inexact = s.inexact || !decided
	return matched
}

func isMultiple(n, step *big.Rat) bool { return new(big.Rat).Quo(n, step).IsInt() }

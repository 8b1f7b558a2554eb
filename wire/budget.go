package wire

import (
	"slices"
	"time"
)

// Budget is the time that backtracking patterns may take on one message: one
// second, plus one second for each megabyte. Share one among all the passes
// over a message, so that parsing it again does not restart the clock. The zero
// value is a full budget. A Budget is not safe for concurrent use.
type Budget struct {
	spent     time.Duration
	exhausted bool
}

const baseBudget = time.Second

// isExhausted reports whether the time has run out. From then on, every value
// that is validated against the budget is refused.
func (b *Budget) isExhausted() bool { return b != nil && b.exhausted }

// match runs a backtracking pattern on s, which is part of a text of textSize bytes.
func (b *Budget) match(p *Pattern, s string, textSize int) bool {
	if b.exhausted {
		return false
	}
	start := time.Now()
	matched, decided := p.TryMatch(s)
	b.spent += time.Since(start)
	b.exhausted = !decided || b.spent > baseBudget+time.Duration(textSize)*time.Microsecond
	return matched
}

// Match reports whether s matches p, and charges the time to b if p backtracks.
// A nil b is a full budget.
func (b *Budget) Match(p *Pattern, s string) bool {
	if b == nil || !p.Backtracks() {
		return p.Match(s)
	}
	return b.match(p, s, len(s))
}

// SetBudget charges backtracking patterns to b. Without one, a pass has a full budget.
func (c *validator) SetBudget(b *Budget) { c.budget = b }

// Backtracks reports whether any rule has a pattern that uses a [Budget].
func (rules Rules) Backtracks() bool {
	for i := range rules {
		r := &rules[i]
		if r.Pattern != nil && r.Pattern.Backtracks() ||
			slices.ContainsFunc(r.PatternProperties, func(p PatternProperty) bool { return p.Pattern.Backtracks() }) {
			return true
		}
	}
	return false
}

package solver

import (
	"math/big"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/wire"
)

// numberGoal is what the atoms ask of a number. Whether a bound is exclusive,
// and which values are ruled out by name, is left to the test of each candidate.
type numberGoal struct {
	*search
	least, most *big.Rat   // nil when unbounded
	step        *big.Rat   // it is a multiple of this, unless nil
	avoid       []*big.Rat // and of none of these
}

func (b *search) findNumber() result {
	g := numberGoal{search: b}
	if one := big.NewRat(1, 1); b.kind == wire.Integer {
		g.step = one
	} else {
		g.avoid = append(g.avoid, one)
	}
	for _, t := range b.atoms {
		switch f := b.formula(t); {
		case f.op == opEnum:
		case f.op == opMultiple && t.negated():
			g.avoid = append(g.avoid, f.number)
		case f.op == opMultiple:
			g.step = leastCommonMultiple(f.number, g.step)
		case t.negated() && (g.most == nil || f.number.Cmp(g.most) < 0):
			g.most = f.number
		case !t.negated() && (g.least == nil || f.number.Cmp(g.least) > 0):
			g.least = f.number
		}
	}
	if g.least != nil && g.most != nil && g.least.Cmp(g.most) >= 0 {
		return g.test(g.least)
	}
	if g.step != nil {
		return g.scan(g.step)
	}
	// An interval holds a number that fits, given enough decimal places.
	r := g.scan(big.NewRat(1, 2))
	for step := big.NewRat(1, 10); r.outcome == Empty; step.Mul(step, big.NewRat(1, 10)) {
		r = g.scan(step)
	}
	return r
}

func (g numberGoal) test(n *big.Rat) result {
	g.steps -= 20 * (1 + len(g.atoms))
	if v := jsonvalue.Number(n); v.Kind == g.kind && g.holdAll(g.atoms, v) {
		return found(v)
	}
	return empty
}

// scan tries the multiples of step, outward from the hint or from zero.
func (g numberGoal) scan(step *big.Rat) result {
	if slices.ContainsFunc(g.avoid, func(n *big.Rat) bool { return isMultiple(step, n) }) {
		return empty
	}
	start := new(big.Rat)
	if g.hint != nil {
		start = g.hint.Rat()
	}
	if g.below(start) {
		start = g.least
	} else if g.above(start) {
		start = g.most
	}
	ratio := new(big.Rat).Quo(start, step)
	down := new(big.Rat).SetInt(new(big.Int).Div(ratio.Num(), ratio.Denom()))
	down.Mul(down, step)
	for up := new(big.Rat).Add(down, step); !g.below(down) || !g.above(up); {
		if g.steps < 0 {
			return undecided
		}
		if r := g.test(down).or(g.test(up)); r.outcome == Found {
			return r
		}
		down, up = new(big.Rat).Sub(down, step), new(big.Rat).Add(up, step)
	}
	return empty
}

func (g numberGoal) below(n *big.Rat) bool { return g.least != nil && n.Cmp(g.least) < 0 }
func (g numberGoal) above(n *big.Rat) bool { return g.most != nil && n.Cmp(g.most) > 0 }

func leastCommonMultiple(a, b *big.Rat) *big.Rat {
	if b == nil {
		return a
	}
	// With a/b = p/q in lowest terms, the first common multiple is a×q.
	q := new(big.Rat).SetInt(new(big.Rat).Quo(a, b).Denom())
	return q.Mul(q, a)
}

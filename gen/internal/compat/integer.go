package compat

import (
	"math"
	"math/big"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
	"github.com/eventcontract/eventcontract/wire"
)

// integerType is the representation of an integer, with the values that it holds.
type integerType struct {
	name   string
	values solver.Term
}

// compareRanges finds the integers that both schemas allow and that only one
// revision's type can hold. No schema validator sees such a break.
func (a *aligner) compareRanges(p pair, old, match model.Place) {
	if p.conditional || (a.kinds(old)|a.kinds(match))&wire.Fraction != 0 {
		return
	}
	before, after := a.integerType(old), a.integerType(match)
	valid := a.writer.And(a.writer.Kind(wire.Integer), a.writer.Term(old.Always...), a.writer.Term(match.Always...))
	check := func(answer Answer, forward bool, writer, reader integerType, readers string) {
		if v, outcome := a.writer.Find(valid, writer.values, reader.values.Not()); outcome == solver.Found && answer.Verdict != Skipped {
			a.add(
				finding.New(a.keywordPos("x-go-type", match), ruleRange,
					"%s changes from %s to %s, and %s readers refuse %s", describe(p.pointer), before.name, after.name, readers, shorten(v.Raw)),
				finding.Change{
					Forward: forward, Replay: !forward, Pointer: p.pointer, Keyword: "x-go-type",
					Origin: originOf(stating("type", old), p.pointer), Old: wire.Quote(before.name), New: wire.Quote(after.name),
				},
			)
		}
	}
	check(a.report.Forward, true, after, before, "old")
	check(a.report.Replay, false, before, after, "new")
}

func (a *aligner) integerType(p model.Place) integerType {
	switch model.IntegerForm(p) {
	case model.Int:
		return integerType{"int64", a.writer.Between(big.NewRat(math.MinInt64, 1), big.NewRat(math.MaxInt64, 1))}
	case model.Uint:
		return integerType{"uint64", a.writer.Between(new(big.Rat), new(big.Rat).SetUint64(math.MaxUint64))}
	default:
		return integerType{"json.Number", solver.True}
	}
}

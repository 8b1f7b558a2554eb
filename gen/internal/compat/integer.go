package compat

import (
	"math"
	"math/big"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// goInteger is the Go type of an integer, with the values that it holds.
type goInteger struct {
	name   string
	values instance.Term
}

// compareRanges finds the integers that both schemas allow and that only one
// revision's Go type can hold. No validator of schemas sees such a break.
func (a *aligner) compareRanges(p pair, old, heir instance.Variant) {
	if p.partial || a.kinds(old.Place)&wire.Fraction != 0 || a.kinds(heir.Place)&wire.Fraction != 0 {
		return
	}
	before, after := a.goInteger(old), a.goInteger(heir)
	valid := a.writer.And(a.writer.Kind(wire.Integer), a.writer.Term(old.Sure...), a.writer.Term(heir.Sure...))
	check := func(answer *Answer, writer, reader goInteger, readers string) {
		if v, outcome := a.writer.Find(valid, writer.values, reader.values.Not()); outcome == instance.Found {
			answer.Verdict = Breaking
			a.report.Findings = append(a.report.Findings, finding.New(a.keywordPos("x-go-type", heir), ruleRange,
				"%s changes from %s to %s, and %s readers refuse %s; keep its Go type, or %s",
				describe(p.pointer), before.name, after.name, readers, shorten(v.Text), nextMajor))
		}
	}
	check(&a.report.Forward, after, before, "old")
	check(&a.report.Replay, before, after, "new")
}

func (a *aligner) goInteger(v instance.Variant) goInteger {
	w := a.writer
	signed := goInteger{"int64", w.Between(big.NewRat(math.MinInt64, 1), big.NewRat(math.MaxInt64, 1))}
	unsigned := goInteger{"uint64", w.Between(new(big.Rat), new(big.Rat).SetUint64(math.MaxUint64))}
	for _, n := range v.Sure {
		switch n.GoType {
		case unsigned.name:
			return unsigned
		case "json.Number":
			return goInteger{n.GoType, instance.True}
		}
	}
	// Bounds choose uint64 if they rule out negative values and reach beyond int64.
	allows := func(t instance.Term) bool {
		_, outcome := w.Find(w.Term(v.Sure...), w.Kind(wire.Integer), t)
		return outcome == instance.Found
	}
	capped := slices.ContainsFunc(v.Sure, func(n *schema.Node) bool { return n.Maximum != "" || n.ExclusiveMaximum != "" })
	if allows(w.And(unsigned.values, signed.values.Not())) && !allows(w.And(signed.values, unsigned.values.Not())) && (capped || !allows(signed.values)) {
		return unsigned
	}
	return signed
}

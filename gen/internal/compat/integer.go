package compat

import (
	"cmp"
	"math"
	"math/big"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/model"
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

// goInteger asks the plan what holds the integers of a variant.
func (a *aligner) goInteger(v instance.Variant) goInteger {
	integers := &schema.Document{Root: &schema.Node{Kinds: wire.Integer, AllOf: v.Sure}}
	if p, err := model.Build(model.Input{Payload: integers}); err == nil { // or else no code exists
		t := cmp.Or(p.Root.Elem.Type, p.Root)
		switch t.Form {
		case model.Int:
			return goInteger{"int64", a.writer.Between(big.NewRat(math.MinInt64, 1), big.NewRat(math.MaxInt64, 1))}
		case model.Uint:
			return goInteger{"uint64", a.writer.Between(new(big.Rat), new(big.Rat).SetUint64(math.MaxUint64))}
		default:
		}
	}
	return goInteger{"json.Number", instance.True}
}

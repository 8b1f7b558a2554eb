package compat

import (
	"cmp"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
	"github.com/eventcontract/eventcontract/wire"
)

// compareRanges finds the integers that both schemas allow and that only one
// revision's type can hold. No schema validator sees such a break.
func (a *aligner) compareRanges(p pair, old, match model.Place) {
	if p.conditional || (a.kinds(old)|a.kinds(match))&wire.Fraction != 0 {
		return
	}
	before, after := model.IntegerForm(old), model.IntegerForm(match)
	if before == after {
		return
	}
	valid := a.writer.And(a.writer.Kind(wire.Integer), a.writer.Term(old.Always...), a.writer.Term(match.Always...))
	check := func(answer Answer, forward bool, writer, reader model.Form, readers string) {
		if v, outcome := a.writer.Find(valid, a.writer.Range(writer), a.writer.Range(reader).Not()); outcome == solver.Found && answer.Verdict != Skipped {
			a.add(
				finding.New(a.keywordPos("x-go-type", match), ruleRange,
					"%s changes from %s to %s, and %s readers refuse %s", describe(p.pointer), nameOfInteger(before), nameOfInteger(after), readers, shorten(v.Raw)),
				finding.Change{
					Forward: forward, Replay: !forward, Pointer: p.pointer, Keyword: "x-go-type",
					Origin: originOf(schemaWithKeyword("type", old), p.pointer), Old: wire.Quote(nameOfInteger(before)), New: wire.Quote(nameOfInteger(after)),
				},
			)
		}
	}
	check(a.report.Forward, true, after, before, "old")
	check(a.report.Replay, false, before, after, "new")
}

func nameOfInteger(form model.Form) string {
	return cmp.Or(map[model.Form]string{model.Int: "int64", model.Uint: "uint64"}[form], "json.Number")
}

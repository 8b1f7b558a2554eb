package compat

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
)

// reportUndecided names the innermost place on which the solver gives up, and
// waives it. It reports whether other places remain to be decided.
func (d direction) reportUndecided(lenient *solver.Reading, waivers solver.Waivers) bool {
	root := position{writer: d.writers.schemas, reader: d.readers.schemas}
	search := undecidedSearch{direction: d, lenient: lenient, seen: map[[2]string]bool{}}
	p, found := search.within(root)
	if !found {
		p = root
	}
	reason := "the change is too complex"
	if slices.ContainsFunc(slices.Concat(p.writer.Whole().Nodes(), p.reader.Whole().Nodes()), func(n *schema.Node) bool { return n.Pattern != nil }) {
		reason = `its "pattern" is too complex to compare`
	}
	d.addUndecided(p, reason)
	for _, n := range p.reader.Dereferenced().Always {
		waivers[solver.Clause{Node: n}] = []solver.Term{solver.True}
	}
	return found && !d.reader.BudgetExhausted()
}

type undecidedSearch struct {
	direction
	lenient *solver.Reading
	seen    map[[2]string]bool
}

// within returns the first part of p, innermost first, on which the solver gives up.
func (s undecidedSearch) within(p position) (position, bool) {
	writers, readers := s.reader.Alternatives(p.writer), s.reader.Alternatives(p.reader)
	for i, j := range s.pairAlternatives(p.writer, p.reader) {
		if j < 0 {
			continue
		}
		w, r := writers[i], readers[j]
		var parts []position
		for _, name := range r.Names() {
			parts = append(parts, p.member(name, w, r))
		}
		if s.reader.Entries(r) != nil {
			parts = append(parts, p.member("*", w, r))
		}
		for i := range max(w.Prefix(), r.Prefix()) + 1 {
			parts = append(parts, p.item(i, w, r))
		}
		for _, part := range parts {
			if inner, found := s.at(part); found {
				return inner, true
			}
		}
	}
	return position{}, false
}

func (s undecidedSearch) at(p position) (position, bool) {
	key := [2]string{s.reader.Key(p.writer.Dereferenced()), s.reader.Key(p.reader.Dereferenced())}
	goal := s.reader.And(s.reader.Term(p.writer.Always...), s.lenient.Term(p.reader.Always...).Not())
	if s.seen[key] || goal == solver.False || s.reader.BudgetExhausted() {
		return position{}, false
	}
	s.seen[key] = true
	if inner, found := s.within(p); found {
		return inner, true
	}
	_, outcome := s.reader.Find(goal)
	return p, outcome == solver.Undecided
}

func (d direction) addUndecided(p position, reason string) {
	claim, before, after := "new readers accept all that old writers wrote", p.writer, p.reader
	if d.forward {
		claim, before, after = "old readers accept all that new writers write", p.reader, p.writer
	}
	d.add(
		finding.New(d.keywordPos("pattern", after.Whole()), ruleUndecided, "%s: could neither prove nor disprove that %s, because %s", describe(p.pointer), claim, reason),
		finding.Change{Kind: finding.Undecided, Forward: d.forward, Replay: !d.forward, Pointer: p.pointer, Origin: originOf(schemaWithKeyword("", before), p.pointer)},
	)
}

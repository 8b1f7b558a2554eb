package compat

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
)

// candidate is an alternative of the new revision.
type candidate struct {
	place       model.Place
	names       []string
	valid       solver.Term
	resemblance []int // to the old alternative at hand
}

func (a *aligner) candidates(alternatives []model.Place) []candidate {
	all := make([]candidate, len(alternatives))
	for i, v := range alternatives {
		all[i] = candidate{place: v, names: v.Names(), valid: a.writer.OwnTerm(v)}
	}
	return all
}

// matchingAlternatives returns the new alternatives that take the values of the old
// one at an index: the most similar that takes them all, or else each that takes some.
func (a *aligner) matchingAlternatives(old model.Place, index int, candidates []candidate) (matches []model.Place) {
	w, names, valid := a.writer, old.Names(), a.writer.OwnTerm(old)
	candidates = slices.Clone(candidates)
	for i := range candidates {
		s, shared := &candidates[i], 0
		if s.valid == valid && i == index {
			return []model.Place{s.place}
		}
		for _, name := range s.names {
			if slices.Contains(names, name) {
				shared++
			}
		}
		s.resemblance = []int{shared, -len(s.names), -max(i-index, index-i)}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return slices.Compare(y.resemblance, x.resemblance) })
	none := func(terms ...solver.Term) bool {
		_, outcome := w.Find(terms...)
		return outcome == solver.Empty
	}
	for i, s := range candidates {
		if w.BudgetExhausted() || none(valid, s.valid) {
			continue
		}
		written := w.And(valid, w.DeclaredMembers(old), w.WithoutNewMembers(solver.Revisions{Own: old, Later: s.place}))
		if none(written, s.valid.Not()) {
			return []model.Place{s.place}
		}
		if !none(written, s.valid) {
			matches = append(matches, s.place)
		}
		var rest []solver.Term
		for _, s := range candidates[i+1:] {
			rest = append(rest, s.valid)
		}
		if none(written, w.Or(rest...)) {
			break
		}
	}
	return matches
}

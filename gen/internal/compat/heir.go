package compat

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/instance"
)

// successor is a variant of the new revision.
type successor struct {
	instance.Variant
	names    []string
	valid    instance.Term
	likeness []int // to the old variant at hand
}

func (a *aligner) successors(variants []instance.Variant) []successor {
	all := make([]successor, len(variants))
	for i, v := range variants {
		all[i] = successor{Variant: v, names: v.Names(), valid: a.ownTerm(v)}
	}
	return all
}

// ownTerm returns the values that a variant allows, whatever its rivals do.
func (a *aligner) ownTerm(v instance.Variant) instance.Term {
	var terms []instance.Term
	for _, rule := range a.writer.OwnRules(v) {
		terms = append(terms, rule.Term)
	}
	return a.writer.And(terms...)
}

// heirs returns the new variants that take the values of the old one at an
// index: the likeliest that takes them all, or else each that takes some.
func (a *aligner) heirs(old instance.Variant, index int, successors []successor) (heirs []instance.Variant) {
	w, names, valid := a.writer, old.Names(), a.ownTerm(old)
	successors = slices.Clone(successors)
	for i := range successors {
		s, shared := &successors[i], 0
		if s.valid == valid && i == index {
			return []instance.Variant{s.Variant}
		}
		for _, name := range s.names {
			if slices.Contains(names, name) {
				shared++
			}
		}
		s.likeness = []int{shared, -len(s.names), -max(i-index, index-i)}
	}
	slices.SortStableFunc(successors, func(x, y successor) int { return slices.Compare(y.likeness, x.likeness) })
	none := func(terms ...instance.Term) bool {
		_, outcome := w.Find(terms...)
		return outcome == instance.Empty
	}
	for i, s := range successors {
		if w.Weary() || none(valid, s.valid) {
			continue
		}
		written := w.And(valid, w.DeclaredIn(old, s.Variant))
		if none(written, s.valid.Not()) {
			return []instance.Variant{s.Variant}
		}
		if !none(written, s.valid) {
			heirs = append(heirs, s.Variant)
		}
		var rest []instance.Term
		for _, s := range successors[i+1:] {
			rest = append(rest, s.valid)
		}
		if none(written, w.Or(rest...)) {
			break
		}
	}
	return heirs
}

package wire

import "slices"

// Explain returns the rules that a well-formed JSON text breaks, up to
// [MaxViolations] of them, or nil if it is valid. The budget may be nil.
func (rules Rules) Explain(root Ref, text string, show NameFilter, budget *Budget) []Violation {
	r := acquireReader(Limits{MaxBytes: len(text)})
	defer r.release()
	r.rules, r.budget, r.explaining = rules, budget, true
	if r.load(text, 0) {
		r.valid(root, 0)
	}
	switch {
	case r.overLimit:
		return []Violation{tooMuchMemory(r.limits).at("")}
	case r.budget.Exhausted():
		return []Violation{errTimeout.at("")}
	}
	var violations []Violation
	for _, f := range r.failures {
		v := f.at(pointerAt(text, int(r.tokens[f.token].start), show) + f.missing)
		if !slices.Contains(violations, v) {
			violations = append(violations, v)
		}
	}
	return violations
}

// Accepts reports whether a well-formed JSON text is valid against a rule.
func (rules Rules) Accepts(root Ref, text string) bool {
	r := acquireReader(noLimits)
	defer r.release()
	r.rules = rules
	return r.load(text, 0) && r.valid(root, 0) && !r.aborted()
}

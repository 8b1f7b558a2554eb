package wire

import "slices"

// Explain returns the rules that a well-formed JSON text breaks, up to 16 of
// them, and nil if it is valid. The budget may be nil.
func (rules Rules) Explain(root Ref, text string, show NameFilter, budget *Budget) []Violation {
	r := borrow(rules)
	r.budget = budget
	defer r.release()
	r.load(text, 0)
	r.explaining = true
	r.valid(root, 0)
	if r.budget.Exhausted() {
		return []Violation{{Rule: errTimeout.rule, Detail: errTimeout.detail}}
	}
	var violations []Violation
	for _, f := range r.failures {
		v := Violation{pointerAt(text, int(r.tokens[f.token].start), show) + f.missing, f.rule, f.detail}
		if !slices.Contains(violations, v) {
			violations = append(violations, v)
		}
	}
	return violations
}

// Accepts reports whether a well-formed JSON text passes a rule.
func (rules Rules) Accepts(root Ref, text string) bool {
	r := borrow(rules)
	defer r.release()
	r.load(text, 0)
	return r.valid(root, 0) && !r.budget.Exhausted()
}

// token returns the next value on the tape. Outer values come first, so the
// values within one are already there, with what is known about them.
func (r *Reader) token() (n int, ok bool) {
	if n, ok = r.find(r.pos); ok {
		return n, true
	}
	if r.skip(r.pos); r.fault != nil {
		return 0, false
	}
	r.load(r.text, r.pos)
	return 0, true
}

// Validate checks the next value against a rule, and leaves it to be read.
func (r *Reader) Validate(rule Ref) {
	if n, ok := r.token(); ok {
		r.Check(r.valid(rule, n) && !r.budget.Exhausted())
	}
}

// MatchBranch returns the branch of a rule's oneOf or anyOf that the next value
// matches, or -1. The value is left to be read.
func (r *Reader) MatchBranch(rule Ref) int {
	n, ok := r.token()
	if !ok {
		return -1
	}
	branches, only := r.rules[rule].OneOf, true
	if branches == nil {
		branches, only = r.rules[rule].AnyOf, false
	}
	if branch := r.branch(branches, n, only); !r.budget.Exhausted() {
		return branch
	}
	return -1
}

// Discriminator returns the string that the next value, an object, has as its member
// name. It refuses any other value. The object is left to be read, and the
// result is valid only until the Reader is closed.
func (r *Reader) Discriminator(name string) string {
	start := r.pos
	if r.text[start] != '{' {
		r.Refuse()
		return ""
	}
	if r.pos = r.findTag(name); r.fault != nil {
		return ""
	}
	tag := r.transient()
	if r.fault == nil {
		r.pos = start
	}
	return tag
}

// findTag returns the position of a member's value.
func (r *Reader) findTag(name string) int {
	// Looking ahead reads nested unions once for each level. When that has
	// cost as much as an index of the text would, it is time for the index.
	if r.peeked > 2*r.end() {
		if n, ok := r.token(); ok {
			if tag := r.member(n, name); tag != 0 {
				return int(r.tokens[tag].start)
			}
		}
		return r.stop(Invalid, r.pos, errSchema)
	}
	for i := r.pos; ; {
		other, next := r.memberName(r.space(i + 1))
		if i = r.space(next); other == name {
			r.peeked += i - r.pos
			return i
		}
		if i = r.space(r.skip(i)); r.text[i] != ',' {
			return r.stop(Invalid, r.pos, errSchema)
		}
	}
}

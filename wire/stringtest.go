package wire

import (
	"math"
	"slices"
)

// StringValidator is several rules for one string, merged so that it is quick to apply.
type StringValidator struct {
	length   Size
	format   Format
	patterns []*Pattern
	others   []func(string) bool
}

// Add makes the test apply one more rule.
func (t *StringValidator) Add(rules Rules, ref Ref) {
	r := &rules[ref]
	if !r.isPlain() || r.Format != NoFormat && t.format != NoFormat && r.Format != t.format {
		t.others = append(t.others, func(s string) bool { return rules.AcceptsString(ref, s) })
		return
	}
	t.length, t.format = t.length.Intersect(r.Length), max(t.format, r.Format)
	if r.Pattern != nil {
		t.patterns = append(t.patterns, r.Pattern)
	}
	if t.format != NoFormat { // every format is printable ASCII
		t.patterns = slices.DeleteFunc(t.patterns, (*Pattern).takesPrintable)
	}
	for _, sub := range r.AllOf {
		t.Add(rules, sub)
	}
}

// isPlain reports whether length, format, pattern and allOf are all that a rule asks of a string.
func (r *Rule) isPlain() bool {
	return !r.Never && (r.Kinds == 0 || r.Kinds&String != 0) && r.Enum == nil && r.AnyOf == nil && r.OneOf == nil &&
		r.Not == 0 && r.If == 0 && (r.Pattern == nil || !r.Pattern.Backtracks())
}

func (p *Pattern) takesPrintable() bool {
	p.once.Do(p.compile)
	return p.shortest == 0 && p.longest == math.MaxInt
}

// Valid reports whether s passes all the rules.
func (t *StringValidator) Valid(s string) bool {
	if !t.length.containsLength(s) || t.format != NoFormat && !t.format.Valid(s) {
		return false
	}
	for _, p := range t.patterns {
		if !p.Match(s) {
			return false
		}
	}
	for _, passes := range t.others {
		if !passes(s) {
			return false
		}
	}
	return true
}

// AcceptsAll reports whether every string of a format passes.
func (t *StringValidator) AcceptsAll(format Format) bool {
	return t.format == format && t.length.Min <= 1 && !t.length.HasMax && len(t.patterns)+len(t.others) == 0
}

// AcceptsString reports whether a string passes a rule.
func (rules Rules) AcceptsString(ref Ref, s string) bool {
	r := &rules[ref]
	if !r.isPlain() || r.AllOf != nil {
		return rules.Accepts(ref, Quote(s))
	}
	return r.Length.containsLength(s) && r.Format.Valid(s) && (r.Pattern == nil || r.Pattern.Match(s))
}

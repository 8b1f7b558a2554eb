package wire

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Rules is a JSON Schema as a table. Entry 0 is empty and accepts any value.
type Rules []Rule

// Ref is a place in [Rules]. As a keyword's value, 0 means that it is absent.
type Ref int32

// Rule is one schema. Its fields are the keywords of draft 2020-12.
type Rule struct {
	Never bool     // the schema false
	Kinds Kind     // 0 allows any
	Enum  []string // canonical JSON, sorted

	AllOf, AnyOf, OneOf []Ref
	Not, If, Then, Else Ref

	Minimum, ExclusiveMinimum string
	Maximum, ExclusiveMaximum string
	MultipleOf                string
	Fit                       Fit

	Length, ItemCount, MemberCount Size

	Pattern *Pattern
	Format  Format

	PrefixItems       []Ref
	Items             Ref
	UniqueItems       bool
	Contains          Ref
	ContainsCount     Size
	ContainsEvaluates bool
	UnevaluatedItems  Ref

	Properties            []Property // sorted by name
	PatternProperties     []PatternProperty
	AdditionalProperties  Ref
	PropertyNames         Ref
	Required              []string   // sorted
	Dependents            []Property // what the object must match if it has that member
	UnevaluatedProperties Ref

	// Shared marks a rule that is reached in several ways, whose verdicts are
	// remembered so that a diamond of references costs no more than a line.
	Shared bool
}

// Property is a member name with its rule.
type Property struct {
	Name string
	Rule Ref
}

// PatternProperty is the rule of the members whose names match a pattern.
type PatternProperty struct {
	Pattern *Pattern
	Rule    Ref
}

// Size is a range of counts. The zero Size allows any.
type Size struct {
	Min   int
	Below int // the maximum plus one; 0 for none
}

// Within returns the counts that both ranges allow.
func (s Size) Within(other Size) Size {
	if s.Below == 0 || other.Below != 0 && other.Below < s.Below {
		s.Below = other.Below
	}
	return Size{Min: max(s.Min, other.Min), Below: s.Below}
}

func (s Size) check(n int, minRule, maxRule, noun string) problem {
	switch {
	case n < s.Min:
		return problem{minRule, "must have at least " + counted(s.Min, noun)}
	case n >= s.Below && s.Below != 0:
		return problem{maxRule, "must have at most " + counted(s.Below-1, noun)}
	}
	return problem{}
}

func counted(n int, plural string) string {
	if n == 1 {
		return "1 " + strings.TrimSuffix(plural, "s")
	}
	return strconv.Itoa(n) + " " + plural
}

// Fit is a Go type that a number must fit.
type Fit uint8

// The Go types of numbers, after the zero Fit, which allows any number.
const (
	FitInt64 Fit = iota + 1
	FitUint64
	FitFloat64
)

// Property returns the rule that "properties" gives to name, or 0.
func (r *Rule) Property(name string) Ref {
	i, ok := slices.BinarySearchFunc(r.Properties, name, func(p Property, name string) int { return strings.Compare(p.Name, name) })
	if !ok {
		return 0
	}
	return r.Properties[i].Rule
}

// Declares reports whether any rule names a member.
func (rules Rules) Declares(name string) bool {
	for i := range rules {
		if rules[i].Property(name) != 0 || slices.Contains(rules[i].Required, name) {
			return true
		}
	}
	return false
}

// number applies the numeric keywords, exactly.
func (r *Rule) number(text string) problem {
	d := parseDecimal(text)
	switch {
	case r.Kinds&Number == Integer && !d.isInteger():
		return r.wrongKind()
	case r.Minimum != "" && d.compare(parseDecimal(r.Minimum)) < 0:
		return problem{"minimum", "must be at least " + r.Minimum}
	case r.ExclusiveMinimum != "" && d.compare(parseDecimal(r.ExclusiveMinimum)) <= 0:
		return problem{"exclusiveMinimum", "must be above " + r.ExclusiveMinimum}
	case r.Maximum != "" && d.compare(parseDecimal(r.Maximum)) > 0:
		return problem{"maximum", "must be at most " + r.Maximum}
	case r.ExclusiveMaximum != "" && d.compare(parseDecimal(r.ExclusiveMaximum)) >= 0:
		return problem{"exclusiveMaximum", "must be below " + r.ExclusiveMaximum}
	case r.MultipleOf != "" && !d.multipleOf(parseDecimal(r.MultipleOf)):
		return problem{"multipleOf", "must be a multiple of " + r.MultipleOf}
	}
	return problem{}
}

func (r *Rule) fit(text string) problem {
	switch r.Fit {
	case FitInt64:
		if _, ok := parseDecimal(text).int64(); !ok {
			return errInt64
		}
	case FitUint64:
		if _, ok := parseDecimal(text).uint64(); !ok {
			return errUint64
		}
	case FitFloat64:
		if !r.survivesFloat(text) {
			return errFloat64
		}
	}
	return problem{}
}

// survivesFloat reports whether the nearest float64, written out again, still
// passes the numeric keywords.
func (r *Rule) survivesFloat(text string) bool {
	if d := parseDecimal(text); d.len() <= exactDigits && d.exp > -290 && d.exp < 290 {
		return true
	}
	f := parseFloat(text)
	var room [32]byte
	return !math.IsInf(f, 0) && r.number(view(strconv.AppendFloat(room[:0], f, 'e', -1, 64))) == problem{}
}

func (r *Rule) wrongKind() problem { return problem{"type", "must be of type " + r.Kinds.String()} }

// HasLength reports whether s has at least least characters and, unless below
// is 0, fewer than below. It counts them only if its size in bytes cannot tell.
func HasLength(s string, least, below int) bool {
	return (len(s)+3)/4 >= least && (len(s) < below || below == 0) || countsWithin(s, least, below)
}

func countsWithin(s string, least, below int) bool {
	n := utf8.RuneCountInString(s)
	return n >= least && (n < below || below == 0)
}

// Distinct reports whether no item occurs twice.
func Distinct[S ~[]T, T comparable](items S) bool {
	if len(items) <= 24 {
		for i, item := range items {
			if slices.Contains(items[:i], item) {
				return false
			}
		}
		return true
	}
	seen := make(map[T]struct{}, len(items))
	for _, item := range items {
		seen[item] = struct{}{}
	}
	return len(seen) == len(items)
}

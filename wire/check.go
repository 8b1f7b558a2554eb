package wire

import (
	"slices"
	"strconv"
)

// checker interprets Rules over a tape.
type checker struct {
	rules Rules
	tape
	verdicts map[visit]bool // of shared rules
	scratch  []byte
	budget   *Budget // nil until it is set or needed

	explaining bool // go on after a failure, and note each one
	failures   []failure
}

type visit struct {
	rule  Ref
	token int32
}

type failure struct {
	token   int
	missing string // the pointer from there to a member that should exist
	problem
}

// MaxViolations is how many a refusal lists.
const MaxViolations = 16

func (c *checker) reset() {
	if c.tape.text != "" || c.budget != nil {
		*c = checker{tape: tape{tokens: keep(c.tokens)}, scratch: keep(c.scratch)}
	}
}

// load puts the well-formed value at offset on the tape, as token 0.
func (c *checker) load(text string, offset int) {
	c.index(text, offset)
	c.verdicts = nil
}

func absence(object int, name string) failure {
	return failure{object, PointerTo(name), problem{"required", "is missing"}}
}

// note keeps a failure if an explanation is wanted, and returns false.
func (c *checker) note(f failure) bool {
	if c.explaining {
		c.failures = append(c.failures, f)
		c.explaining = len(c.failures) < MaxViolations
	}
	return false
}

func (c *checker) fail(n int, p problem) bool { return c.note(failure{token: n, problem: p}) }

func (c *checker) expect(n int, p problem) bool { return p.rule == "" || c.fail(n, p) }

// test is valid with no explanation, for a rule that the value is free to fail.
func (c *checker) test(ref Ref, n int) bool {
	explaining := c.explaining
	c.explaining = false
	ok := c.valid(ref, n)
	c.explaining = explaining
	return ok
}

// valid reports whether token n passes a rule.
func (c *checker) valid(ref Ref, n int) bool {
	r := &c.rules[ref]
	if !r.Shared {
		return ref == 0 || c.apply(r, n)
	}
	key := visit{ref, int32(n)}
	ok, known := c.verdicts[key]
	if !known || !ok && c.explaining {
		ok = c.apply(r, n)
		if c.verdicts == nil {
			c.verdicts = map[visit]bool{}
		}
		c.verdicts[key] = ok
	}
	return ok
}

func (c *checker) apply(r *Rule, n int) bool {
	text := c.at(n)
	kind := kindByFirstByte[text[0]]
	if !c.allows(r, n, kind) {
		return false
	}
	ok := true
	switch kind {
	case Number:
		ok = c.expect(n, r.number(text)) && c.expect(n, r.fit(text))
	case String:
		ok = c.expect(n, c.stringProblem(r, unquote(text)))
	case Array:
		ok = c.array(r, n)
	case Object:
		ok = c.object(r, n)
	}
	if ok || c.explaining {
		ok = c.combined(r, n) && ok
	}
	if ok && (kind == Array && r.UnevaluatedItems != 0 || kind == Object && r.UnevaluatedProperties != 0) {
		return c.unevaluated(r, n)
	}
	return ok
}

// allows applies the keywords that settle what the value can be at all.
func (c *checker) allows(r *Rule, n int, kind Kind) bool {
	switch {
	case r.Never:
		return c.fail(n, problem{"false", "no value is allowed here"})
	case r.Kinds != 0 && r.Kinds&kind == 0:
		return c.explaining && c.fail(n, r.wrongKind())
	case r.Enum == nil:
		return true
	}
	if ok := c.listed(r.Enum, n); ok || !c.explaining {
		return ok
	}
	if len(r.Enum) == 1 {
		return c.fail(n, problem{"const", "must be the one value that the schema gives"})
	}
	return c.fail(n, problem{"enum", "must be one of the " + strconv.Itoa(len(r.Enum)) + " values that the schema lists"})
}

func (c *checker) listed(enum []string, n int) bool {
	// Respelling a large value at every level of its nesting would cost depth times size.
	if tokens := c.size(n); !slices.ContainsFunc(enum, func(text string) bool { return len(text) >= tokens }) {
		return false
	}
	c.scratch = c.appendCanonical(c.scratch[:0], n)
	_, ok := slices.BinarySearch(enum, view(c.scratch))
	return ok
}

func (c *checker) stringProblem(r *Rule, s string) problem {
	switch {
	case !r.Length.containsLength(s):
		return r.Length.check(len([]rune(s)), "minLength", "maxLength", "characters")
	case !r.Format.Valid(s):
		return problem{"format", "must be a valid " + r.Format.String()}
	case r.Pattern != nil && !c.matches(r.Pattern, s):
		return problem{"pattern", "must match the schema's pattern"}
	}
	return problem{}
}

// matches runs a pattern. Callers discard every result once the budget is exhausted.
func (c *checker) matches(p *Pattern, s string) bool {
	if !p.Backtracks() {
		return p.Match(s)
	}
	if c.budget == nil {
		c.budget = new(Budget)
	}
	return c.budget.match(p, s, len(c.tape.text))
}

func (c *checker) combined(r *Rule, n int) bool {
	ok := true
	for _, ref := range r.AllOf {
		if ok = c.valid(ref, n) && ok; !ok && !c.explaining {
			return false
		}
	}
	if r.AnyOf != nil && c.branch(r.AnyOf, n, false) < 0 {
		ok = c.noBranch(r.AnyOf, n, problem{"anyOf", "must match at least one alternative"})
	}
	if r.OneOf != nil && c.branch(r.OneOf, n, true) < 0 {
		ok = c.noBranch(r.OneOf, n, problem{"oneOf", "must match exactly one alternative"})
	}
	if r.Not != 0 && c.test(r.Not, n) {
		ok = c.fail(n, problem{"not", "matches a schema that it must not"})
	}
	if r.If != 0 {
		ok = c.valid(c.consequence(r, n), n) && ok
	}
	return ok
}

func (c *checker) consequence(r *Rule, n int) Ref {
	if c.test(r.If, n) {
		return r.Then
	}
	return r.Else
}

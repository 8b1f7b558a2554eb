package solver

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/ecma"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// pattern returns the strings that match p, and all values that are not strings.
func (s *Solver) pattern(p *schema.Pattern) Term {
	t := s.about(wire.String, formula{head: head{op: opPattern, text: cmp.Or(p.RE2, "/"+p.Source)}, pattern: p})
	if p.RE2 != "" {
		return t
	}
	if exact, ok := s.lookAheads(p.Source); ok {
		return s.when(wire.String, exact)
	}
	return t
}

// Approximation returns a regular expression that matches all that p does: no more,
// if p has an automaton.
func Approximation(p *schema.Pattern) string {
	if p.RE2 != "" {
		return p.RE2
	}
	wider, _ := relax(p.Source)
	return wider
}

// relax approximates a pattern that has no automaton. It returns a regular
// expression that matches at least as much, and one for each look-around that
// it leaves out. Any of them may be "", for none.
func relax(source string) (wider string, lookArounds []string) {
	regular := func(source string) string {
		re2, _, _ := ecma.Compile(source) // "" on failure
		return re2
	}
	var relaxed strings.Builder
	for rest := source; rest != ""; {
		token := patternToken.FindString(rest)
		switch rest = rest[len(token):]; {
		case strings.HasPrefix(token, "(?"):
			end := outermost(rest, ")")
			lookArounds = append(lookArounds, regular(rest[:end]))
			token, rest = "(?:)", rest[min(end+1, len(rest)):]
		case backReference.MatchString(token):
			token = `(?:[\s\S]*)`
		}
		relaxed.WriteString(token)
	}
	return regular(relaxed.String()), lookArounds
}

// lookAheads reads ^(?=a)(?!b)c, the usual form of a pattern that has no
// automaton of its own, as ^a and not ^b and ^c.
func (s *Solver) lookAheads(source string) (Term, bool) {
	rest, ok := strings.CutPrefix(source, "^")
	if !ok {
		return False, false
	}
	var parts []Term
	anchored := func(source string) Term {
		re2, matcher, err := ecma.Compile("^(?:" + source + ")")
		if ok = ok && err == nil && re2 != ""; !ok {
			return False
		}
		return s.pattern(&schema.Pattern{RE2: re2, Matcher: matcher})
	}
	for ok && (strings.HasPrefix(rest, "(?=") || strings.HasPrefix(rest, "(?!")) {
		end := outermost(rest[3:], ")") + 3
		t := anchored(rest[3:end])
		if rest[2] == '!' {
			t = t.Not()
		}
		parts, rest = append(parts, t), rest[min(end+1, len(rest)):]
	}
	t := s.And(append(parts, anchored(rest))...)
	return t, ok && outermost(rest, "|") == len(rest)
}

var (
	patternToken  = regexp.MustCompile(`(?s)\\(?:[1-9]\d*|k<[^>]*>|.)|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|.`)
	backReference = regexp.MustCompile(`^\\(?:[1-9]|k<)`)
)

// outermost returns where a token first stands outside all groups and classes,
// or else the pattern's length.
func outermost(pattern, token string) int {
	depth := 0
	for _, span := range patternToken.FindAllStringIndex(pattern, -1) {
		switch text := pattern[span[0]:span[1]]; {
		case text == token && depth == 0:
			return span[0]
		case text[0] == '(':
			depth++
		case text == ")":
			depth--
		}
	}
	return len(pattern)
}

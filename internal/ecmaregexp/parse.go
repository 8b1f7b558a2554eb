// Package ecmaregexp reads the regular expressions of ECMA-262, which JSON
// Schema uses, and translates them for the two engines that we run them on.
//
// Patterns are read in Unicode mode, with the leniency that real schemas need:
// any punctuation may be escaped, a brace or a bracket that opens nothing is
// text, octal escapes work, \A, \z and \Z are the ends of the text, and (?i)
// sets a flag until the end of its group.
//
// Some syntax of other dialects is an error in Unicode mode and has one meaning
// elsewhere, so it is read with that meaning: [[:alpha:]], {,3} and [^]].
// Expr.CheckDialect reports the syntax that has several.
package ecmaregexp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Expr is a parsed pattern.
type Expr struct {
	root       *node
	names      map[string][]int // the groups that each back-reference means, by number or name
	referenced map[int]bool
	ambiguity  string // the first construct that dialects read differently
}

// CheckDialect returns an error if the pattern has syntax from another dialect
// whose meaning differs from the one that Parse has given it.
func (e *Expr) CheckDialect() error {
	if e.ambiguity == "" {
		return nil
	}
	return errors.New(e.ambiguity)
}

type op uint8

const (
	opChar   op = iota // one character; text is in the syntax of package regexp
	opAssert           // text is a key of assertions
	opConcat
	opAlternate
	opRepeat
	opCapture
	opLook    // text opens the group, as in "(?<="
	opBackref // text is the group's number or name
)

type node struct {
	op       op
	text     string
	subs     []*node
	min, max int  // of a repeat; max is -1 for no limit
	lazy     bool // of a repeat
	fold     bool // of a back-reference that ignores case
	group    int  // of a capture
}

const maxNesting = 200

type parser struct {
	Expr
	rest           string
	flags          string // those of "ims" that are on
	groups         int
	depth          int
	refs           []string
	bracketInClass bool // some class so far holds an unescaped [

	failure string
	unread  int // the bytes that were left at the failure
}

// Parse reads a pattern. Its error says what is wrong and at which character.
func Parse(source string) (*Expr, error) {
	p := parser{rest: source, Expr: Expr{names: map[string][]int{}, referenced: map[int]bool{}}}
	if !utf8.ValidString(source) {
		return nil, errors.New("the text is not UTF-8")
	}
	if p.root = p.alternatives(); p.rest != "" {
		p.next()
		p.fail("unmatched )")
	}
	if p.failure != "" {
		return nil, fmt.Errorf("%s at character %d", p.failure, utf8.RuneCountInString(source[:len(source)-p.unread]))
	}
	for _, ref := range p.refs {
		if p.names[ref] == nil {
			return nil, fmt.Errorf("a back-reference names group %q, which does not exist", ref)
		}
		for _, group := range p.names[ref] {
			p.referenced[group] = true
		}
	}
	if _, _, found := p.emptyIteration(p.root); found {
		return nil, errors.New("a back-reference into a repeat whose iterations can be empty is not supported; make each iteration match a character")
	}
	return &p.Expr, nil
}

// fail records the first error and drops the rest of the pattern, so that every loop ends.
func (p *parser) fail(format string, args ...any) {
	if p.failure == "" {
		p.failure, p.unread = fmt.Sprintf(format, args...), len(p.rest)
	}
	p.rest = ""
}

func (p *parser) ambiguous(advice string) { p.ambiguity = cmp.Or(p.ambiguity, advice) }

func (p *parser) eat(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// eatMatch consumes a match of an anchored expression and returns its submatches.
func (p *parser) eatMatch(re *regexp.Regexp) []string {
	m := re.FindStringSubmatch(p.rest)
	if m != nil {
		p.rest = p.rest[len(m[0]):]
	}
	return m
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

func (p *parser) flag(letter string) bool { return strings.Contains(p.flags, letter) }

var (
	boundsSyntax       = regexp.MustCompile(`^\{(?:(\d+)(,?)|(,))(\d*)\}`)
	spacedBoundsSyntax = regexp.MustCompile(`^\{ *(?:\d+ *,?|,) *\d* *\}`)
	flagsSyntax        = regexp.MustCompile(`^\(\?([ims]+)\)`)
	modifiersSyntax    = regexp.MustCompile(`^\?([ims]*)(?:-([ims]*))?:`)
	lookSyntax         = regexp.MustCompile(`^\?<?[=!]`)
	nameSyntax         = regexp.MustCompile(`^\?P?<([\pL_$][\pL\pN\pM_$]*)>`)
	backrefSyntax      = regexp.MustCompile(`^\\(?:([1-9]\d*)|k<([^>\d][^>]*)>)`)
	assertSyntax       = regexp.MustCompile(`^(?:[$^]|\\[bBAzZ])`)
)

func (p *parser) alternatives() *node {
	branch := &node{op: opConcat}
	n := &node{op: opAlternate, subs: []*node{branch}}
	for p.rest != "" && p.rest[0] != ')' {
		if p.eat("|") {
			branch = &node{op: opConcat}
			n.subs = append(n.subs, branch)
		} else if m := p.eatMatch(flagsSyntax); m != nil {
			p.flags += m[1]
		} else {
			branch.subs = append(branch.subs, p.term())
		}
	}
	if len(n.subs) == 1 {
		return branch
	}
	return n
}

func (p *parser) term() *node {
	if m := p.eatMatch(assertSyntax); m != nil {
		if len(m[0]) == 1 && p.flag("m") {
			m[0] += "m"
		}
		return &node{op: opAssert, text: m[0]}
	}
	if !strings.HasPrefix(p.rest, "{,") && p.quantifier() != nil {
		p.fail("nothing to repeat")
	}
	atom := p.atom()
	repeat := p.quantifier()
	if repeat == nil {
		return atom
	}
	repeat.subs, repeat.lazy = []*node{atom}, p.eat("?")
	return repeat
}

func (p *parser) quantifier() *node {
	switch {
	case p.eat("*"):
		return &node{op: opRepeat, max: -1}
	case p.eat("+"):
		return &node{op: opRepeat, min: 1, max: -1}
	case p.eat("?"):
		return &node{op: opRepeat, max: 1}
	}
	m := p.eatMatch(boundsSyntax)
	if m == nil {
		if spacedBoundsSyntax.MatchString(p.rest) {
			p.ambiguous(`a repeat count with spaces in it is plain text; remove the spaces, or write \{`)
		}
		return nil
	}
	n := &node{op: opRepeat, min: count(m[1]), max: -1}
	if m[2]+m[3] == "" {
		n.max = n.min
	} else if m[4] != "" {
		if n.max = count(m[4]); n.max < n.min {
			p.fail("the bounds of a repeat are out of order")
		}
	}
	return n
}

// count reads a repeat count, and caps it at more than any message can hold.
func count(digits string) int {
	n, _ := strconv.Atoi(digits) // the largest int when out of range
	return min(n, math.MaxInt32/2)
}

func (p *parser) atom() *node {
	if p.eat("(") {
		return p.group()
	}
	if m := p.eatMatch(backrefSyntax); m != nil {
		p.refs = append(p.refs, m[1]+m[2])
		return &node{op: opBackref, text: m[1] + m[2], fold: p.flag("i")}
	}
	text := p.character()
	if p.flag("i") {
		text = "(?i:" + text + ")"
	}
	return &node{op: opChar, text: text}
}

// group reads what follows an opening parenthesis.
func (p *parser) group() *node {
	outer := p.flags
	n := &node{op: opConcat}
	if m := p.eatMatch(lookSyntax); m != nil {
		n.op, n.text = opLook, "("+m[0]
	} else if m := p.eatMatch(modifiersSyntax); m != nil {
		p.flags += m[1]
		for _, off := range m[2] {
			p.flags = strings.ReplaceAll(p.flags, string(off), "")
		}
	} else {
		p.groups++
		n.op, n.group = opCapture, p.groups
		p.names[strconv.Itoa(n.group)] = []int{n.group}
		if m := p.eatMatch(nameSyntax); m != nil {
			p.names[m[1]] = append(p.names[m[1]], n.group)
		} else if p.eat("?") {
			p.fail("ECMA-262 has no such kind of group")
		}
	}
	if p.depth++; p.depth > maxNesting {
		p.fail("groups nest more than %d deep", maxNesting)
	}
	n.subs = []*node{p.alternatives()}
	if !p.eat(")") {
		p.fail("missing )")
	}
	p.flags, p.depth = outer, p.depth-1
	return n
}

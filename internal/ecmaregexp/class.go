package ecmaregexp

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A set of characters is held as the text between the brackets of a class in
// the syntax of package regexp, so that joining texts is a union.
const (
	everything = `\x00-\x{10FFFF}`
	lineEnds   = `\n\r\x{2028}\x{2029}`
	spaces     = `\t-\r\p{Zs}\x{2028}\x{2029}\x{FEFF}`
)

// noRune marks a class member that is a set and not one character.
const noRune = -1

var (
	propertySyntax = regexp.MustCompile(`^([pP])\{([^}]*)\}`)
	controlSyntax  = regexp.MustCompile(`^c([A-Za-z])`)
	octalSyntax    = regexp.MustCompile(`^(?:[0-3][0-7]{0,2}|[4-7][0-7]?)`)
	pairSyntax     = regexp.MustCompile(`^u((?i)d[89ab][[:xdigit:]]{2})\\u((?i)d[c-f][[:xdigit:]]{2})`)
	hexSyntax      = regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|u\{0*((?:10|[[:xdigit:]])?[[:xdigit:]]{1,4})\})`)
)

// character reads an atom that matches one character.
func (p *parser) character() string {
	switch {
	case p.eat("."):
		if p.flag("s") {
			return class(false, everything)
		}
		return class(true, lineEnds)
	case p.eat("["):
		p.checkClassStart()
		return class(p.eat("^"), p.classMembers())
	case p.bracketInClass && strings.HasPrefix(p.rest, "]"):
		p.ambiguous(`classes do not nest, intersect or subtract; list the characters, or escape the brackets as \[ and \]`)
	}
	r, set := p.member()
	if r == noRune || utf16.IsSurrogate(r) {
		return class(false, set)
	}
	return set
}

func class(negated bool, set string) string {
	if set == "" {
		negated, set = !negated, everything
	}
	if negated {
		return "[^" + set + "]"
	}
	return "[" + set + "]"
}

func (p *parser) classMembers() string {
	var sets strings.Builder
	for first := true; first && leadingBracketSyntax.MatchString(p.rest) || !p.eat("]"); first = false {
		if p.rest == "" {
			p.fail("missing ]")
			break
		}
		if set, ok := p.posixClass(); ok {
			sets.WriteString(set)
			continue
		}
		p.bracketInClass = p.bracketInClass || p.rest[0] == '[' || strings.HasPrefix(p.rest[1:], "-[")
		low, set := p.member()
		if !strings.HasPrefix(p.rest, "-]") && p.eat("-") {
			if posixSyntax.MatchString(p.rest) {
				sets.WriteString(set + `\-`)
				continue
			}
			switch high, highSet := p.member(); {
			case low == noRune || high == noRune:
				set += `\-` + highSet
			case high < low:
				p.fail("a range is out of order")
			default:
				set = span(low, high)
			}
		}
		sets.WriteString(set)
	}
	return sets.String()
}

// member reads a character or an escape.
func (p *parser) member() (r rune, set string) {
	if !p.eat(`\`) {
		r = p.next()
		return r, span(r, r)
	}
	if m := p.eatMatch(propertySyntax); m != nil {
		set, known := property(m[2])
		if !known {
			p.fail("the Unicode property %q is unknown or not supported", m[2])
		} else if m[1] == "P" {
			set = complement(set)
		}
		return noRune, set
	}
	for _, letter := range []string{"d", "D", "w", "W"} {
		if p.eat(letter) {
			return noRune, `\` + letter
		}
	}
	switch {
	case p.eat("s"):
		return noRune, spaces
	case p.eat("S"):
		return noRune, complement(spaces)
	}
	r = p.escapedRune()
	return r, span(r, r)
}

// parseRune converts digits that are known to be a code point.
func parseRune(digits string, base int) rune {
	n, _ := strconv.ParseInt(digits, base, 32)
	return rune(n)
}

func (p *parser) escapedRune() rune {
	if m := p.eatMatch(pairSyntax); m != nil {
		return utf16.DecodeRune(parseRune(m[1], 16), parseRune(m[2], 16))
	}
	if m := p.eatMatch(hexSyntax); m != nil {
		return parseRune(m[1]+m[2]+m[3], 16)
	}
	if m := p.eatMatch(octalSyntax); m != nil {
		return parseRune(m[0], 8)
	}
	if m := p.eatMatch(controlSyntax); m != nil {
		return rune(m[1][0] % 32)
	}
	if p.rest == "" {
		p.fail("the pattern ends in a backslash")
	}
	r := p.next()
	if i := strings.IndexRune("btnvfr", r); i >= 0 {
		return '\b' + rune(i)
	}
	if isAlphanumeric(r) {
		p.fail(`the escape \%c is unknown or incomplete`, r)
	}
	return r
}

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// span returns the set of the characters from low to high. Both engines read
// it, and a single character also outside a class.
func span(low, high rune) string {
	switch {
	case utf16.IsSurrogate(low) && utf16.IsSurrogate(high):
		return "" // no string holds one
	case low == high:
		return escape(low)
	default:
		return escape(low) + "-" + escape(high)
	}
}

func escape(r rune) string {
	switch {
	case r < ' ' || r > '~' || r == '`':
		return fmt.Sprintf(`\x{%X}`, r)
	case strings.ContainsRune(`\.+*?()|[]{}^$-`, r):
		return `\` + string(r)
	default:
		return string(r)
	}
}

// complement returns the set of the characters that are not in set.
func complement(set string) string {
	if strings.HasPrefix(set, `\p{`) && strings.Index(set, "}") == len(set)-1 {
		return `\P` + set[2:]
	}
	return explicit(class(true, set))
}

// explicit returns the characters that the text of an opChar matches, as spans alone.
func explicit(text string) string {
	re, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		panic(err) // This package wrote the text.
	}
	var set strings.Builder
	switch re.Op {
	case syntax.OpAnyChar:
		return everything
	case syntax.OpAnyCharNotNL:
		return span(0, '\n'-1) + span('\n'+1, unicode.MaxRune)
	case syntax.OpLiteral:
		r := re.Rune[0]
		for f := unicode.SimpleFold(r); f != r && re.Flags&syntax.FoldCase != 0; f = unicode.SimpleFold(f) {
			set.WriteString(escape(f))
		}
		set.WriteString(escape(r))
	default:
		for i := 0; i < len(re.Rune); i += 2 {
			set.WriteString(span(re.Rune[i], re.Rune[i+1]))
		}
	}
	return set.String()
}

package ecmaregexp

import (
	"fmt"
	"strings"
)

const word = `[0-9A-Z_a-z]`

// assertions translates each assertion for both engines. ^m and $m are ^ and $ under the m flag.
var assertions = map[string]struct{ re2, backtracking string }{
	`^`:  {`^`, `\A`},
	`\A`: {`^`, `\A`},
	`$`:  {`$`, `\z`},
	`\z`: {`$`, `\z`},
	`\Z`: {`$`, `\z`},
	`\b`: {`\b`, `(?:(?<=` + word + `)(?!` + word + `)|(?<!` + word + `)(?=` + word + `))`},
	`\B`: {`\B`, `(?:(?<=` + word + `)(?=` + word + `)|(?<!` + word + `)(?!` + word + `))`},
	`^m`: {``, `(?<![^` + lineEnds + `])`},
	`$m`: {``, `(?![^` + lineEnds + `])`},
}

// Backtracking translates the pattern for github.com/dlclark/regexp2 with no
// options. Classes are written out, so both engines mean the same characters.
func (e *Expr) Backtracking() string {
	text, _ := e.backtracking(e.root, false)
	return text
}

// backtracking also returns the text that makes the engine forget n's captures.
// Inside a look-behind, text is matched backward.
func (e *Expr) backtracking(n *node, backward bool) (text, forget string) {
	if n.op == opLook {
		backward = strings.HasPrefix(n.text, "(?<")
	}
	texts := make([]string, len(n.subs))
	for i, sub := range n.subs {
		var inner string
		texts[i], inner = e.backtracking(sub, backward)
		forget += inner
	}
	switch n.op {
	case opChar:
		return class(false, explicit(n.text)), ""
	case opAssert:
		return assertions[n.text].backtracking, ""
	case opLook:
		return n.text + texts[0] + ")", forget
	case opBackref:
		for _, group := range e.names[n.text] {
			text += fmt.Sprintf(`(?(%d)\k<%[1]d>|)`, group) // a group that has captured nothing matches the empty text
		}
		if n.fold {
			text = "(?i:" + text + ")"
		}
		return text, ""
	case opCapture:
		if e.referenced[n.group] {
			return fmt.Sprintf("(?<%d>%s)", n.group, texts[0]), fmt.Sprintf("%s(?(%d)(?<-%[2]d>)|)", forget, n.group)
		}
	case opRepeat:
		// Each iteration starts with the captures of the last one forgotten.
		if backward {
			texts[0] += forget
		} else {
			texts[0] = forget + texts[0]
		}
		if text = n.join(texts) + quantifier(n.min, n.max); n.lazy {
			text += "?"
		}
		return text, forget
	}
	return n.join(texts), forget
}

// emptyIteration reports whether n can match the empty text, whether it has a
// group that is referred to, and whether both hold for an optional iteration of a
// repeat in it. ECMA-262 skips such an iteration; the engine takes it, and so
// would give the back-reference another text.
func (e *Expr) emptyIteration(n *node) (empty, referenced, found bool) {
	all, some := true, false
	for _, sub := range n.subs {
		subEmpty, subReferenced, subFound := e.emptyIteration(sub)
		all, some, referenced, found = all && subEmpty, some || subEmpty, referenced || subReferenced, found || subFound
	}
	switch n.op {
	case opChar:
		return false, false, false
	case opAlternate:
		return some, referenced, found
	case opRepeat:
		return all || n.min == 0, referenced, found || all && referenced && n.max != n.min && n.max != 1
	default:
		return all || n.op == opLook, referenced || e.referenced[n.group], found
	}
}

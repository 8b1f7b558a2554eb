package ecmaregexp

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// The parts of a subset of the syntax that JavaScript accepts in Unicode mode.
const (
	strictEscape = `\\(?:[tnvfr^$\\.*+?()[\]{}|/]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|u\{[[:xdigit:]]+\})`
	strictSet    = `\\(?:[dDsSwW]|[pP]\{(?:[A-Z][a-z]?|Script=\w+)\})`
	strictMember = `(?:[^\\[\]-]|\\-|` + strictEscape + `)`
	strictClass  = `\[\^?-?(?:` + strictSet + `|` + strictMember + `(?:-` + strictMember + `)?)*-?\]`
	strictToken  = `[^\\[\]{}]|\{\d+(?:,\d*)?\}|\\[bB1-9]|` + strictEscape + `|` + strictSet + `|` + strictClass
)

var (
	strictSyntax  = regexp.MustCompile(`^(?:` + strictToken + `)*$`)
	unusualGroup  = regexp.MustCompile(`\(\?(?:[^:=!<]|<[^=!])`)
	codePointText = regexp.MustCompile(`\\x\{[0-9A-F]+\}`)
)

// JavaScript returns a pattern with the meaning of source that JavaScript
// compiles in Unicode mode. That is source itself unless it may rely on the
// leniency of [Parse]. A back-reference that ignores case, which JavaScript
// cannot express, is widened to match any text.
func JavaScript(source string) (string, error) {
	e, err := Parse(source)
	switch {
	case err != nil:
		return "", err
	case strictSyntax.MatchString(source) && !unusualGroup.MatchString(source) && !e.root.repeatsLookaround():
		return source, nil
	}
	return e.javaScript(e.root), nil
}

func (n *node) repeatsLookaround() bool {
	return n.op == opRepeat && n.subs[0].op == opLook || slices.ContainsFunc(n.subs, (*node).repeatsLookaround)
}

func (e *Expr) javaScript(n *node) string {
	texts := make([]string, len(n.subs))
	for i, sub := range n.subs {
		texts[i] = e.javaScript(sub)
	}
	switch n.op {
	case opChar:
		return javaScriptChar(n.text)
	case opAssert:
		if re2 := assertions[n.text].re2; re2 != "" {
			return re2
		}
		return javaScriptEscapes(assertions[n.text].backtracking)
	case opLook:
		return n.text + texts[0] + ")"
	case opCapture:
		return "(" + texts[0] + ")"
	case opBackref:
		if n.fold {
			return `[\s\S]*`
		}
		var text strings.Builder
		for _, group := range e.names[n.text] {
			fmt.Fprintf(&text, `(?:\%d)`, group)
		}
		return text.String()
	case opRepeat:
		if n.subs[0].op != opCapture {
			texts[0] = n.join(texts)
		}
		if n.lazy {
			return texts[0] + quantifier(n.min, n.max) + "?"
		}
		return texts[0] + quantifier(n.min, n.max)
	}
	return n.join(texts)
}

// javaScriptChar translates the text of an opChar.
func javaScriptChar(text string) string {
	switch {
	case text == `\-`:
		return "-"
	case text == class(true, lineEnds):
		return "."
	case strings.HasPrefix(text, "(?i:"):
		text = class(false, explicit(text))
	}
	if strings.HasPrefix(text, "[") {
		text = strings.NewReplacer(spaces, `\s`, complement(spaces), `\S`, everything, `\s\S`).Replace(text)
	}
	return javaScriptEscapes(text)
}

// javaScriptEscapes replaces each \x{...} by a letter or a \u escape.
func javaScriptEscapes(text string) string {
	return codePointText.ReplaceAllStringFunc(text, func(escape string) string {
		r, _ := strconv.ParseInt(escape[len(`\x{`):len(escape)-1], 16, 32) // the text is of our own making
		switch {
		case r > 0xFFFF || utf16.IsSurrogate(rune(r)):
			return fmt.Sprintf(`\u{%X}`, r)
		case unicode.IsLetter(rune(r)): // every dialect reads a letter as itself
			return string(rune(r))
		}
		return fmt.Sprintf(`\u%04X`, r)
	})
}

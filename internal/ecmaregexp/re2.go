package ecmaregexp

import (
	"cmp"
	"fmt"
	"regexp/syntax"
	"strings"
)

const (
	// maxRepeat is package regexp's limit on the product of nested repeat counts.
	maxRepeat = 1000
	// maxSize limits a pattern's characters once its repeats are written out.
	maxSize = 1 << 17
)

// RE2 spells the pattern for package regexp. It reports false if that cannot
// run it: for look-around, back-references, line anchors and huge repeats.
func (e *Expr) RE2() (string, bool) {
	r, ok := e.root.re2()
	if !ok {
		return "", false
	}
	if _, err := syntax.Parse(r.text, syntax.Perl); err != nil {
		return "", false
	}
	return cmp.Or(r.text, "(?:)"), true
}

// regular is a part of a pattern in the syntax of package regexp.
type regular struct {
	text    string
	product int // the largest product of nested repeat counts
	size    int
}

func (n *node) re2() (regular, bool) {
	switch n.op {
	case opChar:
		return regular{n.text, 1, 1}, true
	case opAssert:
		text := assertions[n.text].re2
		return regular{text, 1, 1}, text != ""
	case opLook, opBackref:
		return regular{}, false
	}
	whole, texts := regular{product: 1}, make([]string, len(n.subs))
	for i, sub := range n.subs {
		part, ok := sub.re2()
		texts[i], whole.product, whole.size = part.text, max(whole.product, part.product), whole.size+part.size
		if !ok || whole.size > maxSize {
			return regular{}, false
		}
	}
	whole.text = n.join(texts)
	if n.op == opRepeat {
		return whole.repeat(n.min, n.max)
	}
	return whole, true
}

// join puts the texts of n's parts together, so that a quantifier or more text may follow.
func (n *node) join(texts []string) string {
	if n.op == opAlternate || n.op == opRepeat && n.subs[0].op != opChar {
		return "(?:" + strings.Join(texts, "|") + ")"
	}
	return strings.Join(texts, "")
}

// repeat cuts a count that is too large for package regexp into steps.
func (r regular) repeat(least, most int) (regular, bool) {
	times, step := max(least, most, 1), maxRepeat/r.product
	if times > maxSize/max(r.size, 1) || times/step*len(r.text) > maxSize {
		return regular{}, false
	}
	var text, tail strings.Builder
	for ; least > step || least > 0 && most > step; least, most = least-min(least, step), most-min(least, step) {
		text.WriteString(r.text + quantifier(min(least, step), min(least, step)))
	}
	// An optional step is taken whole or is the last, which keeps few matches alive at once.
	for ; most > step; most -= step {
		text.WriteString("(?:" + r.text + quantifier(step, step))
		tail.WriteString("|" + r.text + quantifier(0, step-1) + ")")
	}
	text.WriteString(r.text + quantifier(least, most))
	return regular{text.String() + tail.String(), r.product * min(times, step), r.size * times}, true
}

// quantifier spells bounds; a negative most is no limit.
func quantifier(least, most int) string {
	switch {
	case least == 0 && most < 0:
		return "*"
	case least == 1 && most < 0:
		return "+"
	case least == 0 && most == 1:
		return "?"
	case most < 0:
		return fmt.Sprintf("{%d,}", least)
	case least == most:
		return fmt.Sprintf("{%d}", least)
	default:
		return fmt.Sprintf("{%d,%d}", least, most)
	}
}

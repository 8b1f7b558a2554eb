package refdoc

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// yaml is a scalar, a mapping or a sequence. Printing it ourselves keeps the
// order of members and the exact text of numbers.
type yaml interface {
	// appendTo writes the value after its key or dash, and ends the line.
	appendTo(dst []byte, indent int) []byte
}

type (
	scalar   string // as YAML spells it
	sequence []yaml
	mapping  []entry
	entry    struct {
		key   string
		value yaml
	}
)

var (
	plainScalar = regexp.MustCompile(`^[A-Za-z$][\w./$-]*$`)
	typedWord   = regexp.MustCompile(`^(?i:null|true|false|y|n|yes|no|on|off)$`)
)

// str returns a string. Go's escapes are a subset of YAML's.
func str(s string) scalar {
	if plainScalar.MatchString(s) && (len(s) > len("false") || !typedWord.MatchString(s)) {
		return scalar(s)
	}
	return scalar(strconv.Quote(s))
}

func fromJSON(v *schema.Value) yaml {
	if s, ok := v.Text(); ok {
		return str(s)
	}
	switch v.Raw[0] {
	case '{':
		m := make(mapping, len(v.Members))
		for i, member := range v.Members {
			m[i] = entry{member.Name, fromJSON(member.Value)}
		}
		return m
	case '[':
		items := make(sequence, len(v.Items))
		for i, item := range v.Items {
			items[i] = fromJSON(item)
		}
		return items
	default:
		return scalar(v.Raw)
	}
}

func (s scalar) appendTo(dst []byte, _ int) []byte {
	return append(append(append(dst, ' '), s...), '\n')
}

func (s sequence) appendTo(dst []byte, indent int) []byte {
	if len(s) == 0 {
		return append(dst, " []\n"...)
	}
	dst = append(dst, '\n')
	for _, item := range s {
		dst = item.appendTo(append(appendIndent(dst, indent), '-'), indent+1)
	}
	return dst
}

// maxImplicitKey is within YAML's limit on a key that has no "?" before it.
const maxImplicitKey = 1000

func (m mapping) appendTo(dst []byte, indent int) []byte {
	if len(m) == 0 {
		return append(dst, " {}\n"...)
	}
	for i, e := range m {
		switch {
		case i > 0:
			dst = appendIndent(dst, indent)
		case dst[len(dst)-1] == '-':
			dst = append(dst, ' ')
		default:
			dst = appendIndent(append(dst, '\n'), indent)
		}
		if key := str(e.key); len(key) > maxImplicitKey {
			dst = appendIndent(key.appendTo(append(dst, '?'), 0), indent)
		} else {
			dst = append(dst, key...)
		}
		dst = e.value.appendTo(append(dst, ':'), indent+1)
	}
	return dst
}

// printed is runs of a mapping's entries as text, which is far smaller than their tree.
type printed [][]byte

// print returns the entries, of which there must be some, as they stand at a level.
func (m mapping) print(indent int) printed {
	return printed{bytes.Clone(m.appendTo([]byte(":"), indent)[len(":\n"):])}
}

func (p printed) appendTo(dst []byte, indent int) []byte {
	if len(p) == 0 {
		return mapping{}.appendTo(dst, indent)
	}
	return slices.Concat(append(printed{dst, []byte("\n")}, p...)...)
}

func appendIndent(dst []byte, indent int) []byte { return append(dst, strings.Repeat("  ", indent)...) }

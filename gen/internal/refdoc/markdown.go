package refdoc

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/eventcontract/eventcontract/gen/internal/export"
)

// markdown builds a page. Its methods take Markdown, so text from a schema
// must be escaped with text or code first.
type markdown struct{ bytes.Buffer }

func newMarkdown(title string) *markdown {
	m := &markdown{}
	fmt.Fprintf(m, "<!-- %s -->\n\n# %s\n", export.Marker, title)
	return m
}

func (m *markdown) paragraph(format string, args ...any) {
	if s := fmt.Sprintf(format, args...); s != "" {
		fmt.Fprintf(m, "\n%s\n", s)
	}
}

func (m *markdown) table(header []string, rows [][]string) {
	m.WriteString("\n")
	for _, cells := range append([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows...) {
		fmt.Fprintf(m, "| %s |\n", strings.Join(cells, " | "))
	}
}

func (m *markdown) list(items []string) {
	if len(items) > 0 {
		m.paragraph("- %s", strings.Join(items, "\n- "))
	}
}

// jsonBlock shows well-formed JSON, no line of which can start with a fence.
func (m *markdown) jsonBlock(json string) { m.paragraph("```json\n%s\n```", json) }

// listMarker finds the punctuation that would turn a paragraph into a list or a rule.
var listMarker = regexp.MustCompile(`^(\d*)([.)]|^[-+=])`)

// text returns Markdown that shows s as it is, on one line.
func text(s string) string {
	return listMarker.ReplaceAllString(escape(strings.Join(strings.Fields(s), " ")), `$1\$2`)
}

func escape(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case strings.ContainsRune("\\`*_[]#~$", r):
			b.WriteString(`\` + string(r))
		case strings.ContainsRune("<>&|", r):
			fmt.Fprintf(&b, "&#%d;", r)
		case !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d': // the joiners belong to many scripts
			fmt.Fprintf(&b, `\\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// code returns s as a code span. Renderers disagree about "|" in a code span in
// a table, so any text that could be misread is written as HTML.
func code(s string) string {
	if s == "" || s != strings.TrimSpace(s) || strings.ContainsFunc(s, func(r rune) bool { return r == '`' || r == '|' || !unicode.IsGraphic(r) }) {
		return "<code>" + escape(s) + "</code>"
	}
	return "`" + s + "`"
}

func codes[T ~string | ~[]byte](items []T) string {
	spans := make([]string, len(items))
	for i, item := range items {
		spans[i] = code(string(item))
	}
	return strings.Join(spans, ", ")
}

// sentences joins the sentences that are not empty.
func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}

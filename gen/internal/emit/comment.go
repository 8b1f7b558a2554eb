package emit

import (
	"strings"
	"unicode"

	"github.com/mitchellh/go-wordwrap"

	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// plain makes text safe to follow "// " however it is wrapped. The space rules
// out every directive but "+build", which gofmt would act on.
func plain(text string) string {
	text = strings.Map(func(r rune) rune {
		if r == '\n' || unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
	lines := strings.Split(strings.ReplaceAll(text, "+build", `"+build"`), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// comment prints text, if there is any, as a wrapped comment.
func (f *file) comment(text string) {
	if text = plain(text); text != "" {
		f.line("// %s", strings.ReplaceAll(wordwrap.WrapString(text, 78), "\n", "\n// "))
	}
}

// describe returns the doc comment of name, with summary standing in for a
// description that the schema lacks. Notes are further paragraphs.
func describe(name string, doc model.Doc, summary string, notes ...string) string {
	text := name + " " + summary
	if strings.TrimSpace(doc.Text) != "" {
		text = name + ": " + doc.Text
	}
	var facts []string
	if doc.Unit != "" {
		facts = append(facts, "Unit: "+doc.Unit+".")
	}
	if doc.Default != "" && len(doc.Default) < 200 {
		facts = append(facts, "Default, which is never filled in: "+doc.Default+".")
	}
	if doc.Deprecated {
		notes = append(notes, "Deprecated: the schema marks it so.")
	}
	for _, paragraph := range append([]string{strings.Join(facts, " ")}, notes...) {
		if paragraph != "" {
			text += "\n\n" + paragraph
		}
	}
	return plain(text)
}

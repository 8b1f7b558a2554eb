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

// describe returns the doc comment of name, which may be empty. The summary is
// used if the schema has no description. Notes are further paragraphs.
func describe(name string, doc model.Doc, summary string, notes ...string) string {
	var text string
	if strings.TrimSpace(doc.Text) != "" {
		text = name + ": " + doc.Text
	} else if summary != "" {
		text = name + " " + summary
	}
	var facts []string
	if doc.Unit != "" {
		facts = append(facts, "Unit: "+doc.Unit+".")
	}
	if doc.Default != "" && len(doc.Default) < 200 {
		facts = append(facts, "The default is "+doc.Default+". Decoding does not fill it in.")
	}
	if doc.Deprecated {
		notes = append(notes, "Deprecated: The schema marks this as deprecated.")
	}
	for _, paragraph := range append([]string{strings.Join(facts, " ")}, notes...) {
		if paragraph != "" {
			text += "\n\n" + paragraph
		}
	}
	return plain(text)
}

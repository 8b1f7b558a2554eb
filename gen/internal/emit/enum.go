package emit

import (
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/table"
)

func (f *file) constants(t *golang.Type) {
	f.line("// The values of %s.\nconst (", t.Name)
	for _, c := range t.Enum {
		f.comment(describe(c.Name, c.Doc, ""))
		if t.Form == model.String {
			c.Value = table.Quote(c.Value)
		}
		f.line("%s %s = %s", c.Name, t.Name, c.Value)
	}
	f.line(")\n")
}

// maxCases is the most values in a switch. The time to compile one grows faster than their number.
const maxCases = 256

func (f *file) knownMethod(t *golang.Type) {
	f.line("// Known reports whether the schema lists v.")
	switch {
	case len(t.Enum) == 1:
		f.line("func (v %s) Known() bool { return v == %s }\n", t.Name, t.Enum[0].Name)
	case len(t.Enum) <= maxCases:
		f.line("func (v %s) Known() bool {\nswitch v {\ncase %s:\nreturn true\n}\nreturn false\n}\n", t.Name, constantList(t, ""))
	default:
		f.line("func (v %s) Known() bool { return known%[1]s[v] }\n", t.Name)
		f.line("var known%s = map[%[1]s]bool{\n%s,\n}\n", t.Name, constantList(t, ": true"))
	}
}

// constantList returns the names of an enum's constants, four to a line.
func constantList(t *golang.Type, suffix string) string {
	items := make([]string, len(t.Enum))
	for i, c := range t.Enum {
		if items[i] = c.Name + suffix; i > 0 && i%4 == 0 {
			items[i] = "\n" + items[i]
		}
	}
	return strings.Join(items, ", ")
}

func isStringEnum(t *golang.Type) bool { return t.Form == model.String && t.Enum != nil }

func enumVariable(t *golang.Type) string { return "enum" + codecName(t) }

// enumTable prints the wire.Enum with which a string enum is read.
func (f *file) enumTable(t *golang.Type) {
	f.line("\nvar %s = &wire.Enum{\nValues: []string{", enumVariable(t))
	for values := range slices.Chunk(t.Enum, 4) {
		texts := make([]string, len(values))
		for i, c := range values {
			texts[i] = c.Value
		}
		f.line("%s,", quoteAll(texts, ", "))
	}
	if f.line("},"); t.Open {
		f.line("Open: true,")
	}
	f.line("}")
}

// enumZero returns the zero value of an enum as Go source, and whether the schema lists it.
func enumZero(t *golang.Type) (source string, listed bool) {
	source, value := "0", "0"
	if t.Form == model.String {
		source, value = `""`, ""
	}
	return source, slices.ContainsFunc(t.Enum, func(c golang.Constant) bool { return c.Value == value })
}

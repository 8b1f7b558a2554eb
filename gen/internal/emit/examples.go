package emit

import (
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/table"
)

// Example is a valid event from a version's examples folder.
type Example struct {
	Name string // of its file, without the extension
	Text []byte
}

// ExamplesPackage returns the name, and the folder within a version's, of the package with its examples.
func ExamplesPackage(p *golang.Package) string { return p.PackageName + "test" }

// Examples returns the source of that package. The version's package has the given import path.
func Examples(p *golang.Package, importPath string, examples []Example) ([]byte, error) {
	f := &file{doc: "Package " + ExamplesPackage(p) + " has the examples of " + p.Type + " as typed events. " +
		"Import it only in tests, and they add nothing to a program. Each call returns a new event, which the caller may change."}
	stems := make([]string, len(examples))
	for i, example := range examples {
		stems[i] = example.Name
	}
	names, event := golang.ExampleNames(stems), p.PackageName+".Event"
	f.line("// %s returns every example, by the name of its file without the extension.", golang.AllExamples)
	f.block(func() {
		f.block(func() {
			for i, stem := range stems {
				f.line("%s: %s(),", table.Quote(stem), names[i])
			}
		}, "return map[string]%s", event)
	}, "func %s() map[string]%s", golang.AllExamples, event)
	for i, example := range examples {
		f.line("")
		f.comment(names[i] + " returns the example " + strconv.Quote(example.Name) + ".")
		f.line("func %s() %s {\nreturn decode(%s, %s)\n}", names[i], event, table.Quote(example.Name), multilineLiteral(strings.TrimSpace(string(example.Text))))
	}
	f.line(`
// decode panics on an example that is not valid, which eventcontract check reports.
func decode(name, message string) %s {
	event, err := %s.Decode([]byte(message))
	if err != nil {
		panic("example " + name + ": " + err.Error())
	}
	return event
}`, event, p.PackageName)
	return f.source(ExamplesPackage(p), golang.Import{Name: p.PackageName, Path: importPath})
}

// multilineLiteral returns a Go string literal that keeps the lines of a text, if a raw literal can hold it.
func multilineLiteral(text string) string {
	if strconv.CanBackquote(strings.ReplaceAll(text, "\n", "")) && !strings.ContainsFunc(text, func(r rune) bool { return r > '~' && !strconv.IsPrint(r) }) {
		return "`" + text + "`"
	}
	return table.Quote(text)
}

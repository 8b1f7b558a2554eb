package emit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/plan"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/table"
	"github.com/eventcontract/eventcontract/wire"
)

// Envelope returns the part of package eventcontract that comes from the
// schema of CloudEvents: the Envelope type, its members and its rules.
func Envelope(doc *schema.Document) ([]byte, error) {
	var (
		fields                           []structField
		members                          []*plan.Field
		constants, names, keys, pointers []string
	)
	for _, p := range doc.Root.Properties {
		name := cmp.Or(p.Schema.GoName, plan.Identifier(p.Name))
		field := structField{
			name: name, goType: "string", doc: describe(name, plan.Doc{Text: p.Schema.Description}, ""),
			tag: jsonTag(p.Name, slices.Contains(doc.Root.Required, p.Name)),
		}
		pointer := "nil"
		switch {
		case p.Name == "data" || p.Name == "data_base64":
		case p.Schema.Format == wire.DateTime:
			field.goType = "time.Time"
			fields = append(fields, field)
		default:
			fields, pointer = append(fields, field), "&e."+name
		}
		members = append(members, &plan.Field{Member: p.Name})
		constants, names = append(constants, "member"+name), append(names, p.Name)
		keys, pointers = append(keys, memberKey(p.Name)), append(pointers, pointer)
	}
	fields = append(fields,
		structField{name: "extensions", goType: "attributes", doc: "extensions are all the other attributes."},
		structField{name: "passed", goType: "attributes", doc: "passed are attributes as they were read, which Encode may write though no profile declares them."})

	f := new(file)
	if err := f.declareStruct("Envelope", describe("Envelope", plan.Doc{Text: doc.Root.Description}, ""), fields); err != nil {
		return nil, err
	}
	constants[0] += " = iota"
	f.line("// The members of an event, by their numbers in envelopeShape.\nconst (\n%s\n)\n", strings.Join(constants, "\n"))
	f.line("var memberNames = [...]string{%s}\n", quoteAll(names, ", "))
	f.line("var memberKeys = [...]string{%s}", strings.Join(keys, ", "))
	f.shapeOf("envelopeShape", "wire.Ask", members)
	f.line("\n// fields returns the field of each member that is held as a string.")
	f.line("func (e *Envelope) fields() [len(memberNames)]*string {\nreturn [...]*string{%s}\n}\n", strings.Join(pointers, ", "))
	rules := table.New()
	f.line("const envelopeRule = %d\n", rules.Of(doc.Root))
	f.rules("envelopeRules", rules)
	return f.source("eventcontract")
}

package refdoc

import (
	"cmp"
	"net/url"
	"path"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

var timeMeanings = map[string]string{
	"emitted":  "`time` is when the event was emitted, which may be later than the fact that it reports.",
	"occurred": "`time` is when the fact happened, however much later the event was sent.",
	"":         "The profile does not say whether `time` is when the fact happened or when the event was emitted.",
}

// page returns the reference for one version. The example may be nil.
func page(v *catalog.Version, example *schema.File) ([]byte, error) {
	releases, err := v.Releases()
	if err != nil {
		return nil, err
	}
	about := annotations(v.Payload.Root.Conjuncts())
	source := path.Join("../../../..", catalog.SchemasDir, v.ID.String())

	m := newMarkdown(cmp.Or(text(about.Title), text(v.ID.String())))
	m.paragraph("%s", sentences(deprecation(about), text(about.Description)))
	m.paragraph("The type is %s. [The payload's schema](%s/%s) has the last word on every rule. [All events](../../../%s).",
		code(v.Type), source, schema.PayloadFile, pageFile)

	m.paragraph("## Attributes")
	m.table([]string{"Attribute", "Type", "Presence", "Meaning"}, attributeRows(v))
	parts := envelope(v)
	m.paragraph("%s Events may arrive in any order.", timeMeanings[cmp.Or(annotations(member(parts, "time")).Time, annotations(parts).Time)])

	m.paragraph("## Identity")
	m.paragraph("`source` and `id` identify one emission. A redelivery has the same pair.")
	if about.Key == nil {
		m.paragraph("The payload names no business key, so a fact that is emitted twice looks like two.")
	} else {
		m.paragraph("`source` and the payload's %s identify the business fact, in every emission and every version of this event.", codes(about.Key))
	}

	m.paragraph("## Payload")
	m.paragraph("`data` is of type %s.", typeOf(v.Payload.Root.Conjuncts()))
	m.paragraph("%s", sentences(rules(v.Payload.Root.Conjuncts())...))
	if rows := fieldRows(v, releases); len(rows) > 0 {
		m.table([]string{"Field", "Type", "Required", "Unit", "Since", "Meaning"}, rows)
		m.paragraph("Since is the revision that added the field. A later revision may add optional fields, so a reader should keep those that it does not know.")
	}

	if example != nil {
		name := path.Base(example.Path)
		m.paragraph("## Example")
		m.paragraph("From [%s](%s/%s/%s):", text(name), source, catalog.ExamplesDir, url.PathEscape(name))
		m.jsonBlock(example.Root.Raw)
	}
	return m.Bytes(), nil
}

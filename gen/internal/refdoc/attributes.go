package refdoc

import (
	"encoding/json"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// cloudEvent returns what CloudEvents itself says about the attributes of v.
func cloudEvent(v *catalog.Version) *schema.Node {
	attribute := func(name, description string, format wire.Format, only ...json.RawMessage) schema.Property {
		return schema.Property{Name: name, Schema: &schema.Node{
			Kinds: wire.String, Enum: only, Format: format, FormatName: format.String(),
			Annotations: schema.Annotations{Description: description},
		}}
	}
	return &schema.Node{
		Kinds:    wire.Object,
		Required: []string{"specversion", "id", "source", "type"},
		Properties: []schema.Property{
			attribute("specversion", "The version of CloudEvents.", wire.NoFormat, schema.Quote("1.0")),
			attribute("id", "Tells the event from all others of its source.", wire.NoFormat),
			attribute("source", "Where the event comes from.", wire.URIReference),
			attribute("type", "The kind of event, which fixes the payload's schema.", wire.NoFormat, schema.Quote(v.Type)),
			attribute("time", "When it happened.", wire.DateTime),
			attribute("datacontenttype", "The media type of the payload.", wire.NoFormat),
			attribute("subject", "What the event is about, within its source.", wire.NoFormat),
			attribute("dataschema", "A schema that the payload follows.", wire.URI),
		},
	}
}

// envelope returns the schemas that apply to the attributes of v, the most specific first.
func envelope(v *catalog.Version) []*schema.Node {
	var roots []*schema.Node
	for _, profile := range slices.Backward(v.Profiles) {
		roots = append(roots, profile.Root)
	}
	return conjuncts(append(roots, cloudEvent(v)))
}

func attributeRows(v *catalog.Version) (rows [][]string) {
	parts := envelope(v)
	core, profiles := parts[len(parts)-1], parts[:len(parts)-1]
	for _, name := range memberNames(append([]*schema.Node{core}, profiles...)) {
		attribute := member(parts, name)
		about, presence := annotations(attribute), "optional"
		switch {
		case about.ReadOnly:
			presence = "never written"
		case requires(parts, name):
			presence = "required"
		case len(profiles) > 0 && len(member(profiles, name)) == 0 && (name == "subject" || name == "dataschema"):
			continue // a writer may not add it
		}
		rows = append(rows, []string{code(name), typeOf(attribute), presence, meaning(attribute)})
	}
	return rows
}

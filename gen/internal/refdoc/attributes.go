package refdoc

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/schemas"
	"github.com/eventcontract/eventcontract/wire"
)

var cloudEvents = sync.OnceValue(func() *schema.Node {
	doc, err := schema.Parse("cloudevents.schema.json", []byte(schemas.CloudEvents))
	if err != nil {
		panic(err) // it is built in
	}
	return doc.Root
})

// cloudEvent returns the outline of what CloudEvents says about the attributes
// of v. The patterns that spell out its grammars would only bury the profile's.
func cloudEvent(v *catalog.Version) *schema.Node {
	event := &schema.Node{Kinds: wire.Object, Required: cloudEvents().Required}
	for _, p := range cloudEvents().Properties {
		outline := &schema.Node{Kinds: wire.String, Enum: p.Schema.Enum, FormatName: p.Schema.FormatName}
		outline.Description = p.Schema.Description
		if p.Name == "type" {
			outline.Enum = []json.RawMessage{schema.Quote(v.Type)}
		}
		if p.Name != "data" && p.Name != "data_base64" {
			event.Properties = append(event.Properties, schema.Property{Name: p.Name, Schema: outline})
		}
	}
	return event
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

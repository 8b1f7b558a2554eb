package refdoc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// apiPart is one version's share of the AsyncAPI document.
type apiPart struct {
	id               string
	message, schemas printed
}

// componentIndent is the level of the entries of components.messages and components.schemas.
const componentIndent = 2

// describe gives the message's payload as the whole event, which is how it travels in structured mode.
func describe(v *catalog.Version, example *schema.File) (apiPart, error) {
	// Dots in a folder's name are doubled, so that no two versions share an id.
	p := apiPart{id: strings.NewReplacer("/", ".", ".", "..").Replace(v.ID.String())}
	var all mapping
	add := func(suffix string, root *schema.Node) (mapping, error) {
		schemas, err := components(p.id+suffix, root)
		all = append(all, schemas...)
		return reference(schemasPointer + p.id + suffix), err
	}
	attributes := cloudEvent(v)
	for _, profile := range v.Profiles {
		attributes.AllOf = append(attributes.AllOf, withData(profile.Root))
	}
	envelope, err := add("-envelope", attributes)
	if err != nil {
		return p, err
	}
	data, err := add("-data", v.Payload.Root)

	about := annotations(v.Payload.Root.Conjuncts())
	message := mapping{{"name", str(v.Type)}}
	if about.Title != "" {
		message = append(message, entry{"title", str(about.Title)})
	}
	if about.Description != "" {
		message = append(message, entry{"description", str(text(about.Description))})
	}
	message = append(message, entry{"payload", mapping{
		{"type", str("object")}, {"allOf", sequence{envelope}}, {"required", sequence{str("data")}}, {"properties", mapping{{"data", data}}},
	}})
	if example != nil && !holdsReference(example.Root) {
		message = append(message, entry{"examples", sequence{mapping{{"payload", fromJSON(example.Root)}}}})
	}
	p.message, p.schemas = mapping{{p.id, message}}.print(componentIndent), all.print(componentIndent)
	return p, err
}

// withData lets the payload past a profile that restricts other attributes.
func withData(profile *schema.Node) *schema.Node {
	if profile.AdditionalProperties == nil || profile.Property("data") != nil {
		return profile
	}
	open := *profile
	open.Properties = append(slices.Clone(open.Properties), schema.Property{Name: "data", Schema: &schema.Node{Kinds: wire.Any}})
	return &open
}

func asyncAPI(c *catalog.Catalog, parts []Part) []byte {
	var carried mapping
	var messages, schemas printed
	for _, p := range parts {
		carried = append(carried, entry{p.api.id, reference("#/components/messages/" + p.api.id)})
		messages, schemas = append(messages, p.api.message...), append(schemas, p.api.schemas...)
	}
	return mapping{
		{"asyncapi", str("3.0.0")},
		{"info", mapping{
			{"title", str("Events of " + c.Prefix)},
			{"version", str("1")},
			{"description", str("CloudEvents 1.0 in structured mode, as their producer sends them. Each type carries its own major version. " +
				"The schemas here are translated to draft 7; the catalog's own have the last word.")},
		}},
		{"defaultContentType", str("application/cloudevents+json")},
		{"channels", mapping{{"events", mapping{
			{"address", scalar("null")},
			{"description", str("The queue, topic or endpoint that a deployment chooses.")},
			{"messages", carried},
		}}}},
		{"operations", mapping{{"sendEvents", mapping{{"action", str("send")}, {"channel", reference("#/channels/events")}}}}},
		{"components", mapping{{"messages", messages}, {"schemas", schemas}}},
	}.appendTo(fmt.Appendf(nil, "# %s", marker), 0)
}

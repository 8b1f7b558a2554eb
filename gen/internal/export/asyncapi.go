package export

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

const schemasPointer = "#/components/schemas/"

// Part is one version's share of the AsyncAPI document. It is held as YAML text,
// which is far smaller than its tree.
type Part struct {
	id               string
	message, schemas []byte // entries of components.messages and components.schemas
}

// newPart describes a version as a message whose payload is the whole event, as it travels in structured mode.
func newPart(v *catalog.Version, m *model.Model, event, example *jsonvalue.Value) Part {
	// Dots in a folder's name are doubled, so that no two versions share an id.
	id := strings.NewReplacer("/", ".", ".", "..").Replace(v.ID.String())
	prefix := id + "."
	schemas := []jsonvalue.Member{jsonvalue.Field(prefix+"Event", toDraft7(event, schemasPointer+prefix))}
	for _, def := range event.Get("$defs").Members {
		component := toDraft7(def.Value, schemasPointer+prefix)
		if !component.IsObject() { // a component cannot be a boolean
			component = object(jsonvalue.Field("allOf", jsonvalue.Array(component)))
		}
		schemas = append(schemas, jsonvalue.Field(prefix+def.Name, component))
	}

	var title, description string
	for _, n := range m.Reader.Conjuncts() {
		title, description = cmp.Or(title, n.Title), cmp.Or(description, n.Description)
	}
	message := object(
		text("name", v.Type), text("title", title), text("description", description), text("x-folder", v.ID.String()),
		jsonvalue.Field("payload", reference(schemasPointer+prefix+"Event")),
	)
	if example != nil && !containsRef(example) {
		message = message.With("examples", jsonvalue.Array(object(jsonvalue.Field("payload", example))))
	}
	return Part{id, componentsYAML(jsonvalue.Field(id, message)), componentsYAML(schemas...)}
}

// componentsYAML returns entries of a mapping, indented for a section of "components".
func componentsYAML(entries ...jsonvalue.Member) (indented []byte) {
	for line := range bytes.Lines(jsonvalue.Object(entries...).YAML()) {
		if len(line) > 1 {
			indented = append(indented, "    "...)
		}
		indented = append(indented, line...)
	}
	return indented
}

// AsyncAPI returns the AsyncAPI 3 document of a catalog, given the parts of its versions.
func AsyncAPI(c *catalog.Catalog, parts []Part) []byte {
	messages := make([]jsonvalue.Member, len(parts))
	for i, p := range parts {
		messages[i] = jsonvalue.Field(p.id, reference("#/components/messages/"+p.id))
	}
	field := jsonvalue.Field
	head := object(
		text("asyncapi", "3.0.0"),
		field("info", object(
			text("title", "Events of "+c.Prefix),
			text("version", "1"),
			text("description", "CloudEvents 1.0 in structured mode, as their readers accept them. Each type carries its own major version."),
		)),
		text("defaultContentType", "application/cloudevents+json"),
		field("channels", object(field("events", object(
			field("address", jsonvalue.Null()),
			text("description", "The queue, topic or endpoint that a deployment chooses."),
			field("messages", jsonvalue.Object(messages...)),
		)))),
		field("operations", object(field("sendEvents", object(text("action", "send"), field("channel", reference("#/channels/events")))))),
	)
	sections := [][]byte{[]byte("# " + Marker + "\n"), head.YAML()}
	if len(parts) > 0 {
		sections = append(sections, []byte("components:\n  messages:\n"))
		for _, p := range parts {
			sections = append(sections, p.message)
		}
		sections = append(sections, []byte("  schemas:\n"))
		for _, p := range parts {
			sections = append(sections, p.schemas)
		}
	}
	return bytes.Join(sections, nil)
}

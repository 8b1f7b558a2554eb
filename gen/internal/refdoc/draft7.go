package refdoc

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

const schemasPointer = "#/components/schemas/"

var unfitForName = regexp.MustCompile(`[^\w.-]+`)

// components returns a schema and its definitions as AsyncAPI's Schema
// Objects, which extend draft 7. The few later keywords that have no
// equivalent there stay in place, where tools take them for annotations.
func components(name string, root *schema.Node) (mapping, error) {
	// With no files, a document can only be written as a bundle of draft 2020-12.
	bundle, err := schema.ParseFile(name, (&schema.Document{Root: root}).SelfContained())
	if err != nil {
		return nil, err
	}
	d := downgrader{bundle: bundle.Root, names: map[*schema.Value]string{bundle.Root: name}}
	definitions := []*schema.Value{bundle.Root}
	if defs := bundle.Root.Get("$defs"); defs != nil {
		for i, def := range defs.Members {
			unique := def.Name
			if fit := unfitForName.ReplaceAllString(def.Name, ""); fit != unique || strings.Contains(fit, "..") {
				unique = fmt.Sprintf("%s..%d", fit, i)
			}
			d.names[def.Value], definitions = name+"."+unique, append(definitions, def.Value)
		}
	}
	all := make(mapping, len(definitions))
	for i, def := range definitions {
		if all[i] = (entry{d.names[def], d.schema(def)}); !def.IsObject() {
			all[i].value = mapping{{"allOf", sequence{all[i].value}}} // a component cannot be a boolean
		}
	}
	return all, nil
}

type downgrader struct {
	bundle *schema.Value
	names  map[*schema.Value]string
}

func (d downgrader) schema(v *schema.Value) yaml {
	if !v.IsObject() {
		return fromJSON(v)
	}
	var out mapping
	var allOf sequence
	for _, m := range v.Members {
		switch m.Name {
		case "$schema", "$defs":
		case "$ref":
			ref := reference(schemasPointer + d.names[d.target(m.Value)])
			if len(v.Members) == 1 {
				return ref
			}
			allOf = append(allOf, ref) // draft 7 ignores what stands beside a reference
		case "allOf":
			allOf = append(allOf, d.schemas(m.Value)...)
		case "anyOf", "oneOf":
			out = append(out, entry{m.Name, d.schemas(m.Value)})
		case "prefixItems":
			out = append(out, entry{"items", d.schemas(m.Value)})
		case "items":
			if v.Get("prefixItems") != nil {
				m.Name = "additionalItems"
			}
			out = append(out, entry{m.Name, d.schema(m.Value)})
		case "contains":
			if least := v.Get("minContains"); least == nil || least.Raw != "0" {
				out = append(out, entry{m.Name, d.schema(m.Value)})
			}
		case "additionalProperties", "propertyNames", "not", "if", "then", "else", "unevaluatedItems", "unevaluatedProperties":
			out = append(out, entry{m.Name, d.schema(m.Value)})
		case "properties", "patternProperties":
			out = append(out, entry{m.Name, d.schemasByName(m.Value)})
		case "dependentSchemas", "dependentRequired":
			allOf = append(allOf, mapping{{"dependencies", d.schemasByName(m.Value)}})
		default:
			if !holdsReference(m.Value) {
				out = append(out, entry{m.Name, fromJSON(m.Value)})
			}
		}
	}
	if allOf != nil {
		out = append(out, entry{"allOf", allOf})
	}
	return out
}

func (d downgrader) target(ref *schema.Value) *schema.Value {
	fragment, _ := ref.Text()
	pointer, _ := url.PathUnescape(fragment[1:]) // the bundle's own
	target, _ := d.bundle.Find(pointer)
	return target
}

func (d downgrader) schemas(list *schema.Value) sequence {
	items := make(sequence, len(list.Items))
	for i, item := range list.Items {
		items[i] = d.schema(item)
	}
	return items
}

func (d downgrader) schemasByName(object *schema.Value) mapping {
	entries := make(mapping, len(object.Members))
	for i, m := range object.Members {
		entries[i] = entry{m.Name, d.schema(m.Value)}
	}
	return entries
}

func reference(pointer string) mapping { return mapping{{"$ref", str(pointer)}} }

// holdsReference reports whether data has a member named $ref. AsyncAPI tools
// follow those wherever they stand, so such data is left out.
func holdsReference(v *schema.Value) bool {
	return v.Get("$ref") != nil || slices.ContainsFunc(v.Items, holdsReference) ||
		slices.ContainsFunc(v.Members, func(m schema.Member) bool { return holdsReference(m.Value) })
}

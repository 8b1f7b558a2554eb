package gentest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Dice makes schemas and values from so few names and numbers that they often meet.
type Dice struct{ *rand.Rand }

func (d Dice) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d Dice) list(most int, item func() string) string {
	items := make([]string, 1+d.IntN(most))
	for i := range items {
		items[i] = item()
	}
	slices.Sort(items)
	return "[" + strings.Join(slices.Compact(items), ",") + "]"
}

// object has one member for each of a few names.
func (d Dice) object(names []string, most int, value func() string) string {
	var members []string
	for _, i := range d.Perm(len(names))[:d.IntN(most+1)] {
		members = append(members, `"`+names[i]+`":`+value())
	}
	return "{" + strings.Join(members, ",") + "}"
}

var memberNames = []string{"a", "b", "c", "ab", "x1"}

func (d Dice) scalar() string {
	return d.pick(`null`, `true`, `false`, `0`, `1`, `2`, `3`, `-1`, `1.5`, `2.0`, `4e0`, `0.5`,
		`""`, `"a"`, `"b"`, `"ab"`, `"ééé"`, `"\u0061"`, `"2026-06-11T14:07:52Z"`)
}

// Value returns JSON text that is nested at most depth levels.
func (d Dice) Value(depth int) string {
	switch roll := d.IntN(10); {
	case depth == 0 || roll < 4:
		return d.scalar()
	case roll < 6:
		return "[" + strings.Join(slices.Collect(func(yield func(string) bool) {
			for n := d.IntN(4); n > 0 && yield(d.Value(depth-1)); n-- {
			}
		}), " , ") + "]"
	}
	member := func() string { return d.Value(depth - 1) }
	if others := d.object(memberNames[1:], 2, member); d.IntN(3) == 0 && others != "{}" {
		return `{"a":` + d.pick(`"a"`, `"b"`, `"ab"`, `""`) + "," + others[1:]
	}
	return d.object(memberNames, 3, member)
}

// Document returns a schema whose members and items may refer to it and to its one definition.
func (d Dice) Document() string {
	root := d.schema(3, `{"$ref":"#/$defs/shared"}`)
	if root[0] != '{' {
		root = `{"allOf":[` + root + `]}`
	}
	return `{"$defs":{"shared":` + d.schema(2, "true") + `},` + root[1:]
}

// schema may use leaf, which must not lead back to where it stands.
func (d Dice) schema(depth int, leaf string) string {
	if depth == 0 || d.IntN(12) == 0 {
		return d.pick(leaf, leaf, `true`, `false`, `{"type":"string"}`, `{"type":"integer"}`, `{"type":"number"}`, `{"const":"a"}`)
	}
	same := func() string { return d.schema(depth-1, leaf) }
	below := func() string { return d.schema(depth-1, d.pick(`{"$ref":"#"}`, `{"$ref":"#/$defs/shared"}`)) }
	count := func() string { return d.pick("0", "1", "2", "3") }
	bound := func() string { return d.pick("0", "1", "1.5", "3", "-1") }
	name := func() string { return `"` + d.pick(memberNames...) + `"` }
	names := func() string { return d.list(2, name) }
	branches := func() string { return d.list(3, same) }
	fixed := func(choices ...string) func() string { return func() string { return d.pick(choices...) } }
	type keyword struct {
		name  string
		value func() string
	}
	kind := d.pick("object", "object", "object", "array", "string", "number", "integer", "boolean")
	properties := keyword{"properties", func() string { return d.object(memberNames, 3, below) }}
	items := keyword{"items", below}
	tagTest := func() string {
		return `"if":{` + d.pick(``, `"required":["a"],`, `"type":"object",`) + `"properties":{"a":` +
			d.pick(`{"const":"a"}`, `{"const":"b"}`, `{"enum":["b","ab",1]}`) + `}},"then":{"properties":` + properties.value() + `}`
	}
	tagCases := keyword{"allOf", func() string {
		return `[{"required":["a"],"properties":{"a":` + d.pick(`{"type":"string"}`, `{"enum":["a","b",""]}`, `{"enum":["a","b"]}`) + `}},{` +
			tagTest() + `},{` + tagTest() + d.pick(``, `,"else":`+same(), `,"else":{`+tagTest()+`}`) + `}]`
	}}
	numeric := []keyword{{"minimum", bound}, {"maximum", bound}, {"exclusiveMinimum", bound}, {"exclusiveMaximum", bound}, {"multipleOf", fixed("2", "0.5", "1.5")}}
	own := map[string][]keyword{
		"object": {
			properties, properties, properties, properties, tagCases, {"required", names}, {"additionalProperties", below},
			{"additionalProperties", fixed("false")}, {"minProperties", count}, {"maxProperties", count},
			{"patternProperties", func() string { return d.object([]string{"^a", "b$", "^(?!c)"}, 2, below) }},
			{"propertyNames", fixed(`{"maxLength":1}`, `{"pattern":"a"}`, `{"enum":["a","b"]}`)},
			{"dependentRequired", func() string { return d.object(memberNames, 2, names) }},
			{"dependentSchemas", func() string { return d.object(memberNames, 1, same) }}, {"unevaluatedProperties", below},
			{d.pick("anyOf", "oneOf"), func() string {
				return d.list(3, func() string { return fmt.Sprintf(d.pick(`{"required":%s}`, `{"not":{"required":%s}}`), names()) })
			}},
		},
		"array": {
			items, items, items, {"prefixItems", func() string { return d.list(2, below) }}, {"minItems", count}, {"maxItems", count},
			{"uniqueItems", fixed("true")}, {"contains", below}, {"minContains", count}, {"maxContains", count}, {"unevaluatedItems", below},
		},
		"string":  {{"minLength", count}, {"maxLength", count}, {"pattern", fixed(`"^a"`, `"b$"`, `"^(?=.b)"`)}, {"format", fixed(`"date-time"`, `"uri-reference"`)}},
		"number":  numeric,
		"integer": numeric,
		"boolean": {{"title", fixed(`"flag"`)}},
	}[kind]
	general := []keyword{
		{"allOf", branches}, {"anyOf", branches}, {"oneOf", branches}, {"not", same}, {"const", d.scalar},
		{"enum", fixed(`["a","b"]`, `[1,2,null]`, `[1.5,"a",true]`, `[[],{},{"a":1},0]`)},
		{"if", func() string { return same() + `,"then":` + same() + `,"else":` + same() }},
		{"oneOf", func() string {
			return `[{"required":["a"],"properties":{"a":{"const":"a"},"b":` + below() + `}},` +
				`{"required":["a"],"properties":{"a":{"enum":["b","ab"]},"c":` + below() + `}}]`
		}},
	}
	members := []string{d.pick(`"type":"`+kind+`"`, `"type":"`+kind+`"`, `"type":["null","`+kind+`"]`, `"type":["object","string","integer"]`, `"$comment":""`)}
	used := map[string]bool{}
	for range d.IntN(4) {
		k := own[d.IntN(len(own))]
		if d.IntN(4) == 0 {
			k = general[d.IntN(len(general))]
		}
		if !used[k.name] {
			members, used[k.name] = append(members, `"`+k.name+`":`+k.value()), true
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

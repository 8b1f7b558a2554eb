package compat

import (
	"maps"
	"math/rand/v2"
	"slices"
)

type object = map[string]any

// dice makes schemas and values from one small vocabulary, so that they often meet.
type dice struct{ *rand.Rand }

var (
	someNames    = []string{"a", "b", "ab", "x1"}
	someStrings  = []string{"", "a", "b", "ab", "ba", "abc", "x1", "1", "é\n", "2026-01-15", "a@b"}
	someNumbers  = []float64{-1, 0, 0.5, 1, 1.5, 2, 3, 4, 6, 0.25}
	somePatterns = []string{"^a", "b$", "^[ab]*$", `\d`, "^.{2}$", "a|1", `^(?!a)\w+$`, `\bb`}
	someTypes    = []string{"null", "boolean", "integer", "number", "string", "array", "object"}
)

func oneOf[T any](d dice, options []T) T { return options[d.IntN(len(options))] }

func several[T any](d dice, least, most int, item func() T) []T {
	items := make([]T, least+d.IntN(most-least+1))
	for i := range items {
		items[i] = item()
	}
	return items
}

func (d dice) distinct(options []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(several(d, 1, 2, func() string { return oneOf(d, options) }))))
}

func (d dice) value(depth int) any {
	switch n := d.IntN(6 + 6*min(depth, 1)); {
	case n == 0:
		return nil
	case n == 1:
		return d.IntN(2) == 0
	case n < 4:
		return oneOf(d, someNumbers)
	case n < 6:
		return oneOf(d, someStrings)
	case n < 9:
		return several(d, 0, 3, func() any { return d.value(d.IntN(depth)) })
	}
	return d.named(someNames, 0, 3, func() any { return d.value(d.IntN(depth)) })
}

func (d dice) named(names []string, least, most int, value func() any) object {
	members := object{}
	for range least + d.IntN(most-least+1) {
		members[oneOf(d, names)] = value()
	}
	return members
}

// schema returns a schema about one family of keywords. Only below a member or
// an item may it refer to the root.
func (d dice) schema(depth int, below bool) any {
	switch n := d.IntN(14); {
	case n == 0:
		return d.IntN(3) > 0
	case n == 1 && below:
		return object{"$ref": "#"}
	}
	s, family := object{}, d.IntN(2+4*min(depth, 1))
	for range 1 + d.IntN(3) {
		d.keyword(s, family, depth, below)
	}
	return s
}

func (d dice) keyword(s object, family, depth int, below bool) {
	part := func() any { return d.schema(depth-1, true) }
	same := func() any { return d.schema(depth-1, below) }
	size := func() any { return d.IntN(4) }
	number := func() any { return oneOf(d, someNumbers) }
	branches := func() any { return several(d, 1, 3, same) }
	makers := []map[string]func() any{
		{
			"minimum": number, "maximum": number, "exclusiveMinimum": number, "exclusiveMaximum": number,
			"multipleOf": func() any { return oneOf(d, someNumbers[2:]) },
			"type":       func() any { return oneOf(d, someTypes[2:4]) },
			"const":      func() any { return d.value(1) },
		},
		{
			"minLength": size, "maxLength": size,
			"pattern": func() any { return oneOf(d, somePatterns) },
			"format":  func() any { return oneOf(d, []string{"date", "email", "uri-reference"}) },
			"type":    func() any { return d.distinct(someTypes) },
			"enum":    func() any { return several(d, 1, 3, func() any { return d.value(0) }) },
		},
		{
			"items": part, "contains": part, "unevaluatedItems": part,
			"minItems": size, "maxItems": size, "minContains": size, "maxContains": size,
			"prefixItems": func() any { return several(d, 1, 2, part) },
			"uniqueItems": func() any { return true },
			"type":        func() any { return "array" },
			"anyOf":       branches,
		},
		{
			"additionalProperties": part, "unevaluatedProperties": part, "minProperties": size, "maxProperties": size,
			"propertyNames":     func() any { return d.schema(0, false) },
			"patternProperties": func() any { return d.named(somePatterns[:4], 1, 2, part) },
			"dependentRequired": func() any { return d.named(someNames, 1, 1, func() any { return d.distinct(someNames) }) },
			"dependentSchemas":  func() any { return d.named(someNames, 1, 1, same) },
			"properties":        func() any { return d.named(someNames, 1, 2, part) },
			"oneOf":             branches,
		},
		{
			"properties": func() any { return d.named(someNames, 1, 3, part) },
			"required":   func() any { return d.distinct(someNames) },
			"type":       func() any { return "object" },
		},
		{"allOf": branches, "anyOf": branches, "oneOf": branches, "not": same, "if": same, "then": same, "else": same},
	}[family]
	keyword := oneOf(d, slices.Sorted(maps.Keys(makers)))
	s[keyword] = makers[keyword]()
}

// mutate returns a copy of a schema with one edit.
func (d dice) mutate(schema any, below bool) any {
	s, ok := schema.(object)
	if !ok || len(s) == 0 {
		return d.schema(1, below)
	}
	s = maps.Clone(s)
	keyword := oneOf(d, slices.Sorted(maps.Keys(s)))
	inside := below || !slices.Contains([]string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"}, keyword)
	switch sub := s[keyword].(type) {
	case []any:
		if keyword != "enum" && keyword != "const" && d.IntN(4) > 0 {
			list, i := slices.Clone(sub), d.IntN(len(sub))
			list[i], s[keyword] = d.mutate(sub[i], inside), list
			return s
		}
	case object:
		if keyword == "properties" || keyword == "patternProperties" || keyword == "dependentSchemas" {
			members, name := maps.Clone(sub), oneOf(d, slices.Sorted(maps.Keys(sub)))
			if keyword == "properties" && d.IntN(3) == 0 {
				name = oneOf(d, someNames)
			}
			members[name], s[keyword] = d.mutate(sub[name], inside), members
			return s
		}
		if keyword != "const" && keyword != "dependentRequired" && d.IntN(4) > 0 {
			s[keyword] = d.mutate(sub, inside)
			return s
		}
	}
	if d.IntN(2) == 0 {
		delete(s, keyword)
	}
	if d.IntN(4) > 0 {
		d.keyword(s, d.IntN(6), 1, below)
	}
	return s
}

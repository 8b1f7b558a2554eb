package export

import (
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
)

// toDraft7 translates a reader's schema into an AsyncAPI Schema Object, which
// extends draft 7. References to $defs get the given prefix in its place. The few
// later keywords that have no equivalent stay, and tools take them for annotations.
func toDraft7(s *jsonvalue.Value, refPrefix string) *jsonvalue.Value {
	if !s.IsObject() {
		return s
	}
	s = mapSubschemas(s.Without("$schema", "$defs"), func(_, _ string, sub *jsonvalue.Value) *jsonvalue.Value { return toDraft7(sub, refPrefix) })
	hasAssertions := slices.ContainsFunc(s.Members, func(m jsonvalue.Member) bool { return m.Name != "$ref" && !isAnnotation(m.Name) })
	var members []jsonvalue.Member
	var allOf []*jsonvalue.Value
	for _, m := range s.Members {
		switch m.Name {
		case "$ref":
			m = text("$ref", refPrefix+strings.TrimPrefix(m.Value.Str(), defsPointer))
			if hasAssertions { // draft 7 ignores the keywords beside a reference
				allOf = append(allOf, object(m))
				continue
			}
		case "allOf":
			allOf = append(allOf, m.Value.Items...)
			continue
		case "dependentSchemas", "dependentRequired":
			allOf = append(allOf, object(jsonvalue.Field("dependencies", m.Value)))
			continue
		case "prefixItems":
			m.Name = "items"
		case "items":
			if s.Get("prefixItems") != nil {
				m.Name = "additionalItems"
			}
		case "contains":
			if least := s.Get("minContains"); least != nil && least.Raw == "0" {
				continue
			}
		case "default", "examples", "enum", "const":
			if containsRef(m.Value) {
				continue
			}
		}
		members = append(members, m)
	}
	if allOf != nil {
		members = append(members, jsonvalue.Field("allOf", jsonvalue.Array(allOf...)))
	}
	return jsonvalue.Object(members...)
}

// containsRef reports whether data has a member named $ref. AsyncAPI tools
// follow those wherever they stand, so such data must be left out.
func containsRef(v *jsonvalue.Value) bool {
	return v.Get("$ref") != nil || slices.ContainsFunc(v.Items, containsRef) ||
		slices.ContainsFunc(v.Members, func(m jsonvalue.Member) bool { return containsRef(m.Value) })
}

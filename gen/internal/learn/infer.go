package learn

import (
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/wire"
)

// Guess is one value whose type has been inferred.
type Guess struct {
	Path    string // such as lines[].price; * stands for the keys of a map
	Type    string // such as "string (uuid) or null"
	Events  int    // how many events have the value
	AtLeast bool   // Events is a lower bound
}

// properties returns the schemas of the named members of an object.
func (r *Result) properties(object *shape, names []string, path string) []jsonvalue.Member {
	members := make([]jsonvalue.Member, len(names))
	for i, name := range names {
		members[i] = jsonvalue.Field(name, r.schema(object.members[name], memberPath(path, name)))
	}
	return members
}

// schema returns a schema that accepts all the values of a shape, and records its guesses.
func (r *Result) schema(s *shape, path string) *jsonvalue.Value {
	guess := Guess{Path: path, Type: "any", Events: s.events.count, AtLeast: s.events.lowerBound}
	if s.kinds == wire.Null || s.kinds == wire.Any {
		// A member that has only been null will have some other value one day.
		r.Guesses = append(r.Guesses, guess)
		return jsonvalue.Object()
	}
	format := s.format()
	var types []*jsonvalue.Value
	var words []string
	for _, name := range append((s.kinds &^ wire.Null).Names(), (s.kinds & wire.Null).Names()...) {
		types = append(types, jsonvalue.String(name))
		switch {
		case name == "string" && format != "":
			name += " (" + format + ")"
		case name == "object" && s.isMap:
			name = "map"
		}
		words = append(words, name)
	}
	guess.Type = strings.Join(words, " or ")
	r.Guesses = append(r.Guesses, guess)

	schema := jsonvalue.Object(jsonvalue.Field("type", types[0]))
	if len(types) > 1 {
		schema = schema.With("type", jsonvalue.Array(types...))
	}
	if format != "" {
		schema = schema.With("format", jsonvalue.String(format))
	}
	if s.needsExactNumber {
		schema = schema.With("x-go-type", jsonvalue.String("json.Number"))
	}
	if s.items != nil && s.items.values > 0 {
		schema = schema.With("items", r.schema(s.items, path+"[]"))
	}
	switch {
	case s.isMap:
		schema = schema.With("additionalProperties", r.schema(s.keyed, memberPath(path, "*")))
	case s.kinds&wire.Object != 0:
		// Even with no member, "properties" makes the Go type a struct, to which members can be added later.
		schema = schema.With("properties", jsonvalue.Object(r.properties(s, s.seenNames(), path)...))
		r.noteDataKeys(s, path)
	}
	return schema
}

// format returns the format that every string has, or "".
func (s *shape) format() string {
	switch {
	case s.kinds&wire.String == 0:
		return ""
	case !s.notDateTime:
		return wire.DateTime.String()
	case !s.notUUID:
		return wire.UUID.String()
	}
	return ""
}

func (r *Result) noteDataKeys(object *shape, path string) {
	if object.keyed != nil && object.keyed.values > 0 {
		r.note(path, reasonDataKeys)
	}
}

package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// shape is a schema that the history test can edit at random and draw values from.
type shape struct {
	Type                 []string          `json:"type,omitempty"`
	Const                string            `json:"const,omitempty"`
	Enum                 []string          `json:"enum,omitempty"`
	OpenEnum             bool              `json:"x-open-enum,omitempty"`
	MaxLength            int               `json:"maxLength,omitempty"`
	Maximum              int               `json:"maximum,omitempty"`
	Items                *shape            `json:"items,omitempty"`
	Properties           map[string]*shape `json:"properties,omitempty"`
	Required             []string          `json:"required,omitempty"`
	AdditionalProperties *bool             `json:"additionalProperties,omitempty"`
	OneOf                []*shape          `json:"oneOf,omitempty"`
	OpenUnion            bool              `json:"x-open-union,omitempty"`
	Deprecated           bool              `json:"deprecated,omitempty"`
}

// The names are few, so that edits bring removed ones back.
var (
	memberNames = []string{"a", "b", "c", "d"}
	enumValues  = []string{"red", "green", "blue", "grey"}
	unionTags   = []string{"card", "cash", "gift", "loan"}
)

type random struct{ *rand.Rand }

func pick[T any](r random, items []T) T { return items[r.IntN(len(items))] }

func (r random) chance(n int) bool { return r.IntN(n) == 0 }

func (r random) shape(depth int) *shape {
	switch kind := r.IntN(3 + 4*min(depth, 1)); kind {
	case 0:
		return &shape{Type: []string{"string"}, MaxLength: 1 + r.IntN(4)}
	case 1:
		return &shape{Type: []string{"integer"}, Maximum: 1 + r.IntN(4)}
	case 2:
		return &shape{Type: []string{"string"}, Enum: slices.Clone(enumValues[:2]), OpenEnum: r.chance(3)}
	case 3:
		return &shape{Type: []string{"array"}, Items: r.shape(depth - 1)}
	case 4:
		return &shape{OneOf: []*shape{r.branch(unionTags[0], depth), r.branch(unionTags[1], depth)}, OpenUnion: r.chance(2)}
	}
	return r.object(depth)
}

func (r random) object(depth int) *shape {
	s := &shape{Type: []string{"object"}, Properties: map[string]*shape{"fixed": {Type: []string{"boolean"}}}}
	for range 2 {
		s.Properties[pick(r, memberNames)] = r.shape(depth - 1)
	}
	if r.chance(2) {
		s.AdditionalProperties = new(false)
	}
	return s
}

func (r random) branch(tag string, depth int) *shape {
	s := r.object(depth)
	s.Properties["kind"], s.Required = &shape{Const: tag}, []string{"kind"}
	return s
}

func toggled(list []string, item string) []string {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return append(list, item)
}

// edit makes one random change to s, or to a schema below it.
func (r random) edit(s *shape) {
	name := pick(r, memberNames)
	member := s.Properties[name]
	switch {
	case s.Items != nil:
		r.edit(s.Items)
	case s.OneOf != nil:
		r.editUnion(s)
	case s.Enum != nil && r.chance(3):
		s.OpenEnum = !s.OpenEnum
	case s.Enum != nil:
		s.Enum = toggled(s.Enum, pick(r, enumValues[1:]))
	case s.Properties == nil && r.chance(4):
		s.Type = toggled(s.Type, "null")
	case s.MaxLength > 0:
		s.MaxLength = 1 + r.IntN(4)
	case s.Maximum > 0:
		s.Maximum = 1 + r.IntN(4)
	case r.chance(6) && s.AdditionalProperties == nil:
		s.AdditionalProperties = new(false)
	case r.chance(6):
		s.AdditionalProperties = nil
	case member == nil || r.chance(8):
		s.Properties[name] = r.shape(0)
	case member.Deprecated || r.chance(8):
		delete(s.Properties, name)
		s.Required = slices.DeleteFunc(s.Required, func(required string) bool { return required == name })
	case r.chance(4):
		member.Deprecated = true
	case r.chance(3):
		s.Required = toggled(s.Required, name)
	default:
		r.edit(member)
	}
}

func (r random) editUnion(s *shape) {
	tag := pick(r, unionTags[2:])
	switch i := slices.IndexFunc(s.OneOf, func(branch *shape) bool { return branch.Properties["kind"].Const == tag }); {
	case r.chance(2):
		r.edit(pick(r, s.OneOf))
	case r.chance(3):
		s.OpenUnion = !s.OpenUnion
	case i >= 0:
		s.OneOf = slices.Delete(s.OneOf, i, i+1)
	default:
		s.OneOf = append(s.OneOf, r.branch(tag, 1))
	}
}

// value returns a value of s as JSON. With foreign, its objects may also have a
// member that no revision declares, as an event from a third party might.
func (r random) value(s *shape, foreign bool) string {
	switch {
	case slices.Contains(s.Type, "null") && r.chance(3):
		return "null"
	case s.OneOf != nil:
		return r.value(pick(r, s.OneOf), foreign)
	case s.Const != "":
		return fmt.Sprintf("%q", s.Const)
	case s.Enum != nil:
		return fmt.Sprintf("%q", pick(r, s.Enum))
	case s.MaxLength > 0:
		return fmt.Sprintf("%q", strings.Repeat("x", s.MaxLength-r.IntN(2)))
	case s.Maximum > 0:
		return fmt.Sprint(s.Maximum - r.IntN(2))
	case s.Items != nil:
		return "[" + r.value(s.Items, foreign) + "," + r.value(s.Items, foreign) + "]"
	case s.Properties == nil:
		return "true"
	}
	var members []string
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if slices.Contains(s.Required, name) || !r.chance(3) {
			members = append(members, fmt.Sprintf("%q:%s", name, r.value(s.Properties[name], foreign)))
		}
	}
	if foreign && r.chance(2) {
		members = append(members, `"foreign":1`)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (s *shape) text() []byte {
	text, err := json.MarshalIndent(s, "", " ")
	if err != nil {
		panic(err)
	}
	return text
}

func (s *shape) clone() (copied *shape) {
	if err := json.Unmarshal(s.text(), &copied); err != nil {
		panic(err)
	}
	return copied
}

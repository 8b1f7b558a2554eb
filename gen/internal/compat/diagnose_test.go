package compat

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// event returns a schema with a tagged union and a condition, whose objects and enums may be closed.
func (d dice) event() object {
	members := func() object {
		return d.named(someNames, 1, 2, func() any {
			if d.IntN(3) == 0 {
				return object{"enum": d.distinct(someStrings)}
			}
			return d.schema(1, true)
		})
	}
	record := func(properties object, required ...string) object {
		s := object{"type": "object", "properties": properties, "required": append([]string{}, required...)}
		if d.IntN(2) == 0 {
			s["additionalProperties"] = false
		}
		return s
	}
	var branches []any
	for _, tag := range []string{"a", "b", "c"}[:2+d.IntN(2)] {
		properties := members()
		properties["kind"] = object{"const": tag}
		branches = append(branches, record(properties, "kind"))
	}
	properties := members()
	properties["tagged"] = object{"oneOf": branches, "x-open-union": d.IntN(2) == 0}
	properties["untagged"] = object{oneOf(d, []string{"anyOf", "oneOf"}): []any{record(members()), record(members(), "a")}}
	s := record(properties)
	s["if"], s["then"] = object{"properties": members()}, object{"properties": members()}
	return s
}

// TestRandomEditsAreExplained compares random edits under every tolerance. An
// edit of the description must change no finding, or a break that was accepted
// would be reported again.
func TestRandomEditsAreExplained(t *testing.T) {
	compared := 0
	for seed := range uint64(*pairs / 4) {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		tolerance := model.Tolerance{Members: seed&1 != 0, EnumValues: seed&2 != 0}
		before := d.event()
		after := maps.Clone(before)
		for range 2 {
			edited, _ := d.mutate(object{"properties": after["properties"]}, false).(object)
			maps.Copy(after, edited)
		}
		described := maps.Clone(after)
		described["description"] = "Edited."
		var models []*model.Model
		for i, s := range []object{before, after, described} {
			in := model.Input{Type: "com.example.a.v1", Payload: parse(t, fmt.Sprint(i, ".json"), string(marshal(t, s))), Tolerance: tolerance}
			if m, err := model.Build(in); err == nil { // the edit may take the tag from an open union
				models = append(models, m)
			}
		}
		if len(models) < 3 {
			continue
		}
		compared++
		about := string(marshal(t, []any{seed, before, after}))
		assert.Empty(t, messages(Compare(models[1], models[2], Options{})), about)
		report := Compare(models[0], models[1], Options{})
		assert.Equal(t, messages(report), messages(Compare(models[0], models[2], Options{})), about)
		assert.Equal(t, report.Forward.Verdict != Compatible || report.Replay.Verdict != Compatible, breaksADirection(report), about)
		for _, message := range messages(report) {
			assert.NotRegexp(t, `too many differences|could not confirm|changed in ""`, message, about)
		}
	}
	assert.Greater(t, compared, *pairs/8)
}

func breaksADirection(r Report) bool {
	for _, f := range r.Findings {
		if f.Change.Forward || f.Change.Replay {
			return true
		}
	}
	return false
}

func TestOpenSchemasInConditions(t *testing.T) {
	const openUnion = `{"x-open-union":true,"oneOf":[
		{"type":"object","required":["kind"],"properties":{"kind":{"const":"a"}}},
		{"type":"object","required":["kind"],"properties":{"kind":{"const":"b"}}}]}`
	for name, revisions := range map[string][2]string{
		"a description changes": {
			`{"if":{"properties":{"a":` + openUnion + `}},"then":{"required":["b"]}}`,
			`{"if":{"properties":{"a":` + openUnion + `}},"then":{"required":["b"]},"description":"Edited."}`,
		},
		"a conditional member becomes an open union": {
			`{"if":{"required":["b"]},"then":{"properties":{"a":{"type":"string"}}}}`,
			`{"if":{"required":["b"]},"then":{"properties":{"a":{"type":"string"}}},"properties":{"a":` + openUnion + `}}`,
		},
	} {
		report := payloads(t, parse(t, "old.json", revisions[0]), parse(t, "new.json", revisions[1]))
		assert.Equal(t, Compatible, report.Forward.Verdict, name)
	}
}

package solver_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/gentest"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the test against the generated Encode")
	schemas = flag.Int("schemas", 40, "how many random schemas that test makes")
)

type request struct {
	Codec int
	Event json.RawMessage
}

type reply struct{ PassedOn, Rebuilt json.RawMessage }

func build(t *testing.T, tolerance model.Tolerance, payload string, profiles ...string) *model.Model {
	t.Helper()
	var docs []*schema.Document
	for _, text := range append([]string{payload}, profiles...) {
		doc, err := schema.Parse("schema.json", []byte(text))
		require.NoError(t, err, text)
		docs = append(docs, doc)
	}
	m, err := model.Build(model.Input{Type: "t", Name: "t", Payload: docs[0], Profiles: docs[1:], Tolerance: tolerance})
	require.NoError(t, err, payload)
	return m
}

func value(t *testing.T, text []byte) *jsonvalue.Value {
	t.Helper()
	v, err := jsonvalue.Parse(text)
	require.NoError(t, err, "%s", text)
	return v
}

func event(attributes string, data []byte) json.RawMessage {
	return fmt.Appendf(nil, `{"specversion":"1.0","id":"1","source":"/s","type":"t","time":"2026-01-15T09:30:00Z","datacontenttype":"application/json",%s"data":%s}`, attributes, data)
}

// overBudget returns a schema for each budget of the model, large enough to
// exhaust it. In each, the member "in" becomes raw JSON although it declares
// members, among which is extra.
func overBudget(extra string) []string {
	in := `{"type":"object","properties":{` + extra + `"a":{"type":"string"}}}`
	var cycles, members, cases strings.Builder
	for name, length := range map[string]int{"A": 17, "B": 23} {
		for i := range length {
			fmt.Fprintf(&cycles, `"%s%d":{"type":"object","properties":{"next":{"$ref":"#/$defs/%[1]s%[3]d"}}},`, name, i, (i+1)%length)
		}
	}
	for i := range 150 {
		fmt.Fprintf(&members, `,"m%d":{}`, i)
		fmt.Fprintf(&cases, `,{"if":{"properties":{"k":{"const":"%d"}}},"then":{"properties":{"in":%s}}}`, i, in)
	}
	either := func(a, b string) string {
		return `{"anyOf":[{"properties":{` + a + `}},{"required":["` + b + `"],"properties":{"` + b + `":{}}}]}`
	}
	return []string{
		`{"type":"object","$defs":{` + cycles.String() + `"_":{}},"properties":{
			"chain":{"allOf":[{"$ref":"#/$defs/A0"},{"$ref":"#/$defs/B0"}]},"in":{"allOf":[` + in + `,{"minProperties":1}]}}}`,
		`{"type":"object","properties":{"k":{}},"allOf":[` + either(`"p":{}`, "q") + `,` + either(`"r":{}`, "s") + `,` + either(`"in":`+in, "u") + `]}`,
		`{"type":"object","required":["k"],"properties":{"k":{"type":"string"}` + members.String() + `},"allOf":[true` + cases.String() + `]}`,
	}
}

// TestTheProversWriterIsTheGeneratedEncode compiles random schemas, and compares
// what Encode writes with what the prover takes it to write. A value that Encode
// writes and the prover rules out would be one that no proof covers.
func TestTheProversWriterIsTheGeneratedEncode(t *testing.T) {
	d := gentest.Dice{Rand: rand.New(rand.NewPCG(*seed, 2))}
	var models []*model.Model
	var requests []request
	later := map[*model.Model]*model.Model{}
	for i := range *schemas {
		m := build(t, model.Tolerance{Members: i%3 == 0}, d.Document())
		r := solver.New().Read(solver.Reader, nil)
		for range 60 {
			if v, _ := r.Near(value(t, []byte(d.Value(3))), r.Term(m.Reader)); v != nil {
				requests = append(requests, request{len(models), event("", v.JSON())})
			}
		}
		models = append(models, m)
	}
	for i, text := range overBudget("") {
		m := build(t, model.Tolerance{}, text)
		require.Len(t, m.Warnings, 1, "schema %d must exhaust a budget", i)
		later[m] = build(t, model.Tolerance{}, overBudget(`"x":{"type":"integer"},`)[i])
		models, requests = append(models, m), append(requests, request{len(models), event("", []byte(`{"k":"0","in":{"x":"text"}}`))})
	}

	readings := map[*model.Model][2]*solver.Reading{}
	written, dropped, excluded := 0, 0, 0
	for i, got := range gentest.Run[reply](t, "testdata/writer", models, requests) {
		m := models[requests[i].Codec]
		if readings[m][0] == nil {
			s := solver.New()
			readings[m] = [2]*solver.Reading{s.Read(solver.Writer, nil), s.Read(solver.Reader, nil)}
		}
		writer, reader := readings[m][0], readings[m][1]
		about := fmt.Sprintf("%s with %s", m.Payload.SelfContained(), requests[i].Event)
		require.NotNil(t, got.PassedOn, about)
		passedOn := value(t, got.PassedOn).Get("data")
		require.True(t, reader.Holds(reader.Payloads(m, nil), passedOn), about)
		if got.Rebuilt == nil { // it was valid only with its unknown members
			require.Nil(t, later[m], about)
			continue
		}
		written++
		rebuilt := value(t, got.Rebuilt).Get("data")
		require.True(t, writer.Holds(writer.Payloads(m, later[m]), rebuilt), "wrote %s for %s", rebuilt.JSON(), about)
		require.True(t, writer.Holds(writer.PayloadsAsRaw(m, later[m]), rebuilt), about)
		if later[m] != nil {
			require.NotNil(t, rebuilt.Get("in").Get("x"), "raw JSON must let a program write any member")
		}
		if rebuilt.Canonical() != passedOn.Canonical() {
			if dropped++; !writer.Holds(writer.Payloads(m, nil), passedOn) {
				excluded++
			}
		}
	}
	assert.Greater(t, written, len(requests)/2)
	// The prover also counts the members that a schema describes without declaring them.
	assert.Greater(t, excluded, dropped/2, "the prover must know that a program cannot set unknown members")
}

func TestTheProversEnvelopesAreThoseOfTheGeneratedEncode(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 3))
	var models []*model.Model
	var requests []request
	for _, profiles := range [][]string{
		nil,
		{`{}`},
		{`{"properties":{"a":{"type":"integer"},"subject":{"maxLength":1}}}`, `{"properties":{"b":{"readOnly":true}}}`},
		{`{"patternProperties":{"^x":{"type":"string"}},"properties":{"dataschema":{"readOnly":true}}}`},
		{`{"allOf":[{"if":{"required":["a"]},"then":{"required":["b"]}}],"dependentRequired":{"subject":["x1"]}}`},
		{`{"anyOf":[{"required":["a"]},{"properties":{"x1":{"const":"s"}}}],"maxProperties":8}`},
	} {
		for range 80 {
			var attributes strings.Builder
			for _, attribute := range []string{`"a":1,`, `"b":"s",`, `"c":true,`, `"x1":"s",`, `"subject":"s",`, `"dataschema":"https://example.com/s",`} {
				if random.IntN(3) == 0 {
					attributes.WriteString(attribute)
				}
			}
			requests = append(requests, request{len(models), event(attributes.String(), []byte("1"))})
		}
		models = append(models, build(t, model.Tolerance{}, `{"type":"integer"}`, profiles...))
	}
	for i, got := range gentest.Run[reply](t, "testdata/writer", models, requests) {
		m, attributes := models[requests[i].Codec], value(t, requests[i].Event).Without("data")
		for mode, written := range map[solver.Mode]json.RawMessage{solver.Writer: got.Rebuilt, solver.Reader: got.PassedOn} {
			r := solver.New().Read(mode, nil)
			require.Equal(t, written != nil, r.Holds(r.Envelopes(m, nil), attributes), "profile %d, mode %d: %s", requests[i].Codec, mode, attributes.JSON())
		}
	}
}

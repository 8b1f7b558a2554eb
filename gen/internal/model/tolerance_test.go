package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

func build(t *testing.T, text string, tolerance model.Tolerance) (*model.Model, error) {
	t.Helper()
	doc, err := schema.Parse("schema.json", []byte(text))
	require.NoError(t, err, text)
	return model.Build(model.Input{Payload: doc, Tolerance: tolerance})
}

func closed(more string) string { return `{"type":"object","additionalProperties":false,` + more + `}` }

func tagged(tag, more string) string {
	return closed(`"required":["kind"],"properties":{"kind":{"enum":["` + tag + `"]}` + more + `}`)
}

func TestWhatTolerantReadersAccept(t *testing.T) {
	for _, c := range []struct {
		name, schema      string
		accepted, refused []string
	}{
		{"a closed object", closed(`"properties":{"a":{"enum":["x"]}}`), []string{`{"a":"y","b":1}`}, []string{`{"a":1}`}},
		{"unevaluatedProperties", `{"allOf":[{"properties":{"a":{}}}],"unevaluatedProperties":false}`, []string{`{"b":1}`}, nil},
		{"a const", `{"const":"a"}`, nil, []string{`"b"`}},
		{"an enum of fractions", `{"enum":[0.5]}`, nil, []string{`1.5`}},
		{"an enum of const branches", `{"oneOf":[{"const":"a"},{"const":"b"}]}`, []string{`"a"`, `"c"`}, []string{`1`}},
		{"a nullable enum", `{"oneOf":[{"enum":["a"]},{"type":"null"}]}`, []string{`"c"`, `null`}, nil},
		{"an enum beside other strings", `{"oneOf":[{"enum":["a"]},{"type":"string","minLength":3}]}`, []string{`"a"`, `"ccc"`}, []string{`"b"`}},
		{
			"a tagged union", `{"oneOf":[` + tagged("a", `,"s":{"enum":["on"]}`) + `,` + tagged("b", "") + `]}`,
			[]string{`{"kind":"a","s":"off","new":1}`, `{"kind":"b"}`}, []string{`{"kind":"c"}`},
		},
		{
			"branches that require different members",
			`{"oneOf":[` + closed(`"required":["a"],"properties":{"a":{}}`) + `,` + closed(`"required":["b"],"properties":{"b":{}}`) + `]}`,
			[]string{`{"a":1}`, `{"b":1,"new":1}`}, []string{`{"a":1,"b":1}`},
		},
		{
			"branches that differ only by being closed",
			`{"oneOf":[` + closed(`"properties":{"a":{}}`) + `,` + closed(`"properties":{"b":{}}`) + `]}`,
			[]string{`{"a":1}`}, []string{`{"a":1,"new":1}`},
		},
		{
			"tuples with a tag",
			`{"oneOf":[{"type":"array","minItems":1,"prefixItems":[{"enum":["a"]},` + closed(`"properties":{}`) + `]},{"type":"array","minItems":1,"prefixItems":[{"enum":["b"]}]}]}`,
			[]string{`["a",{"new":1}]`, `["b"]`}, []string{`["c"]`},
		},
		{
			"a condition", `{"type":"object","if":{"properties":{"k":{"enum":["a"]}}},"then":{"required":["x"],"properties":{"x":{"enum":["on"]}}}}`,
			[]string{`{"k":"b"}`, `{"k":"a","x":"off"}`}, []string{`{"k":"a"}`},
		},
		{"a negation", `{"not":{"enum":["a"]}}`, []string{`"b"`}, []string{`"a"`}},
		{"a closed object that restricts another", `{"allOf":[` + closed(`"properties":{"a":{}}`) + `,{"properties":{"b":{}}}]}`, nil, []string{`{"b":1}`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			m, err := build(t, c.schema, model.Tolerance{Members: true, EnumValues: true})
			require.NoError(t, err)
			for _, payload := range c.accepted {
				assert.NoError(t, m.Spec().CheckData([]byte(payload)), payload)
			}
			for _, payload := range c.refused {
				assert.Error(t, m.Spec().CheckData([]byte(payload)), payload)
			}
		})
	}
}

func TestToleranceLeavesTheLoadedSchemaAlone(t *testing.T) {
	m, err := build(t, closed(`"title":"Empty"`), model.Tolerance{Members: true})
	require.NoError(t, err)
	assert.NotNil(t, m.Payload.Root.AdditionalProperties)
	assert.True(t, m.Root.KeepsUnknown(), "the object must stay a struct, which writers cannot add to")
}

func TestAnOpenUnionHasAVariantForUnknownTags(t *testing.T) {
	m, err := build(t, `{"type":"object","x-open-union":true,"unevaluatedProperties":false,"required":["id"],
		"properties":{"id":{"type":"string"},"kind":{"enum":["a","b"]}},
		"oneOf":[{"required":["kind","x"],"properties":{"kind":{"const":"a"},"x":{}}},{"required":["kind"],"properties":{"kind":{"const":"b"}}}]}`, model.Tolerance{})
	require.NoError(t, err)
	require.Len(t, m.Root.Variants, 3)
	assert.True(t, m.Root.Variants[2].Remainder)
	assert.True(t, m.Root.Variants[2].Type.KeepsUnknown())
	assert.NoError(t, m.Spec().CheckData([]byte(`{"id":"1","kind":"c","new":1}`)))
	for _, payload := range []string{`{"id":"1","kind":"a"}`, `{"kind":"c"}`, `{"id":"1","kind":7}`, `{"id":"1"}`} {
		assert.Error(t, m.Spec().CheckData([]byte(payload)), payload)
	}

	_, err = build(t, `{"x-open-union":true,"oneOf":[{"type":"string"},{"type":"object"}]}`, model.Tolerance{})
	assert.ErrorContains(t, err, "x-open-union needs")
}

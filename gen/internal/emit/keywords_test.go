package emit_test

import (
	"cmp"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
)

// keywordCases has, for each field of schema.Node that asserts something, a
// schema that sets it, and a valid and an invalid value.
var keywordCases = map[string]struct{ schema, valid, invalid string }{
	"Never":                 {`{"items":false}`, `[]`, `[1]`},
	"Kinds":                 {`{"type":"string"}`, `"a"`, `1`},
	"Enum":                  {`{"enum":[1]}`, `1`, `2`},
	"Ref":                   {`{"$ref":"#/$defs/a","$defs":{"a":{"const":1}}}`, `1`, `2`},
	"AllOf":                 {`{"allOf":[{"const":1}]}`, `1`, `2`},
	"AnyOf":                 {`{"anyOf":[{"const":1},{"const":3}]}`, `1`, `2`},
	"OneOf":                 {`{"oneOf":[{"minimum":1},{"minimum":2}]}`, `1`, `2`},
	"Not":                   {`{"not":{"const":2}}`, `1`, `2`},
	"If":                    {`{"if":{"const":2},"then":false}`, `1`, `2`},
	"Then":                  {`{"if":true,"then":{"const":1}}`, `1`, `2`},
	"Else":                  {`{"if":false,"else":{"const":1}}`, `1`, `2`},
	"Minimum":               {`{"minimum":1}`, `1`, `0`},
	"ExclusiveMinimum":      {`{"exclusiveMinimum":0}`, `1`, `0`},
	"Maximum":               {`{"maximum":1}`, `1`, `2`},
	"ExclusiveMaximum":      {`{"exclusiveMaximum":2}`, `1`, `2`},
	"MultipleOf":            {`{"multipleOf":2}`, `2`, `1`},
	"MinLength":             {`{"minLength":1}`, `"a"`, `""`},
	"MaxLength":             {`{"maxLength":0}`, `""`, `"a"`},
	"Pattern":               {`{"pattern":"a"}`, `"a"`, `"b"`},
	"Format":                {`{"format":"date"}`, `"2026-01-15"`, `"a"`},
	"PrefixItems":           {`{"prefixItems":[{"const":1}]}`, `[1]`, `[2]`},
	"Items":                 {`{"items":{"const":1}}`, `[1]`, `[2]`},
	"MinItems":              {`{"minItems":1}`, `[1]`, `[]`},
	"MaxItems":              {`{"maxItems":0}`, `[]`, `[1]`},
	"UniqueItems":           {`{"uniqueItems":true}`, `[1,2]`, `[1,1]`},
	"Contains":              {`{"contains":{"const":1}}`, `[1]`, `[2]`},
	"MinContains":           {`{"contains":true,"minContains":2}`, `[1,1]`, `[1]`},
	"MaxContains":           {`{"contains":true,"maxContains":1}`, `[1]`, `[1,1]`},
	"UnevaluatedItems":      {`{"unevaluatedItems":{"const":1}}`, `[1]`, `[2]`},
	"ContainsEvaluates":     {`{"contains":{"const":1},"unevaluatedItems":false}`, `[1]`, `[1,2]`},
	"Properties":            {`{"properties":{"a":{"const":1}}}`, `{"a":1}`, `{"a":2}`},
	"PatternProperties":     {`{"patternProperties":{"^a":{"const":1}}}`, `{"a":1}`, `{"a":2}`},
	"AdditionalProperties":  {`{"additionalProperties":{"const":1}}`, `{"a":1}`, `{"a":2}`},
	"PropertyNames":         {`{"propertyNames":{"const":"a"}}`, `{"a":1}`, `{"b":1}`},
	"Required":              {`{"required":["a"]}`, `{"a":1}`, `{}`},
	"MinProperties":         {`{"minProperties":1}`, `{"a":1}`, `{}`},
	"MaxProperties":         {`{"maxProperties":0}`, `{}`, `{"a":1}`},
	"DependentRequired":     {`{"dependentRequired":{"a":["b"]}}`, `{"b":1}`, `{"a":1}`},
	"DependentSchemas":      {`{"dependentSchemas":{"a":false}}`, `{"b":1}`, `{"a":1}`},
	"UnevaluatedProperties": {`{"unevaluatedProperties":{"const":1}}`, `{"a":1}`, `{"a":2}`},
}

// notAssertions are the other fields of schema.Node.
var notAssertions = []string{"Pos", "Location", "Keywords", "DefName", "FormatName", "OpenMembers", "Fallback", "Annotations"}

// TestEveryStageKnowsEveryKeyword fails on a new field of schema.Node until it
// has a case, and then until every stage enforces it.
func TestEveryStageKnowsEveryKeyword(t *testing.T) {
	t.Parallel()
	var trials []*trial
	for field := range reflect.TypeFor[schema.Node]().Fields() {
		if !field.IsExported() || slices.Contains(notAssertions, field.Name) {
			continue
		}
		c, ok := keywordCases[field.Name]
		require.True(t, ok, "add a case for schema.Node.%s", field.Name)
		// A value with no type may stay raw JSON, so the keyword is tried on a typed one too.
		kind := cmp.Or(map[byte]string{'"': "string", '[': "array", '{': "object"}[c.valid[0]], "number")
		typed := `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"` + kind + `",` + c.schema[1:]
		if field.Name == "Kinds" {
			typed = c.schema
		}
		for _, text := range []string{c.schema, typed} {
			doc, used := parse(t, text), false
			schema.Walk(doc.Root, func(n *schema.Node) { used = used || !reflect.ValueOf(n).Elem().FieldByIndex(field.Index).IsZero() })
			require.True(t, used, "the case does not set %s", field.Name)
			trials = append(trials, &trial{doc: doc, payloads: []string{c.valid, c.invalid}})
		}
	}
	runTrials(t, trials, 0)

	for _, tr := range trials {
		text, reading := string(tr.doc.Files[0].Text), solver.New().Read(solver.Reader, nil)
		embedded := parse(t, string(tr.doc.SelfContained()))
		for i, payload := range tr.payloads {
			v, err := jsonvalue.Parse([]byte(payload))
			require.NoError(t, err)
			for stage, accepted := range map[string]bool{
				"the generated decoder": tr.replies[i].Refusal == nil,
				"the rule table":        tr.model.Spec().CheckData([]byte(payload)) == nil,
				"the solver":            reading.Holds(reading.Term(tr.doc.Root), v),
				"the embedded schema":   reading.Holds(reading.Term(embedded.Root), v),
				"a copy of the schema":  reading.Holds(reading.Term(schema.Copy(tr.doc.Root)), v),
			} {
				assert.Equal(t, i == 0, accepted, "%s on %s by %s", stage, payload, text)
			}
		}
	}
}

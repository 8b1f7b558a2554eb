package wire_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/wire"
)

// The entries of keywordRules that other rules refer to.
const (
	never wire.Ref = iota + 1
	startsWithA
)

// keywordRules has a rule that uses each field of wire.Rule.
var keywordRules = wire.Rules{
	{}, never: {Never: true}, startsWithA: {Pattern: wire.NewPattern("^a")},
	{Kinds: wire.Object}, {Enum: []string{`"b"`}}, {Shared: true},
	{AllOf: []wire.Ref{startsWithA}}, {AnyOf: []wire.Ref{startsWithA}}, {OneOf: []wire.Ref{startsWithA}}, {Not: startsWithA},
	{If: startsWithA, Then: never}, {If: startsWithA, Else: never},
	{Length: wire.Size{Min: 2, Max: 3, HasMax: true}}, {Format: wire.Date},
	{Pattern: wire.NewBacktrackingPattern(func(s string) (matched, decided bool) { return s == "b", s != "" })},
	{Minimum: "5", ExclusiveMinimum: "5", Maximum: "1", ExclusiveMaximum: "1", MultipleOf: "7", Fit: wire.FitInt64},
	{
		PrefixItems: []wire.Ref{never}, Items: never, ItemCount: wire.Size{Min: 1}, UniqueItems: true,
		Contains: never, ContainsCount: wire.Size{Min: 1}, ContainsEvaluates: true, UnevaluatedItems: never,
	},
	{
		Properties: []wire.Property{{Name: "a", Rule: never}}, PatternProperties: []wire.PatternProperty{{Pattern: wire.NewPattern(""), Rule: never}},
		AdditionalProperties: never, PropertyNames: never, Required: []string{"a"}, Dependents: []wire.Property{{Name: "a", Rule: never}},
		MemberCount: wire.Size{Min: 1}, UnevaluatedProperties: never,
	},
}

// A new field of wire.Rule fails this test until it has a rule above, and then
// until the fast paths for strings treat it as the interpreter does.
func TestTheFastPathsForStringsKnowEveryKeyword(t *testing.T) {
	used := map[string]bool{}
	for i, rule := range keywordRules {
		for field, value := range reflect.ValueOf(rule).Fields() {
			used[field.Name] = used[field.Name] || !value.IsZero()
		}
		var v wire.StringValidator
		v.Add(keywordRules, wire.Ref(i))
		for _, s := range []string{"", "a", "b", "3", "ééé", "abcd", "2026-03-17"} {
			want := keywordRules.Accepts(wire.Ref(i), wire.Quote(s))
			assert.Equal(t, want, v.Valid(s), "rule %d on %q", i, s)
			assert.Equal(t, want, keywordRules.AcceptsString(wire.Ref(i), s), "rule %d on %q", i, s)
		}
	}
	for name, ok := range used {
		require.True(t, ok, "no rule in keywordRules sets %s", name)
	}
}

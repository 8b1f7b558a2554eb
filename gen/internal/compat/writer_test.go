package compat

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/wire"
)

// TestTheProverKnowsAllThatGeneratedTypesCanHold ties the prover's model of a
// writer to the plan. A value that a Go type holds and the model rules out
// would be one that no proof covers.
func TestTheProverKnowsAllThatGeneratedTypesCanHold(t *testing.T) {
	held, beyond := 0, 0
	for seed := range uint64(*pairs) * 2 {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		text := marshal(t, d.shaped(1+int(seed%3)))
		doc := parse(t, "schema.json", string(text))
		p, err := model.Build(model.Input{Payload: doc})
		require.NoError(t, err, "%s", text)
		reading := instance.NewSolver().Read(instance.Writer)
		written := reading.Declared(instance.Roots(doc), instance.Place{})
		for range 40 {
			wish, err := instance.Parse(marshal(t, d.nested(3)))
			require.NoError(t, err)
			switch v, _ := reading.Near(wish, reading.Term(doc.Root)); {
			case v == nil:
			case !canHold(p, p.Root, v):
				beyond++
			default:
				held++
				require.True(t, reading.Holds(written, v), "the Go types of %s hold %s", text, v.JSON())
			}
		}
	}
	assert.Greater(t, held, *pairs)
	assert.Greater(t, beyond, *pairs)
}

// canHold reports whether a valid value can be set in a Go type, with no unknown members.
func canHold(p *model.Model, t *model.Type, v *instance.Value) bool {
	switch {
	case v.Kind != wire.Object && v.Kind != wire.Array, t.Form == model.Raw, t.NonObject != nil && v.Kind != wire.Object:
		return true
	case t.Form == model.Wrapper:
		return canHold(p, t.Elem.Type, v)
	case t.Form == model.Union:
		choice := p.Table.Rules[t.Choice]
		for i, variant := range t.Variants {
			rule := cmp.Or(variant.Type.Rule, variant.Type.Residual)
			if branches := slices.Concat(choice.AnyOf, choice.OneOf); branches != nil {
				rule = branches[i]
			}
			if (variant.Kinds == 0 || variant.Kinds&v.Kind != 0) && p.Table.Rules.Accepts(rule, string(v.JSON())) && canHold(p, variant.Type, v) {
				return true
			}
		}
		return false
	case t.Form != model.Slice && v.Kind == wire.Array, t.Form != model.Struct && t.Form != model.Map && v.Kind == wire.Object:
		return false
	}
	for i, part := range v.Items {
		holder := t.Elem.Type
		if t.Form == model.Struct {
			if at := slices.IndexFunc(t.Fields, func(f *model.Field) bool { return f.Member == v.Names[i] }); at >= 0 {
				holder = t.Fields[at].Type
			} else if t.Keys != 0 && !p.Table.Rules.AcceptsString(t.Keys, v.Names[i]) {
				return false
			}
		}
		if holder == nil || !canHold(p, holder, part) {
			return false
		}
	}
	return true
}

// shaped returns a schema that is mostly about the members of objects.
func (d dice) shaped(depth int) any {
	if depth == 0 || d.IntN(6) == 0 {
		return d.schema(min(depth, 1), false)
	}
	s, sub := object{}, func() any { return d.shaped(depth - 1) }
	if d.IntN(3) > 0 {
		s["type"] = oneOf(d, []string{"object", "object", "object", "array"})
	}
	for range 1 + d.IntN(3) {
		switch keyword := oneOf(d, []string{
			"properties", "properties", "properties", "patternProperties", "dependentSchemas", "required", "dependentRequired", "allOf", "anyOf", "oneOf",
			"prefixItems", "items", "additionalProperties", "unevaluatedProperties", "then", "contains",
		}); keyword {
		case "properties", "dependentSchemas":
			s[keyword] = d.named(someNames, 1, 2, sub)
		case "patternProperties":
			s[keyword] = d.named(somePatterns[:4], 1, 2, sub)
		case "required":
			s[keyword] = d.distinct(someNames)
		case "dependentRequired":
			s[keyword] = d.named(someNames, 1, 1, func() any { return d.distinct(someNames) })
		case "allOf", "anyOf", "oneOf", "prefixItems":
			s[keyword] = several(d, 1, 3, sub)
		case "then":
			s["if"], s["then"] = sub(), sub()
		default:
			s[keyword] = sub()
		}
	}
	return s
}

// nested returns a value that is mostly objects.
func (d dice) nested(depth int) any {
	if depth == 0 || d.IntN(4) == 0 {
		return d.value(min(depth, 1))
	}
	sub := func() any { return d.nested(depth - 1) }
	if d.IntN(5) == 0 {
		return several(d, 1, 2, sub)
	}
	return d.named(someNames, 0, 2, sub)
}

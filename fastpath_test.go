package eventcontract

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/internal/contract"
	"github.com/eventcontract/eventcontract/wire"
)

// values lists what each member may be, with a valid value first. Empty is absent.
var values = []struct {
	name   string
	values []string
}{
	{"specversion", []string{`"1.0"`, `"1\u002e0"`, `"1.00"`, `1.0`, `null`, ``}},
	{"id", []string{`"1"`, `"abc"`, `""`, `"\n"`, `{"a":1}`, ``}},
	{"source", []string{`"/s"`, `"urn:a"`, `"a b"`, `""`, `true`}},
	{"type", []string{`"t"`, `"\u0074"`, `""`, `[]`}},
	{"time", []string{``, `"2026-03-17T10:24:10Z"`, `"2026-03-17T10:24:10.50+01:00"`, `"0001-01-01T00:00:00Z"`, `"x"`, `""`, `null`, `1`}},
	{"datacontenttype", []string{``, `"application/json"`, `"A/B+JSON ; a=b"`, `"text/xml"`, `"json"`, `""`, `null`}},
	{"subject", []string{``, `"abc"`, `"é"`, `"\ufffe"`, `""`, `null`}},
	{"dataschema", []string{``, `"urn:a"`, `"/a"`, `""`}},
	{"a", []string{``, `"abc"`, `""`, `"7"`, `7`, `-0`, `true`, `null`, `2147483648`, `0.5`, `"\u007f"`, `[1]`}},
	{"b", []string{``, `"abc"`, `"urn:a"`, `1`, `false`, `null`}},
	{"B", []string{``, `null`, `1`}},
	{"data", []string{`{"a":[]}`, `"text"`, `null`, `1`, ``}},
	{"data_base64", []string{``, `"AA=="`, `""`, `"A"`, `null`, `7`}},
}

// randomEvent returns an event, and the attributes of it that a profile sees.
func randomEvent(random *rand.Rand) (event, attributes string) {
	var all, seen []string
	for _, m := range values {
		value := m.values[0]
		if random.IntN(5) == 0 {
			value = m.values[random.IntN(len(m.values))]
		}
		if value == "" {
			continue
		}
		all = append(all, `"`+m.name+`":`+value)
		if value != "null" && m.name != "data" && m.name != "data_base64" {
			seen = append(seen, all[len(all)-1])
		}
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return "{" + strings.Join(all, ",") + "}", "{" + strings.Join(seen, ",") + "}"
}

// valueRules are what a profile may ask of one attribute. They refer only to each other.
var valueRules = wire.Rules{
	{}, {}, {Never: true}, {Kinds: wire.String}, {Kinds: wire.Integer, Minimum: "2"}, {Kinds: wire.Boolean | wire.Null},
	{Enum: []string{`"abc"`, `7`}}, {Length: wire.Size{Min: 2, Max: 3, HasMax: true}}, {Format: wire.URI}, {Format: wire.DateTime},
	{Pattern: wire.NewPattern(`Z$`)}, {Pattern: wire.NewPattern(`^[ -~]*$`)}, {Not: 6}, {AllOf: []wire.Ref{11, 8}},
	{AnyOf: []wire.Ref{4, 7}}, {If: 3, Then: 7, Else: 4},
}

var startsWithA = wire.NewPattern(`^a`)

func randomProfile(random *rand.Rand) *contract.Spec {
	rules := slices.Clone(valueRules)
	sometimes := func() wire.Ref {
		if random.IntN(8) != 0 {
			return 0
		}
		return wire.Ref(1 + random.IntN(len(valueRules)-1))
	}
	var parts []wire.Ref
	for range 2 {
		r := wire.Rule{AdditionalProperties: sometimes()}
		for _, name := range []string{"a", "b", "data_base64", "datacontenttype", "id", "subject", "time", "type"} {
			if ref := sometimes(); ref != 0 {
				r.Properties = append(r.Properties, wire.Property{Name: name, Rule: ref})
			}
			if sometimes() > 10 {
				r.Required = append(r.Required, name)
			}
		}
		switch ref := sometimes(); random.IntN(4) {
		case 0:
			r.PropertyNames = ref
		case 1:
			r.UnevaluatedProperties = ref
		case 2:
			r.MemberCount.Min = int(ref)
		default:
			if ref != 0 {
				r.PatternProperties = []wire.PatternProperty{{Pattern: startsWithA, Rule: ref}}
			}
		}
		parts, rules = append(parts, wire.Ref(len(rules))), append(rules, r)
	}
	return &contract.Spec{Type: "t", Rules: append(rules, wire.Rule{AllOf: parts}), Profile: wire.Ref(len(rules))}
}

func TestFastPathAgreesWithTheSchemas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fast := 0
	for range 1000 {
		spec := randomProfile(random)
		for range 30 {
			event, attributes := randomEvent(random)
			m, err := Parse([]byte(event))
			require.Equal(t, envelopeRules.Accepts(envelopeRule, event), err == nil, "%s: %v", event, err)
			if err != nil {
				continue
			}
			v := newValidator(spec, Limits{})
			err = v.checkEnvelope(&m.Envelope, m.timeText)
			require.Equal(t, spec.Rules.Accepts(spec.Profile, attributes), err == nil, "%s: %v", event, err)
			if v.acceptsFast(&m.Envelope) {
				fast++
			}
		}
	}
	require.Greater(t, fast, 500, "too few events took the fast path")
}

package emit_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/internal/contract"
)

const repository = "../../../"

func reference(f *testing.F, path string) *schema.Validator {
	doc, err := schema.Load(repository + path)
	require.NoError(f, err)
	validator, err := doc.Reference(true)
	require.NoError(f, err)
	return validator
}

func FuzzDecodeScreening(f *testing.F) {
	fuzzDecode[completedv1.Data](f, "schemas/screening/completed/v1/")
}

func FuzzDecodeHearing(f *testing.F) {
	fuzzDecode[testedv1.Data](f, "examples/catalog/schemas/hearing/tested/v1/")
}

// fuzzDecode compares a generated Decode with encoding/json and the reference validator.
func fuzzDecode[T eventcontract.Payload[T]](f *testing.F, dir string) {
	valid, _ := filepath.Glob(repository + dir + "examples/*.json")
	invalid, _ := filepath.Glob(repository + dir + "examples/invalid/*.json")
	for _, name := range slices.Concat(valid, invalid) {
		message, err := os.ReadFile(name)
		require.NoError(f, err)
		f.Add(message)
		f.Add([]byte(canonical(string(message))))
	}
	cloudEvents, payload := reference(f, "schemas/cloudevents.schema.json"), asRead(f, dir+"payload.schema.json")
	profiles := []*schema.Validator{reference(f, dir+"../../../envelope.schema.json"), reference(f, dir+"envelope.schema.json")}
	f.Fuzz(func(t *testing.T, message []byte) {
		e, err := eventcontract.Decode[T](message)
		refusal, refused := errors.AsType[*eventcontract.Error](err)
		require.Equal(t, err != nil, refused)
		// Package wire's own fuzz target covers syntax. The reference validator
		// knows no Go type, and cannot compute with a huge exponent.
		if refused && refusal.Stage <= eventcontract.StageSyntax || beyondTheReference.Match(message) {
			return
		}
		message = bytes.TrimPrefix(message, []byte("\ufeff"))
		var members map[string]json.RawMessage
		_ = json.Unmarshal(message, &members) // anything but an object fails the next check
		data := members["data"]
		maps.DeleteFunc(members, func(name string, value json.RawMessage) bool { return name == "data" || string(value) == "null" })
		attributes, _ := json.Marshal(members)

		var want eventcontract.Stage
		switch {
		case cloudEvents.Validate(message) != nil,
			slices.ContainsFunc(slices.Collect(maps.Values(members)), func(v json.RawMessage) bool { return notPlainDigits.Match(v) }),
			canonical(string(members["type"])) != string(jsonvalue.Quote(contract.Of[T]().Type)),
			slices.ContainsFunc(profiles, func(p *schema.Validator) bool { return p.Validate(attributes) != nil }):
			want = eventcontract.StageEnvelope
		case data == nil || payload.Validate(data) != nil:
			want = eventcontract.StagePayload
		}
		if refused {
			rule := refusal.Violations[0].Rule
			require.True(t, want == refusal.Stage || want == "" && (rule == "int64" || rule == "float64"), "want stage %d: %v", want, err)
			return
		}
		require.Zero(t, want)
		first, err := e.MarshalJSON()
		require.NoError(t, err)
		require.NoError(t, cloudEvents.Validate(first))
		e, err = eventcontract.Decode[T](first)
		require.NoError(t, err)
		second, err := e.MarshalJSON()
		require.NoError(t, err)
		require.Equal(t, string(first), string(second))
	})
}

var (
	beyondTheReference = regexp.MustCompile(`[:,\[]\s*-?[\d.]+[eE][-+]?\d{4}`)
	notPlainDigits     = regexp.MustCompile(`^-?\d+[.eE]`)
	openEnum           = regexp.MustCompile(`"enum": \[[^\]]*\],\s*"x-open-enum": true`)
)

// asRead is the reference validator for a schema with its open enums left open.
func asRead(f *testing.F, path string) *schema.Validator {
	text, err := os.ReadFile(repository + path)
	require.NoError(f, err)
	doc, err := schema.Parse(path, openEnum.ReplaceAll(text, []byte(`"$comment": "open"`)))
	require.NoError(f, err)
	validator, err := doc.Reference(true)
	require.NoError(f, err)
	return validator
}

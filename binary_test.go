package eventcontract_test

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/internal/contract"
)

type attribute = eventcontract.Attribute

// screeningAttributes returns the attributes of the screening event, followed by more.
func screeningAttributes(more ...attribute) []attribute {
	return append([]attribute{
		{Name: "specversion", Value: "1.0"},
		{Name: "id", Value: "6f1c2b1e-3d4a-4c5b-9e6f-7a8b9c0d1e2f"},
		{Name: "source", Value: source},
		{Name: "type", Value: completedv1.Type},
		{Name: "time", Value: "2026-03-17T10:24:10Z"},
		{Name: "datacontenttype", Value: "application/json"},
	}, more...)
}

// decodeBinary decodes in one pass, and requires the same result as from two.
func decodeBinary(t *testing.T, limits eventcontract.Limits, attributes []attribute, body string) (completedv1.Event, error) {
	t.Helper()
	var staged completedv1.Event
	m, stagedErr := limits.ParseBinary(attributes, []byte(body))
	if stagedErr == nil {
		staged, stagedErr = eventcontract.As[completedv1.Data](m)
	}
	e, err := eventcontract.DecodeBinary[completedv1.Data](limits, attributes, []byte(body))
	require.Equal(t, stagedErr, err, "%q %s", attributes, body)
	require.Equal(t, staged, e)
	return e, err
}

func TestBinaryModeGivesTheSameEventAsStructuredMode(t *testing.T) {
	want, err := completedv1.Decode(with(`"z":"7","a":7,"m":true`))
	require.NoError(t, err)
	got, err := decodeBinary(t, eventcontract.Limits{}, screeningAttributes(
		attribute{Name: "z", Value: "7"},
		attribute{Name: "m", Value: "true", Kind: eventcontract.KindBool},
		attribute{Name: "a", Value: "7", Kind: eventcontract.KindInt}), payload)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestAnAttributeMayBeRepeatedWithAnEqualValue(t *testing.T) {
	for _, second := range []string{"application/json", "Application/JSON", "application/json; charset=utf-8"} {
		attributes := screeningAttributes(attribute{Name: "a", Value: "1"}, attribute{Name: "datacontenttype", Value: second}, attribute{Name: "a", Value: "1"})
		e, err := decodeBinary(t, eventcontract.Limits{}, attributes, payload)
		require.NoError(t, err, second)
		assert.Equal(t, `{"a":"1"}`, extensions(t, e.Envelope))

		slices.Reverse(attributes)
		reversed, err := decodeBinary(t, eventcontract.Limits{}, attributes, payload)
		require.NoError(t, err, second)
		assert.Equal(t, e, reversed, "the order of headers must not matter")
	}
}

func TestBinaryModeRefusesAtTheEarliestStage(t *testing.T) {
	var tooMany []attribute
	for i := range 251 {
		tooMany = append(tooMany, attribute{Name: "a" + strconv.Itoa(i)})
	}
	for _, c := range []struct {
		more       []attribute
		body, want string
	}{
		{tooMany, payload, "limit, attributes"},
		{[]attribute{{Name: "a", Value: strings.Repeat("x", 1000)}}, payload, "limit, size"},
		{nil, payload + strings.Repeat(" ", 1000), "limit, size"},
		{nil, `{"id":1,"a":` + nested(9) + "}", "limit, depth"},
		{[]attribute{{Name: "A", Value: "1"}}, `{"id":`, "syntax, /data/* json"},
		{[]attribute{{Name: "datacontenttype", Value: "text/xml"}}, payload, "envelope, /datacontenttype duplicate"},
		{[]attribute{{Name: "id", Value: secret}}, payload, "envelope, /id duplicate"},
		{[]attribute{{Name: "a", Value: "1"}, {Name: "b"}, {Name: "a", Value: secret}}, payload, "envelope, /a duplicate"},
		{[]attribute{{Name: "a", Value: "\xff"}}, payload, "envelope, /a utf8"},
		{[]attribute{{Name: "a", Value: `1,"b":2`, Kind: eventcontract.KindInt}}, payload, "envelope, /a type"},
		{[]attribute{{Name: "subject", Value: "1", Kind: eventcontract.KindInt}}, payload, "envelope, /subject type"},
		{[]attribute{{Name: "data", Value: "1"}}, payload, "envelope, /data propertyNames"},
		{[]attribute{{Name: "A", Value: "1"}}, `{}`, "envelope, /A propertyNames"},
		{nil, `{"id":"` + secret + `"}`, "payload, /data/id type"},
		{nil, ``, "payload, /data required"},
	} {
		_, err := decodeBinary(t, eventcontract.Limits{MaxBytes: 1000, MaxDepth: 10}, screeningAttributes(c.more...), c.body)
		assert.Equal(t, c.want, summary(t, err))
	}
}

func TestOnePassAgreesWithTwoOnRandomBinaryMessages(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	names := []string{"id", "type", "time", "datacontenttype", "subject", "a", "b", "B", "data_base64"}
	values := []string{"", "7", "true", "text/plain", "application/json", "2026-03-17T12:24:10+02:00", "a\n", completedv1.Type}
	bodies := []string{payload, payload, payload, "\ufeff" + payload, "", "{", `"text"`, `{"id":1,"id":2}`, "\xff"}
	accepted := 0
	for range 3000 {
		attributes := screeningAttributes()
		if i := random.IntN(12); i < len(attributes) {
			attributes = slices.Delete(attributes, i, i+1)
		}
		for range random.IntN(3) {
			attributes = append(attributes, attribute{Name: names[random.IntN(len(names))], Value: values[random.IntN(len(values))]})
		}
		if _, err := decodeBinary(t, eventcontract.Limits{}, attributes, bodies[random.IntN(len(bodies))]); err == nil {
			accepted++
		}
	}
	assert.Greater(t, accepted, 200)
}

func TestAnAttributeIsStoredWithItsKind(t *testing.T) {
	text, err := json.Marshal([]attribute{{Name: "a", Value: "1"}, {Name: "b", Value: "1", Kind: eventcontract.KindInt}})
	require.NoError(t, err)
	assert.JSONEq(t, `[{"Name":"a","Value":"1"},{"Name":"b","Value":"1","Kind":1}]`, string(text))
}

func inBase64(body string, pairs ...string) []byte {
	return edited(append(pairs, `"data":`+payload, `"data_base64":"`+base64.StdEncoding.EncodeToString([]byte(body))+`"`)...)
}

func TestJSONInBase64IsAPayload(t *testing.T) {
	want, err := completedv1.Decode([]byte(screening))
	require.NoError(t, err)
	for _, body := range []string{payload, "\ufeff " + payload + "\r\n"} {
		got, err := completedv1.Decode(inBase64(body))
		require.NoError(t, err)
		assert.Equal(t, want, got)

		m, err := eventcontract.Parse(inBase64(body))
		require.NoError(t, err)
		got, err = eventcontract.As[completedv1.Data](m)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		require.NoError(t, contract.Of[completedv1.Data]().Check(m))
		stored, err := m.MarshalJSON()
		require.NoError(t, err)
		assert.Equal(t, string(inBase64(body)), string(stored))
	}
}

func TestJSONInBase64IsValidatedLikeAnyPayload(t *testing.T) {
	for body, want := range map[string]string{
		`{"id":"` + secret + `"}`:          "payload, /data/id type",
		`{"id":1,"` + secret + `":tru}`:    "syntax, /data/* json",
		`{"id":1,"a":` + nested(255) + "}": "limit, depth",
		``:                                 "payload, /data required",
	} {
		_, err := completedv1.Decode(inBase64(body))
		assert.Equal(t, want, summary(t, err))
		m, parseErr := eventcontract.Parse(inBase64(body))
		require.NoError(t, parseErr)
		assert.Equal(t, err, contract.Of[completedv1.Data]().Check(m))
	}
}

func TestBase64OfAnotherContentTypeIsNoPayload(t *testing.T) {
	spec := contract.Spec{Type: completedv1.Type, Rules: contract.Of[completedv1.Data]().Rules}
	for _, contentType := range []string{`"application/octet-stream"`, `null`} {
		m, err := eventcontract.Parse(inBase64(payload, `"application/json"`, contentType))
		require.NoError(t, err)
		assert.ErrorContains(t, spec.Check(m), "/data: is missing: the payload came as bytes")
	}
}

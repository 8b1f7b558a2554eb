package eventcontract_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/internal/contract"
	"github.com/eventcontract/eventcontract/wire"
)

// ping is a payload whose profile fixes how the time and the content type are
// spelled, and gives types to extensions that it does not name.
type ping bool

const charsetType = "application/json; charset=utf-8"

var pingCodec = contract.Codec[ping]{
	Spec: contract.Spec{Type: "ping", ContentType: charsetType, Profile: 1, Declared: []string{"datacontenttype", "time"}, Rules: wire.Rules{
		1: {
			Properties:        []wire.Property{{Name: "datacontenttype", Rule: 2}, {Name: "time", Rule: 3}},
			PatternProperties: []wire.PatternProperty{{Pattern: wire.NewPattern(`^count`), Rule: 4}},
		},
		2: {Enum: []string{`"` + charsetType + `"`}},
		3: {Pattern: wire.NewPattern(`\.\d{3}(Z|\+00:00)$`)},
		4: {Kinds: wire.Integer},
	}},
	Read:  func(r *wire.Reader) ping { return ping(r.Bool()) },
	Write: func(w *wire.Writer, v ping) { w.Bool(bool(v)) },
}

func (ping) EventCodec() *contract.Codec[ping] { return &pingCodec }

func pingAt(stamp string) string {
	return `{"specversion":"1.0","id":"1","source":"/s","type":"ping","time":"` + stamp + `","datacontenttype":"` + charsetType + `","data":true}`
}

func TestWritersSpellAttributesAsTheProfileAsks(t *testing.T) {
	e := eventcontract.New("/s", ping(true))
	e.ID, e.Time = "1", time.Date(2026, 3, 17, 10, 24, 10, 500_000_000, time.UTC)
	body, err := e.Encode()
	require.NoError(t, err)
	assert.Equal(t, pingAt("2026-03-17T10:24:10.500Z"), string(body))

	e.Time = e.Time.Add(time.Nanosecond)
	_, err = e.Encode()
	assert.Equal(t, "envelope, /time pattern", summary(t, err), "no digit is dropped to fit")

	message := pingAt("2026-03-17T10:24:10.000+00:00")
	e, err = eventcontract.Decode[ping]([]byte(message))
	require.NoError(t, err)
	stored, err := e.MarshalJSON()
	require.NoError(t, err)
	assert.Equal(t, message, string(stored))
	body, err = e.Encode()
	require.NoError(t, err)
	assert.Equal(t, pingAt("2026-03-17T10:24:10.000Z"), string(body))
}

func TestBinaryModeRestoresTypesByPatternAndLeavesCopiesAlone(t *testing.T) {
	attributes := []eventcontract.Attribute{{Name: "count1", Value: "7"}, {Name: "other", Value: "7"}}
	for name, value := range map[string]string{"specversion": "1.0", "id": "1", "source": "/s", "type": "ping", "time": "2026-03-17T10:24:10.000Z"} {
		attributes = append(attributes, eventcontract.Attribute{Name: name, Value: value})
	}
	m, err := eventcontract.ParseBinary(attributes, []byte("true"))
	require.NoError(t, err)
	e, err := eventcontract.As[ping](m)
	require.NoError(t, err)
	assert.Equal(t, `{"count1":7,"other":"7"}`, extensions(t, e.Envelope))
	assert.Equal(t, `{"count1":"7","other":"7"}`, extensions(t, m.Envelope))

	attributes[0].Value = "007"
	_, err = eventcontract.DecodeBinary[ping](eventcontract.Limits{}, attributes, []byte("true"))
	assert.Equal(t, "envelope, /count1 type", summary(t, err))
}

package eventcontract_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/internal/contract"
	"github.com/eventcontract/eventcontract/wire"
)

// timeouts counts the matches of slowPattern that used up a whole budget.
var timeouts atomic.Int32

// slowPattern stands in for a backtracking pattern that times out on any text with "slow" in it.
var slowPattern = wire.NewBacktrackingPattern(func(s string) (matched, decided bool) {
	if strings.Contains(s, "slow") {
		timeouts.Add(1)
		return false, false
	}
	return true, true
})

// guarded is a string payload that must match slowPattern, as must every extension attribute.
type guarded string

var guardedRules = wire.Rules{
	1: {Kinds: wire.String, Pattern: slowPattern},
	2: {Properties: []wire.Property{{Name: "time"}}, AdditionalProperties: 1},
}

var guardedCodec = contract.Codec[guarded]{
	Spec: contract.Spec{Type: "guarded", Rules: guardedRules, Payload: 1, Profile: 2},
	Read: func(r *wire.Reader) guarded {
		r.Validate(guardedRules, 1)
		return guarded(r.String())
	},
	Write: func(w *wire.Writer, v guarded) {
		w.Validate(guardedRules, 1)
		w.String(string(v))
	},
}

func (guarded) EventCodec() *contract.Codec[guarded] { return &guardedCodec }

func TestAMessageHasOnePatternBudget(t *testing.T) {
	const envelope = `{"specversion":"1.0","id":"1","source":"/s","type":"guarded",`
	attributes := func(more ...attribute) []attribute {
		return append(more, attribute{Name: "specversion", Value: "1.0"}, attribute{Name: "id", Value: "1"},
			attribute{Name: "source", Value: "/s"}, attribute{Name: "type", Value: "guarded"})
	}
	consumer, err := ingress.New(ingress.Config{Name: "test", Logger: slog.New(slog.DiscardHandler)},
		ingress.On(func(context.Context, eventcontract.Event[guarded]) error { return nil }))
	require.NoError(t, err)
	receive := func(d ingress.Delivery) func() error {
		return func() error { _, err := consumer.Receive(t.Context(), d); return err }
	}
	decode := func(members string) func() error {
		return func() error { _, err := eventcontract.Decode[guarded]([]byte(envelope + members)); return err }
	}
	for name, run := range map[string]func() error{
		"Decode":               decode(`"data":"slow"}`),
		"Decode of base64":     decode(`"datacontenttype":"application/json","data_base64":"InNsb3ci"}`),
		"Decode of attributes": decode(`"a":"slow","b":"slow","data":"slow"}`),
		"DecodeData":           func() error { _, err := eventcontract.DecodeData[guarded]([]byte(`"slow"`)); return err },
		"Encode":               eventcontract.New("/s", guarded("slow")).ValidateForEncode,
		"Receive":              receive(ingress.Delivery{Body: []byte(envelope + `"data":"slow"}`)}),
		"Receive in binary":    receive(ingress.Delivery{Attributes: attributes(), Body: []byte(`"slow"`)}),
		"Receive of headers":   receive(ingress.Delivery{Attributes: attributes(attribute{Name: "a", Value: "slow"}), Body: []byte(`"slow"`)}),
	} {
		timeouts.Store(0)
		require.ErrorContains(t, run(), "matching took too long", name)
		assert.EqualValues(t, 1, timeouts.Load(), name)
	}
	assert.NoError(t, decode(`"a":"quick","data":"quick"}`)(), "the next message has a full budget")
}

package consumetest

import (
	"github.com/eventcontract/eventcontract/internal/contract"
	"github.com/eventcontract/eventcontract/wire"
)

// Ping is a payload with features that the catalogs do not have: it has no x-key, and its
// profile has an integer attribute, hops, and a boolean one, urgent.
type Ping int64

// PingType is the type of a Ping's events.
const PingType = "com.example.ping.v1"

var pingCodec = contract.Codec[Ping]{
	Spec: contract.Spec{
		Type: PingType, Name: "com.example.ping", Major: 1, Payload: 1, Profile: 3, Declared: []string{"hops", "urgent"},
		Rules: wire.Rules{
			1: {Kinds: wire.Integer},
			2: {Kinds: wire.Boolean},
			3: {Kinds: wire.Object, Properties: []wire.Property{{Name: "hops", Rule: 1}, {Name: "urgent", Rule: 2}}},
		},
	},
	Read:  func(r *wire.Reader) Ping { return Ping(r.Int()) },
	Write: func(w *wire.Writer, p Ping) { w.Int(int64(p)) },
}

// EventCodec implements [eventcontract.Payload].
func (Ping) EventCodec() *contract.Codec[Ping] { return &pingCodec }

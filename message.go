package eventcontract

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/eventcontract/eventcontract/wire"
)

// Limits bound a message. A field left at zero takes its default.
type Limits struct {
	MaxBytes int // 16 MiB by default, 1 GiB at most
	MaxDepth int // levels of objects and arrays: 256 by default, 10,000 at most
}

// Message is a CloudEvent of any type. Its payload is well formed but has not
// been decoded: [As] does that.
type Message struct {
	Envelope

	data     string // JSON text; empty if there is none
	base64   *string
	timeText string
	limits   Limits
}

// Parse reads one event in the JSON format, by the rules of CloudEvents alone.
func Parse(message []byte) (Message, error) { return Limits{}.Parse(message) }

// Parse is [Parse] within these limits. They stay with the message, and with
// an event made from it.
func (l Limits) Parse(message []byte) (Message, error) {
	m := Message{limits: l}
	var s scan
	g := cloudEvents()
	r := wire.NewReader(message, nil, wire.Limits(l))
	for r.Object(&s.cursor, envelopeShape); s.toData(r, &m.Envelope, g); {
		m.data = r.Skip()
	}
	m.base64, m.timeText = s.base64, s.timeText
	if r.Close() == nil && !s.odd && holdsJSON(m.DataContentType) && g.admits(&m.Envelope) {
		return m, nil
	}
	show := showAttributes
	if !bytes.Contains(message[:min(len(message), wire.Limits(l).Bytes())], []byte(memberKeys[memberSpecVersion])) {
		show = showNone
	}
	whole, err := wellFormed(message, wire.Limits(l), show)
	if err == nil {
		err = m.explain(envelopeRules, envelopeRule, whole)
	}
	if err == nil && s.misspelt != "" {
		// JSON Schema cannot tell 7.0 from 7, but the JSON format for CloudEvents does.
		err = refuse(StageEnvelope, Violation{
			Pointer: "/" + printable(s.misspelt, 64), Rule: "type", Detail: "an integer attribute has no fraction or exponent",
		})
	}
	if err != nil {
		return Message{}, err
	}
	return m, nil
}

// NewMessage joins the attributes and the body of an event that came in binary
// mode. An empty body is no payload.
func NewMessage(e Envelope, body []byte) (Message, error) { return Limits{}.NewMessage(e, body) }

// NewMessage is [NewMessage] within these limits.
func (l Limits) NewMessage(e Envelope, body []byte) (Message, error) {
	m := Message{Envelope: e, limits: l}
	inner := wire.Limits{MaxBytes: l.MaxBytes, MaxDepth: max(1, wire.Limits(l).Depth()-1)}
	essence := mediaType(e.DataContentType)
	var err error
	switch {
	case len(body) == 0:
	case len(body) > inner.Bytes(), holdsJSON(essence) && (essence != "" || json.Valid(body)):
		m.data, err = wellFormed(body, inner, showNone)
	case (strings.HasPrefix(essence, "text/") || strings.HasSuffix(essence, "xml")) && utf8.Valid(body):
		m.data, err = wellFormed([]byte(wire.Quote(string(body))), inner, showNone)
	default:
		m.base64 = new(base64.StdEncoding.EncodeToString(body))
	}
	if err = underData(err); err == nil {
		_, err = e.text("", l) // text from headers need not be UTF-8
	}
	if err == nil {
		err = e.conforms(l)
	}
	if err != nil {
		return Message{}, err
	}
	return m, nil
}

// Body returns the payload as binary mode carries it: JSON text, or else the
// bytes that data_base64 or a string stands for. It is nil if there is none.
func (m Message) Body() []byte {
	switch {
	case m.base64 != nil:
		body, _ := base64.StdEncoding.DecodeString(*m.base64) // the schema has checked it
		return body
	case m.data == "":
		return nil
	case holdsJSON(m.DataContentType) || wire.KindOf(m.data) != wire.String:
		return []byte(m.data)
	}
	r := wire.NewStringReader(m.data, nil, wire.Limits{MaxBytes: len(m.data)})
	defer r.Close()
	return []byte(r.String())
}

// MarshalJSON writes the event, payload included, by the rules of CloudEvents alone.
func (m Message) MarshalJSON() ([]byte, error) {
	if err := m.conforms(m.limits); err != nil {
		return nil, err
	}
	return new(Spec).writeEvent(nil, &m.Envelope, m.spelling(), m.limits, false, func(w *wire.Writer) {
		if m.base64 != nil {
			w.Name(memberKeys[memberDataBase64])
			w.String(*m.base64)
		} else if m.data != "" {
			w.Name(memberKeys[memberData])
			w.Raw([]byte(m.data))
		}
	})
}

// UnmarshalJSON is [Parse].
func (m *Message) UnmarshalJSON(message []byte) error {
	parsed, err := Parse(message)
	if err == nil {
		*m = parsed
	}
	return err
}

// spelling returns the time as it was read, unless it has been changed since.
func (m *Message) spelling() string {
	if t, ok := wire.ParseDateTime(m.timeText); ok && t.Equal(m.Time) {
		return m.timeText
	}
	return ""
}

// SplitBatch returns a copy of each item of a JSON batch, for [Parse] or a
// generated Decode. It refuses a batch that is not a well-formed JSON array.
func SplitBatch(batch []byte) ([][]byte, error) { return Limits{}.SplitBatch(batch) }

// SplitBatch is [SplitBatch] within these limits. The size is that of the whole
// batch, and the depth that of each event.
func (l Limits) SplitBatch(batch []byte) ([][]byte, error) {
	outer := wire.Limits{MaxBytes: l.MaxBytes, MaxDepth: wire.Limits(l).Depth() + 1}
	var events [][]byte
	r := wire.NewReader(batch, nil, outer)
	for more := r.Array(); more; more = r.More() {
		events = append(events, []byte(r.Skip()))
	}
	if r.Close() == nil {
		return events, nil
	}
	if _, err := wellFormed(batch, outer, showNone); err != nil {
		return nil, err
	}
	return nil, refuse(StageEnvelope, Violation{Rule: "type", Detail: "a batch must be of type array"})
}

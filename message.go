package eventcontract

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/eventcontract/eventcontract/wire"
)

// Limits bound a message. A field that is not positive takes its default.
type Limits struct {
	MaxBytes  int // 16 MiB by default, 1 GiB at most
	MaxDepth  int // levels of objects and arrays: 256 by default, 10,000 at most
	MaxMemory int // bytes that the decoded value may take: 128 MiB by default
}

// Message is a CloudEvent of any type. Its payload is well formed but has not
// been decoded: [As] does that.
type Message struct {
	Envelope

	// The payload is behind pointers, which fmt does not follow even where it calls no method.
	data     *string // JSON text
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
	r := wire.NewReader(message, nil, wire.Limits(l))
	for r.Object(&s.cursor, envelopeShape); s.toData(r.Reader, &m.Envelope, cloudEvents()); {
		m.data = new(r.RawString())
	}
	m.base64, m.timeText = s.base64, s.timeText
	var err error
	if r.Close() == nil {
		err = s.conforms(&m)
	} else if _, err = wellFormed(message, wire.Limits(l), m.showAttribute); err == nil {
		err = refuse(StageEnvelope, Violation{Rule: "type", Detail: "must be of type object"})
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
	inner := wire.Limits{MaxBytes: l.MaxBytes, MaxDepth: max(1, wire.Limits(l).Depth()-1), MaxMemory: l.MaxMemory}
	essence := mediaType(e.DataContentType)
	var err error
	switch {
	case len(body) == 0:
	case len(body) > inner.Bytes(), holdsJSON(essence) && (essence != "" || json.Valid(bytes.TrimPrefix(body, []byte("\ufeff")))):
		m.data = new("")
		*m.data, err = wellFormed(body, inner, showNone)
	case (strings.HasPrefix(essence, "text/") || strings.HasSuffix(essence, "xml")) && utf8.Valid(body):
		m.data = new(wire.Quote(string(body)))
	default:
		m.base64 = new(base64.StdEncoding.EncodeToString(body))
	}
	if err = underData(err); err == nil {
		_, err = e.text("", nil, l) // text from headers need not be UTF-8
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
	case m.data == nil:
		return nil
	case holdsJSON(m.DataContentType) || wire.KindOf(*m.data) != wire.String:
		return []byte(*m.data)
	}
	r := wire.NewStringReader(*m.data, nil, wire.Limits{MaxBytes: len(*m.data)})
	defer r.Close()
	return []byte(r.String())
}

// MarshalJSON writes the event, payload included, by the rules of CloudEvents alone.
func (m Message) MarshalJSON() ([]byte, error) {
	if err := m.conforms(m.limits); err != nil {
		return nil, err
	}
	return new(Spec).writeEvent(nil, &m.Envelope, m.spelling(m.timeText), m.limits, false, func(w *wire.Writer) {
		if m.base64 != nil {
			w.Name(memberKeys[memberDataBase64])
			w.String(*m.base64)
		} else if m.data != nil {
			w.Name(memberKeys[memberData])
			w.Raw([]byte(*m.data))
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

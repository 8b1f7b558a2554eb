package eventcontract

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/eventcontract/eventcontract/wire"
)

// Event is a CloudEvent with a typed payload. Printing or logging one shows
// its type, id and source only.
type Event[T Payload[T]] struct {
	Envelope
	Data T `json:"data"`

	limits Limits
}

// New returns an event with a fresh id and the present time. Generated
// packages offer it under the same name.
func New[T Payload[T]](source string, data T) Event[T] {
	c := codecOf[T]()
	return Event[T]{Data: data, Envelope: Envelope{
		SpecVersion:     specVersion,
		ID:              newID(),
		Source:          source,
		Type:            c.Type,
		Time:            time.Now().UTC(),
		DataContentType: cmp.Or(c.ContentType, jsonType),
	}}
}

// newID returns a version 4 UUID.
func newID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// CausedBy returns the event marked as the effect of another. Its causationid
// is the cause's id. Its correlationid is the cause's, or the cause's id if
// that has none. If it still has the cause's id, it gets a new id and time.
// A type with a profile must declare both attributes.
func (e Event[T]) CausedBy(cause Envelope) Event[T] {
	if e.ID == cause.ID {
		e.ID, e.Time = newID(), time.Now().UTC()
	}
	flow, _ := cause.Extension("correlationid")
	flow.text = strings.Clone(cmp.Or(flow.text, cause.ID))
	e.SetExtension("causationid", String(strings.Clone(cause.ID)))
	e.SetExtension("correlationid", flow)
	return e
}

// Encode validates the event by the writer's rules and returns it as JSON, with
// the time in UTC. Beyond what a reader refuses, those rules refuse a read-only
// attribute, and an undeclared one that the event was not read with.
// The same event always gives the same bytes.
func (e Event[T]) Encode() ([]byte, error) { return e.write(nil, true) }

// AppendEncode is [Event.Encode] into a buffer. With an error it returns dst.
func (e Event[T]) AppendEncode(dst []byte) ([]byte, error) { return e.write(dst, true) }

// MarshalJSON validates the event by the reader's rules and returns it as
// JSON, so that whatever was decoded can be stored. Producers call Encode.
func (e Event[T]) MarshalJSON() ([]byte, error) { return e.write(nil, false) }

// Validate reports whether a reader would accept the event.
func (e Event[T]) Validate() error {
	_, err := e.write(nil, false)
	return err
}

// UnmarshalJSON is [Decode].
func (e *Event[T]) UnmarshalJSON(message []byte) error {
	decoded, err := Decode[T](message)
	if err == nil {
		*e = decoded
	}
	return err
}

// write changes e, which is its caller's copy.
func (e *Event[T]) write(dst []byte, strict bool) ([]byte, error) {
	c := codecOf[T]()
	if strict {
		if hasTime(e.Time) {
			e.setTime(e.Time.UTC())
		}
		if mediaType(e.DataContentType) == jsonType && e.DataContentType != c.ContentType {
			e.DataContentType = jsonType
		}
	}
	var timeText string
	err := c.checkEnvelope(&e.Envelope, "", e.limits)
	if err != nil {
		if text, ok := c.respell(&e.Envelope, strict, e.limits); ok {
			timeText, err = text, nil
		}
	}
	if err == nil && strict {
		err = c.checkWriter(&e.Envelope)
	}
	if err != nil {
		return dst, err
	}
	return c.writeEvent(dst, &e.Envelope, timeText, e.limits, strict, func(w *wire.Writer) {
		w.Name(`"data":`)
		c.Write(w, e.Data)
	})
}

// AppendKey appends the business key, and reports whether the schema has one.
// The key is the values of x-key as a JSON array, spelled so that equal values
// give equal bytes in every version of the event and of this module.
func (e Event[T]) AppendKey(dst []byte) ([]byte, bool) {
	c := codecOf[T]()
	if c.Key == nil {
		return dst, false
	}
	w := wire.NewWriter(c.Rules, wire.Limits(e.limits), false)
	defer w.Close()
	w.Array()
	c.Key(w.Writer, e.Data)
	w.EndArray()
	key, _ := w.Finish()
	return wire.AppendCanonical(dst, key), true
}

// TenantClaims returns the values of the attributes and members marked
// x-tenant. They are the sender's word, and prove nothing.
func (e Event[T]) TenantClaims() []string {
	c := codecOf[T]()
	var claims []string
	if c.Tenants != nil {
		claims = c.Tenants(e.Data)
	}
	for _, name := range c.Tenant {
		if v, ok := e.attribute(name); ok {
			claims = append(claims, v.text)
		}
	}
	return claims
}

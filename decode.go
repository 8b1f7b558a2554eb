package eventcontract

import "github.com/eventcontract/eventcontract/wire"

// Decode reads and validates one event whose payload is T. Generated packages
// offer it under the same name.
func Decode[T Payload[T]](message []byte) (Event[T], error) {
	return DecodeWithin[T](Limits{}, message)
}

// DecodeWithin is [Decode] within other limits, which stay with the event.
func DecodeWithin[T Payload[T]](limits Limits, message []byte) (e Event[T], err error) {
	c := codecOf[T]()
	g := c.prepared()
	var s scan
	hasData := false
	r := wire.NewReader(message, c.Rules, wire.Limits(limits))
	for r.Object(&s.cursor, envelopeShape); s.toData(r.Reader, &e.Envelope, g); hasData = true {
		e.Data = c.Read(r.Reader)
	}
	if r.Close() != nil || !hasData || !s.plain(&e.Envelope) {
		// One pass settles the usual message. Taking the stages in turn settles any.
		m, err := limits.Parse(message)
		if err != nil {
			return Event[T]{}, err
		}
		return As[T](m)
	}
	if !g.admits(&e.Envelope) || e.Type != c.Type {
		if err := c.checkEnvelope(&e.Envelope, s.timeText, limits); err != nil {
			return Event[T]{}, err
		}
	}
	c.notePassed(&e.Envelope, s.timeText)
	e.limits = limits
	return e, nil
}

// As decodes a message as an event whose payload is T, after checking its type
// and the type's profile.
func As[T Payload[T]](m Message) (Event[T], error) {
	c := codecOf[T]()
	if err := c.checkMessage(&m); err != nil {
		return Event[T]{}, err
	}
	data, err := readWellFormed(&c.Spec, c.Payload, *m.data, m.limits, c.Read)
	if err != nil {
		return Event[T]{}, underData(err)
	}
	c.notePassed(&m.Envelope, m.timeText)
	return Event[T]{Envelope: m.Envelope, Data: data, limits: m.limits}, nil
}

// DecodeData reads and validates a payload that has no envelope. Generated
// packages offer it under the same name.
func DecodeData[T Payload[T]](payload []byte) (T, error) {
	return DecodeDataWithin[T](Limits{}, payload)
}

// DecodeDataWithin is [DecodeData] within other limits.
func DecodeDataWithin[T Payload[T]](limits Limits, payload []byte) (T, error) {
	c := codecOf[T]()
	return readValue(&c.Spec, c.Payload, payload, limits, c.Read)
}

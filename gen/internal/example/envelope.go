package example

import (
	"cmp"
	"slices"
	"time"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
)

// epoch is when examples happen.
var epoch = time.Date(2026, time.January, 15, 9, 30, 0, 0, time.UTC)

// attributes proposes an envelope.
func (m *Maker) attributes() *jsonvalue.Value {
	envelope := jsonvalue.Object()
	add := func(name string, v *jsonvalue.Value) {
		if v != nil {
			envelope = envelope.With(name, v)
		}
	}
	// stated prefers what the profile suggests, and then the usual value.
	stated := func(name, usual string) *jsonvalue.Value {
		s := m.member(m.envelope, name)
		if v := jsonvalue.String(usual); len(s.samples) == 0 && m.writer.Holds(s.term, v) {
			return v
		}
		return m.value(s, 0)
	}
	add("specversion", jsonvalue.String("1.0"))
	m.member(m.envelope, "id").unique = true
	add("id", stated("id", m.uuid()))
	varied := m.varied
	m.varied = false // one producer sends them all
	add("source", stated("source", "https://example.com/service"))
	m.varied = varied
	add("type", jsonvalue.String(m.spec.Type))
	add("time", jsonvalue.String(m.now().Format(time.RFC3339Nano)))
	add("datacontenttype", jsonvalue.String(cmp.Or(m.spec.ContentType, "application/json")))
	for _, name := range m.model.Envelope.Writable {
		if envelope.Get(name) != nil || !slices.Contains(m.spec.Declared, name) {
			continue
		}
		s := m.member(m.envelope, name)
		usual := name == "subject" || m.varied && m.rand.IntN(2) == 0
		if s.required || usual && !s.omitFromExamples {
			add(name, m.value(s, 0))
		}
	}
	return envelope
}

// now returns the time of the event being made. Each is a little after the last.
func (m *Maker) now() time.Time {
	if !m.varied {
		return epoch
	}
	return epoch.Add(time.Duration(m.serial) * 25 * time.Millisecond)
}

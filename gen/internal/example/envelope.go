package example

import (
	"cmp"
	"slices"
	"time"

	"github.com/eventcontract/eventcontract/gen/internal/instance"
)

// epoch is when examples happen.
var epoch = time.Date(2026, time.January, 15, 9, 30, 0, 0, time.UTC)

// attributes proposes an envelope.
func (m *Maker) attributes() *instance.Value {
	var names []string
	var values []*instance.Value
	add := func(name string, v *instance.Value) {
		if v != nil && !slices.Contains(names, name) {
			names, values = append(names, name), append(values, v)
		}
	}
	// stated prefers what the profile suggests, and then the usual value.
	stated := func(name, usual string) *instance.Value {
		s := m.member(m.envelope, name)
		if v := instance.String(usual); len(s.samples) == 0 && m.writer.Holds(s.term, v) {
			return v
		}
		return m.value(s, 0)
	}
	add("specversion", instance.String("1.0"))
	m.member(m.envelope, "id").unique = true
	add("id", stated("id", m.uuid()))
	varied := m.varied
	m.varied = false // one producer sends them all
	add("source", stated("source", "https://example.com/service"))
	m.varied = varied
	add("type", instance.String(m.spec.Type))
	add("time", instance.String(m.now().Format(time.RFC3339Nano)))
	add("datacontenttype", instance.String(cmp.Or(m.spec.ContentType, "application/json")))
	for _, name := range m.spec.Declared {
		s := m.member(m.envelope, name)
		usual := name == "subject" || m.varied && m.rand.IntN(2) == 0
		if !slices.Contains(names, name) && !slices.Contains(m.spec.ReadOnly, name) && (s.required || usual && !s.shunned) {
			add(name, m.value(s, 0))
		}
	}
	return instance.Object(names, values)
}

// now returns the time of the event being made. Each is a little after the last.
func (m *Maker) now() time.Time {
	if !m.varied {
		return epoch
	}
	return epoch.Add(time.Duration(m.serial) * 25 * time.Millisecond)
}

package example

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// maxDepth is where values stop getting optional parts, which ends recursion.
const maxDepth = 5

// pick returns an index below n.
func (m *Maker) pick(n int) int {
	if !m.varied {
		return 0
	}
	return m.rand.IntN(n)
}

// value returns a valid value for a site, or nil if it finds none.
func (m *Maker) value(s *site, depth int) *instance.Value {
	choices := m.choices(s)
	if m.room--; len(choices) == 0 || m.room < 0 || depth > 4*maxDepth {
		v, _ := m.writer.Find(s.term)
		return v
	}
	choice := choices[m.pick(len(choices))]
	if choice.kinds[0] == wire.Null && m.pick(3) > 0 {
		choice = choices[m.pick(len(choices))]
	}
	kind := choice.kinds[0]
	if m.pick(6) == 5 && !s.unique {
		kind = choice.kinds[m.pick(len(choice.kinds))]
	}
	wish := m.wish(choice, kind, s.unique, depth)
	const attempts = 8
	for i := 0; i < attempts && kind&(wire.String|wire.Number) != 0 && !m.writer.Holds(choice.term, wish); i++ {
		if wish = m.scalar(choice, kind, false); len(choice.samples) > 0 && i >= attempts/2 {
			wish = choice.samples[m.pick(len(choice.samples))]
		}
	}
	v, _ := m.writer.Near(wish, choice.term)
	return v
}

func (m *Maker) wish(s *site, kind wire.Kind, unique bool, depth int) *instance.Value {
	switch {
	case kind == wire.Null:
		return instance.Null()
	case len(s.samples) > 0 && !m.varied:
		return s.samples[0]
	case len(s.listed) > 0:
		return s.listed[m.pick(len(s.listed))]
	case kind == wire.Boolean:
		return instance.Bool(m.pick(2) == 0)
	case kind == wire.Object:
		return m.object(s, depth)
	case kind == wire.Array:
		return m.array(s, depth)
	}
	return m.scalar(s, kind, unique && m.varied)
}

func (m *Maker) scalar(s *site, kind wire.Kind, unique bool) *instance.Value {
	var sample *instance.Value
	if len(s.samples) > 0 {
		if sample = s.samples[m.pick(len(s.samples))]; sample.Kind&kind == 0 {
			sample = nil
		}
	}
	if kind == wire.Number {
		return m.number(s, sample, unique)
	}
	return instance.String(m.text(s, sample, unique))
}

func (m *Maker) object(s *site, depth int) *instance.Value {
	// A typical event shows once that a schema can hold itself.
	if own := slices.IndexFunc(s.variant.Sure, func(n *schema.Node) bool { return n.Properties != nil }); own >= 0 && !m.varied {
		if slices.Contains(m.inside, s.variant.Sure[own]) {
			depth = max(depth, maxDepth)
		}
		m.inside = append(m.inside, s.variant.Sure[own])
		defer func() { m.inside = m.inside[:len(m.inside)-1] }()
	}
	var names []string
	var values []*instance.Value
	add := func(name string, member *site) {
		if v := m.value(member, depth+1); v != nil {
			names, values = append(names, name), append(values, v)
		}
	}
	for _, name := range s.names {
		member := m.member(s, name)
		// One that only a condition declares is left for the solver to add.
		if member.required || depth < maxDepth && m.pick(4+depth) < 3 && !member.shunned && len(member.place.Sure) > 0 {
			add(name, member)
		}
	}
	if len(s.names) == 0 && depth < maxDepth {
		for range 1 + m.pick(3) {
			if name, ok := m.entryName(s); ok && !slices.Contains(names, name) {
				add(name, m.site(s.variant.Member(name), s.name))
			}
		}
	}
	return instance.Object(names, values)
}

// entryName proposes a name for a member of a map.
func (m *Maker) entryName(s *site) (string, bool) {
	entries := m.writer.Entries(s.variant)
	if len(entries) == 0 {
		return "", false
	}
	if pattern := entries[m.pick(len(entries))].Pattern; pattern != nil {
		return m.matching(pattern), true
	}
	for _, n := range s.variant.Sure {
		if n.PropertyNames != nil {
			if name := m.value(m.site(instance.At(n.PropertyNames), ""), maxDepth); name != nil {
				return name.Text, true
			}
		}
	}
	return m.choose(words), true
}

func (m *Maker) array(s *site, depth int) *instance.Value {
	length := s.variant.Prefix()
	if length == 0 && depth < maxDepth {
		length = (1 + m.pick(4)) % 4
	}
	for _, n := range s.variant.Sure {
		length = max(length, min(n.MinItems, m.room))
	}
	items := make([]*instance.Value, 0, length)
	varied := m.varied
	for i := range length {
		v := m.value(m.item(s, i), depth+1)
		if v == nil {
			break
		}
		items, m.varied = append(items, v), varied || i >= s.variant.Prefix() // no two alike
	}
	m.varied = varied
	return instance.Array(items...)
}

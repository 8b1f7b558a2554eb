package example

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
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
func (m *Maker) value(s *site, depth int) *jsonvalue.Value {
	choices := m.choices(s)
	if m.remainingParts--; len(choices) == 0 || m.remainingParts < 0 || depth > 4*maxDepth {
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
	candidate := m.candidate(choice, kind, s.unique, depth)
	const attempts = 8
	for i := 0; i < attempts && kind&(wire.String|wire.Number) != 0 && !m.writer.Holds(choice.term, candidate); i++ {
		if candidate = m.scalar(choice, kind, false); len(choice.samples) > 0 && i >= attempts/2 {
			candidate = choice.samples[m.pick(len(choice.samples))]
		}
	}
	v, _ := m.writer.Near(candidate, choice.term)
	return v
}

func (m *Maker) candidate(s *site, kind wire.Kind, unique bool, depth int) *jsonvalue.Value {
	switch {
	case kind == wire.Null:
		return jsonvalue.Null()
	case len(s.samples) > 0 && !m.varied:
		return s.samples[0]
	case len(s.listed) > 0:
		return s.listed[m.pick(len(s.listed))]
	case kind == wire.Boolean:
		return jsonvalue.Bool(m.pick(2) == 0)
	case kind == wire.Object:
		return m.object(s, depth)
	case kind == wire.Array:
		return m.array(s, depth)
	}
	return m.scalar(s, kind, unique && m.varied)
}

func (m *Maker) scalar(s *site, kind wire.Kind, unique bool) *jsonvalue.Value {
	var sample *jsonvalue.Value
	if len(s.samples) > 0 {
		if sample = s.samples[m.pick(len(s.samples))]; sample.Kind&kind == 0 {
			sample = nil
		}
	}
	if kind == wire.Number {
		return m.number(s, sample, unique)
	}
	return jsonvalue.String(m.text(s, sample, unique))
}

func (m *Maker) object(s *site, depth int) *jsonvalue.Value {
	// A typical event shows once that a schema can hold itself.
	if own := slices.IndexFunc(s.alternative.Always, func(n *schema.Node) bool { return n.Properties != nil }); own >= 0 && !m.varied {
		if slices.Contains(m.inside, s.alternative.Always[own]) {
			depth = max(depth, maxDepth)
		}
		m.inside = append(m.inside, s.alternative.Always[own])
		defer func() { m.inside = m.inside[:len(m.inside)-1] }()
	}
	var members []jsonvalue.Member
	add := func(name string, member *site) {
		if v := m.value(member, depth+1); v != nil {
			members = append(members, jsonvalue.Field(name, v))
		}
	}
	for _, name := range s.names {
		member := m.member(s, name)
		// One that only a condition declares is left for the solver to add.
		if member.required || depth < maxDepth && m.pick(4+depth) < 3 && !member.omitFromExamples && len(member.place.Always) > 0 {
			add(name, member)
		}
	}
	if len(s.names) == 0 && depth < maxDepth {
		for range 1 + m.pick(3) {
			if name, ok := m.entryName(s); ok && !slices.ContainsFunc(members, func(m jsonvalue.Member) bool { return m.Name == name }) {
				add(name, m.site(s.alternative.Member(name), s.name))
			}
		}
	}
	return jsonvalue.Object(members...)
}

// entryName proposes a name for a member of a map.
func (m *Maker) entryName(s *site) (string, bool) {
	entries := m.writer.Entries(s.alternative)
	if len(entries) == 0 {
		return "", false
	}
	if pattern := entries[m.pick(len(entries))].Pattern; pattern != nil {
		return m.matching(pattern), true
	}
	for _, n := range s.alternative.Always {
		if n.PropertyNames != nil {
			if name := m.value(m.site(model.At(n.PropertyNames), ""), maxDepth); name != nil {
				return name.Str(), true
			}
		}
	}
	return m.choose(words), true
}

func (m *Maker) array(s *site, depth int) *jsonvalue.Value {
	length := s.alternative.Prefix()
	if length == 0 && depth < maxDepth {
		length = (1 + m.pick(4)) % 4
	}
	for _, n := range s.alternative.Always {
		length = max(length, min(n.MinItems, m.remainingParts))
	}
	items := make([]*jsonvalue.Value, 0, length)
	varied := m.varied
	for i := range length {
		v := m.value(m.item(s, i), depth+1)
		if v == nil {
			break
		}
		items, m.varied = append(items, v), varied || i >= s.alternative.Prefix() // no two alike
	}
	m.varied = varied
	return jsonvalue.Array(items...)
}

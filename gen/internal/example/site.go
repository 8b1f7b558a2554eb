package example

import (
	"encoding/json"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
	"github.com/eventcontract/eventcontract/wire"
)

// site is what has been worked out about a place, or about one alternative of it.
type site struct {
	name        string // of the nearest member, which hints at what its value is
	term        solver.Term
	alternative model.Place

	place   model.Place
	choices []*site // the alternatives that have values; nil until they are needed

	kinds            []wire.Kind        // of those values, the most natural first
	samples          []*jsonvalue.Value // the valid ones among its examples and default
	listed           []*jsonvalue.Value // and among its enum
	omitFromExamples bool               // deprecated, or a tenant's claim, which a consumer would refuse

	required, unique bool // as a member
	names            []string
	members          map[string]*site
	items            map[int]*site
}

type siteKey struct{ place, name string }

func (m *Maker) site(p model.Place, name string) *site {
	key := siteKey{m.writer.Key(p), name}
	if m.sites[key] == nil {
		m.sites[key] = m.describe(&site{name: name, term: m.writer.Term(p.Always...), place: p, alternative: p.Whole()})
	}
	return m.sites[key]
}

func (m *Maker) describe(s *site) *site {
	valid := func(texts ...json.RawMessage) (values []*jsonvalue.Value) {
		for _, text := range texts {
			if v, err := jsonvalue.Parse(text); err == nil && m.writer.Holds(s.term, v) {
				values = append(values, v)
			}
		}
		return values
	}
	var defaults []json.RawMessage
	for _, n := range s.alternative.Always {
		s.samples, s.omitFromExamples = append(s.samples, valid(n.Examples...)...), s.omitFromExamples || n.Deprecated || n.Tenant
		if s.listed == nil {
			s.listed = slices.DeleteFunc(valid(n.Enum...), isNull)
		}
		defaults = append(defaults, n.Default)
	}
	if s.samples == nil {
		// A default that is empty shows nothing.
		s.samples = slices.DeleteFunc(valid(defaults...), func(v *jsonvalue.Value) bool { return isNull(v) || v.Raw == `""` })
	}
	s.names = s.alternative.Names()
	return s
}

func isNull(v *jsonvalue.Value) bool { return v.Kind == wire.Null }

func (m *Maker) choices(s *site) []*site {
	if s.choices != nil {
		return s.choices
	}
	s.choices = []*site{}
	for _, v := range m.writer.Alternatives(s.place) {
		choice := &site{name: s.name, term: m.writer.And(s.term, m.writer.Term(v.Always...)), alternative: v}
		for _, kind := range kindsByPreference(v) {
			if _, outcome := m.writer.Find(choice.term, m.writer.Kind(kind)); outcome != solver.Empty {
				choice.kinds = append(choice.kinds, kind)
			}
		}
		if choice.kinds != nil {
			s.choices = append(s.choices, m.describe(choice))
		}
	}
	slices.SortStableFunc(s.choices, func(a, b *site) int { return int(a.kinds[0]&wire.Null) - int(b.kinds[0]&wire.Null) })
	return s.choices
}

// kindsByPreference puts first the kind that a schema with no "type" is about,
// and leaves out the others if it clearly is about one.
func kindsByPreference(v model.Place) []wire.Kind {
	kinds := []wire.Kind{wire.String, wire.Number, wire.Boolean, wire.Object, wire.Array, wire.Null}
	for _, n := range v.Nodes() {
		if n.Kinds != wire.Any && slices.Contains(v.Always, n) {
			return kinds
		}
	}
	switch {
	case len(v.Names()) > 0:
		return []wire.Kind{wire.Object}
	case len(v.Item(0).Nodes()) > 0:
		return []wire.Kind{wire.Array}
	}
	return kinds
}

func (m *Maker) member(s *site, name string) *site {
	if s.members == nil {
		s.members = map[string]*site{}
	}
	if s.members[name] == nil {
		shared := m.site(s.alternative.Member(name), name)
		m.choices(shared)
		own := *shared
		own.required = s.alternative.Requires(name)
		own.unique = slices.ContainsFunc(s.alternative.Always, func(n *schema.Node) bool { return slices.Contains(n.Key, name) })
		s.members[name] = &own
	}
	return s.members[name]
}

func (m *Maker) item(s *site, i int) *site {
	if s.items == nil {
		s.items = map[int]*site{}
	}
	if i = min(i, s.alternative.Prefix()); s.items[i] == nil {
		s.items[i] = m.site(s.alternative.Item(i), s.name)
	}
	return s.items[i]
}

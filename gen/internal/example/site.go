package example

import (
	"encoding/json"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// site is what has been worked out about a place, or about one variant of it.
type site struct {
	name    string // of the nearest member, which hints at what its value is
	term    instance.Term
	variant instance.Variant

	place   instance.Place
	choices []*site // the variants that have values; nil until they are needed

	kinds   []wire.Kind       // of those values, the most natural first
	samples []*instance.Value // the valid ones among its examples and default
	listed  []*instance.Value // and among its enum
	shunned bool              // deprecated, or a tenant's claim, which a consumer would refuse

	required, unique bool // as a member
	names            []string
	members          map[string]*site
	items            map[int]*site
}

type siteKey struct{ place, name string }

func (m *Maker) site(p instance.Place, name string) *site {
	key := siteKey{m.writer.Key(p), name}
	if m.sites[key] == nil {
		term := m.writer.And(m.writer.Term(p.Sure...), m.writer.Declared(p, instance.Place{}))
		m.sites[key] = m.describe(&site{name: name, term: term, place: p, variant: p.Whole()})
	}
	return m.sites[key]
}

func (m *Maker) describe(s *site) *site {
	valid := func(texts ...json.RawMessage) (values []*instance.Value) {
		for _, text := range texts {
			if v, err := instance.Parse(text); err == nil && m.writer.Holds(s.term, v) {
				values = append(values, v)
			}
		}
		return values
	}
	var defaults []json.RawMessage
	for _, n := range s.variant.Sure {
		s.samples, s.shunned = append(s.samples, valid(n.Examples...)...), s.shunned || n.Deprecated || n.Tenant
		if s.listed == nil {
			s.listed = slices.DeleteFunc(valid(n.Enum...), isNull)
		}
		defaults = append(defaults, n.Default)
	}
	if s.samples == nil {
		// A default that is empty shows nothing.
		s.samples = slices.DeleteFunc(valid(defaults...), func(v *instance.Value) bool { return isNull(v) || v.Text == "" })
	}
	s.names = s.variant.Names()
	return s
}

func isNull(v *instance.Value) bool { return v.Kind == wire.Null }

func (m *Maker) choices(s *site) []*site {
	if s.choices != nil {
		return s.choices
	}
	s.choices = []*site{}
	for _, v := range m.writer.Variants(s.place) {
		choice := &site{name: s.name, term: m.writer.And(s.term, m.writer.Term(v.Sure...)), variant: v}
		for _, kind := range kindsByPreference(v) {
			if _, outcome := m.writer.Find(choice.term, m.writer.Kind(kind)); outcome != instance.Empty {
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
func kindsByPreference(v instance.Variant) []wire.Kind {
	kinds := []wire.Kind{wire.String, wire.Number, wire.Boolean, wire.Object, wire.Array, wire.Null}
	for _, n := range v.Nodes() {
		if n.Kinds != wire.Any && slices.Contains(v.Sure, n) {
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
		shared := m.site(s.variant.Member(name), name)
		m.choices(shared)
		own := *shared
		own.required = s.variant.Requires(name)
		own.unique = slices.ContainsFunc(s.variant.Sure, func(n *schema.Node) bool { return slices.Contains(n.Key, name) })
		s.members[name] = &own
	}
	return s.members[name]
}

func (m *Maker) item(s *site, i int) *site {
	if s.items == nil {
		s.items = map[int]*site{}
	}
	if i = min(i, s.variant.Prefix()); s.items[i] == nil {
		s.items[i] = m.site(s.variant.Item(i), s.name)
	}
	return s.items[i]
}

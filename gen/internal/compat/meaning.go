package compat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// meaning is a keyword that changes what a value says, not whether it is valid.
type meaning struct {
	keyword string
	value   func(*schema.Node) string // as JSON; "" when absent
}

var unit = meaning{"x-unit", func(n *schema.Node) string { return quoted(n.Unit) }}

var meanings = []meaning{
	unit,
	{"x-time", func(n *schema.Node) string { return quoted(n.Time) }},
	{"x-tenant", func(n *schema.Node) string { return trueOrAbsent(n.Tenant) }},
	{"x-key", func(n *schema.Node) string {
		if n.Key == nil {
			return ""
		}
		text, _ := json.Marshal(n.Key) // strings always marshal
		return string(text)
	}},
	{"default", func(n *schema.Node) string {
		// A default of null says that an absent member has no value, which is so without it too.
		if n.Default == nil || string(n.Default) == "null" {
			return ""
		}
		return string(wire.AppendCanonical(nil, n.Default))
	}},
}

// stated returns the values that places give to a keyword. A schema overrides
// those that it refers to.
func (m meaning) stated(places []model.Place) string {
	var values []string
	for _, p := range places {
		var overriding *schema.Node
		for _, n := range p.Always {
			if m.value(n) != "" && (overriding == nil || !slices.Contains(overriding.Conjuncts(), n)) {
				overriding, values = n, append(values, m.value(n))
			}
		}
		for _, n := range p.Conditional {
			if m.value(n) != "" {
				values = append(values, m.value(n))
			}
		}
	}
	slices.Sort(values)
	return strings.Join(slices.Compact(values), " and ")
}

func (a *aligner) compareMeaning(p pair, m meaning, olds, news []model.Place) {
	before, after := m.stated(olds), m.stated(news)
	if before == after || p.conditional && (before == "" || after == "") {
		return
	}
	a.add(
		finding.New(a.keywordPos(m.keyword, news...), ruleMeaning,
			"%s %s, so the same event would mean something else", describe(p.pointer), changedFrom(m.keyword, before, after)),
		finding.Change{
			Kind: finding.MeaningChanged, Forward: true, Replay: true, Pointer: p.pointer, Keyword: m.keyword,
			Origin: originOf(schemaWithKeyword(m.keyword, olds...), p.pointer), Old: before, New: after,
		},
	)
}

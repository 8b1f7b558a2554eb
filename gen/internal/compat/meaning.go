package compat

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/instance"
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
	{"x-tenant", func(n *schema.Node) string {
		if n.Tenant {
			return "true"
		}
		return ""
	}},
	{"x-key", func(n *schema.Node) string {
		if n.Key == nil {
			return ""
		}
		text, _ := json.Marshal(n.Key) // strings always marshal
		return string(text)
	}},
	{"default", func(n *schema.Node) string {
		if n.Default != nil {
			if v, err := instance.Parse(n.Default); err == nil {
				return v.Key()
			}
		}
		return string(n.Default)
	}},
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	return strconv.Quote(text)
}

// stated returns the values that variants give to a keyword. A schema overrides
// those that it refers to.
func (m meaning) stated(variants []instance.Variant) (values []string) {
	for _, v := range variants {
		var sure *schema.Node
		for _, n := range v.Sure {
			if m.value(n) != "" && (sure == nil || !slices.Contains(sure.Conjuncts(), n)) {
				sure, values = n, append(values, m.value(n))
			}
		}
		for _, n := range v.Maybe {
			if m.value(n) != "" {
				values = append(values, m.value(n))
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (a *aligner) compareMeaning(p pair, m meaning, olds, heirs []instance.Variant) {
	before, after := m.stated(olds), m.stated(heirs)
	if slices.Equal(before, after) || p.partial && (before == nil || after == nil) {
		return
	}
	spell := func(values []string) string {
		if values == nil {
			return "absent"
		}
		return shorten(strings.Join(values, " and "))
	}
	a.report.Forward.Verdict, a.report.Replay.Verdict = Breaking, Breaking
	a.report.Findings = append(a.report.Findings, finding.New(a.keywordPos(m.keyword, heirs...), ruleMeaning,
		"%s of %s was %s and is now %s, so the same event would mean something else; restore it, or %s",
		m.keyword, describe(p.pointer), spell(before), spell(after), nextMajor))
}

// declaration returns the schema that "properties" gives to a member, or nil.
func declaration(v instance.Variant, name string) *schema.Node {
	for _, n := range v.Nodes() {
		if sub := n.Property(name); sub != nil {
			return sub
		}
	}
	return nil
}

// findRemovals reports what is no longer declared though no reader would refuse it.
func (a *aligner) findRemovals(p pair, old instance.Variant, heirs []instance.Variant) {
	var kinds wire.Kind
	kept := map[string]bool{}
	for _, heir := range heirs {
		kinds |= a.kinds(heir.Place) & a.kinds(old.Place)
		for _, name := range heir.Names() {
			kept[name] = true
		}
	}
	for _, name := range old.Names() {
		if kept[name] || p.pointer == "" && slices.Contains(a.implied, name) || kinds&wire.Object == 0 {
			continue
		}
		if n := declaration(old, name); n != nil && a.kinds(instance.At(n)) != 0 {
			a.report.Findings = append(a.report.Findings, finding.New(a.keywordPos("properties", heirs...), ruleRemoved,
				`%s%s was removed or renamed, and consumers may rely on it; declare it again, with "deprecated": true`,
				p.pointer, wire.PointerTo(name)))
		}
	}
	if p.pointer == "" && a.implied != nil {
		a.findWithdrawals(old, heirs)
	}
	isOpen := func(n *schema.Node) bool { return n.OpenEnum }
	if !slices.ContainsFunc(heirs, func(heir instance.Variant) bool { return slices.ContainsFunc(heir.Nodes(), isOpen) }) {
		return
	}
	lost := []instance.Term{a.writer.Term(old.Sure...)}
	for _, heir := range heirs {
		lost = append(lost, a.writer.Term(heir.Sure...).Not())
	}
	if v, outcome := a.writer.Find(lost...); outcome == instance.Found {
		a.report.Findings = append(a.report.Findings, finding.New(a.keywordPos("enum", heirs...), ruleRemoved,
			"the open enum at %s no longer lists %s, which stored events may hold; list it again", describe(p.pointer), shorten(string(v.JSON()))))
	}
}

// findWithdrawals reports the attributes that became readOnly: Encode now refuses the events of producers that set one.
func (a *aligner) findWithdrawals(old instance.Variant, heirs []instance.Variant) {
	for _, name := range old.Names() {
		for _, heir := range heirs {
			if heir.ReadOnly(name) && !old.ReadOnly(name) {
				a.report.Findings = append(a.report.Findings, finding.New(a.keywordPos("readOnly", heir.Member(name).Whole()), ruleRemoved,
					`%s became readOnly, so producers that set it fail and consumers lose it; mark it "deprecated": true instead`, wire.PointerTo(name)))
			}
		}
	}
}

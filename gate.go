package eventcontract

import (
	"slices"
	"sync"

	"github.com/eventcontract/eventcontract/wire"
)

// gate is envelope schemas sorted by attribute, so that the usual envelope can
// pass without being turned back into text. It never refuses: what it does not
// admit goes to the schemas themselves.
type gate struct {
	core     [len(memberNames)]attributeGate
	named    map[string]*attributeGate // extensions that a schema names
	other    attributeGate
	names    attributeGate // of extensions
	required int           // how many of named are
	shut     bool          // a schema has a rule that spans attributes
}

type attributeGate struct {
	usual    string // a value that is known to pass
	rules    []ruleIn
	required bool
}

type ruleIn struct {
	table wire.Rules
	ref   wire.Ref
}

func (r ruleIn) rule() *wire.Rule { return &r.table[r.ref] }

// flatten returns the rule with all that it includes through allOf.
func (r ruleIn) flatten() []ruleIn {
	all := []ruleIn{r}
	for i := 0; i < len(all); i++ {
		for _, ref := range all[i].rule().AllOf {
			if !slices.ContainsFunc(all, func(other ruleIn) bool { return other.ref == ref }) {
				all = append(all, ruleIn{r.table, ref})
			}
		}
	}
	return all
}

var cloudEvents = sync.OnceValue(func() *gate { return newGate("", nil) })

func newGate(eventType string, profile []ruleIn) *gate {
	g := &gate{named: map[string]*attributeGate{}}
	// The rules of CloudEvents that span members are about data: see scan.odd and holdsJSON.
	g.shut = slices.ContainsFunc(profile, func(r ruleIn) bool { return spans(r.rule()) })
	schemas := append([]ruleIn{{envelopeRules, envelopeRule}}, profile...)
	for n, name := range memberNames {
		g.core[n] = newAttributeGate(schemas, name)
	}
	for _, s := range profile {
		names := slices.Clone(s.rule().Required)
		for _, p := range s.rule().Properties {
			names = append(names, p.Name)
		}
		for _, name := range names {
			if g.named[name] == nil && !envelopeShape.Declares(name) {
				if g.named[name] = new(newAttributeGate(schemas, name)); g.named[name].required {
					g.required++
				}
			}
		}
	}
	for _, s := range schemas {
		g.other.add(ruleIn{s.table, s.rule().AdditionalProperties})
	}
	g.names.add(ruleIn{envelopeRules, envelopeRules[envelopeRule].PropertyNames})
	for n, usual := range map[int]string{memberSpecVersion: specVersion, memberType: eventType, memberDataContentType: jsonType} {
		if g.core[n].passes(String(usual)) {
			g.core[n].usual = usual
		}
	}
	for _, r := range g.core[memberTime].rules {
		g.shut = g.shut || slices.ContainsFunc(r.flatten(), func(r ruleIn) bool { return !takesAnyTime(r.rule()) })
	}
	return g
}

func spans(r *wire.Rule) bool {
	return branches(r) || r.Kinds != 0 && r.Kinds&wire.Object == 0 || r.PatternProperties != nil || r.PropertyNames != 0 ||
		r.Dependents != nil || r.MemberCount != wire.Size{} || r.UnevaluatedProperties != 0
}

func takesAnyTime(r *wire.Rule) bool {
	return !branches(r) && (r.Kinds == 0 || r.Kinds&wire.String != 0) && r.Pattern == nil && r.Length.Min <= 1 &&
		r.Length.Below == 0 && (r.Format == wire.NoFormat || r.Format == wire.DateTime)
}

func branches(r *wire.Rule) bool {
	return r.Never || r.Enum != nil || r.AnyOf != nil || r.OneOf != nil || r.Not != 0 || r.If != 0
}

func newAttributeGate(schemas []ruleIn, name string) attributeGate {
	var a attributeGate
	for _, s := range schemas {
		ref := s.rule().Property(name)
		if ref == 0 {
			ref = s.rule().AdditionalProperties
		}
		a.add(ruleIn{s.table, ref})
		a.required = a.required || slices.Contains(s.rule().Required, name)
	}
	return a
}

func (a *attributeGate) add(r ruleIn) {
	if r.ref != 0 {
		a.rules = append(a.rules, r)
	}
}

func (a *attributeGate) passes(v Value) bool {
	for _, r := range a.rules {
		if v.other == 0 && !r.table.AcceptsString(r.ref, v.text) || v.other != 0 && !r.table.Accepts(r.ref, v.text) {
			return false
		}
	}
	return true
}

func (g *gate) admits(e *Envelope) bool {
	if g.shut || g.core[memberTime].required && !hasTime(e.Time) {
		return false
	}
	for n, field := range e.fields() {
		switch a := &g.core[n]; {
		case field == nil:
		case *field == "":
			if a.required {
				return false
			}
		case *field != a.usual && !a.passes(String(*field)):
			return false
		}
	}
	required := 0
	for _, x := range e.extensions {
		a := g.named[x.name]
		if a == nil {
			a = &g.other
		} else if a.required {
			required++
		}
		if !a.passes(x.value) || !g.names.passes(String(x.name)) || envelopeShape.Declares(x.name) {
			return false
		}
	}
	return required == g.required
}

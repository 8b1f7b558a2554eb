package eventcontract

import (
	"cmp"
	"slices"
	"sync"

	"github.com/eventcontract/eventcontract/wire"
)

// gate is envelope schemas sorted by attribute, so that the usual envelope can
// pass without being turned back into text. It never refuses: what it does not
// admit goes to the schemas themselves.
type gate struct {
	core     [len(memberNames)]attributeGate
	named    []attributeGate // extensions that a schema names
	other    attributeGate
	names    wire.StringValidator // of extensions
	required int                  // how many of named are
	shut     bool                 // a schema has a rule that spans attributes
}

type attributeGate struct {
	name     string
	usual    string // a value that is known to pass, or else empty
	required bool
	text     wire.StringValidator
	rules    []ruleIn // for integers and booleans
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

// matching returns the rules that patternProperties gives to a name.
func (r ruleIn) matching(name string) (refs []wire.Ref) {
	for _, p := range r.rule().PatternProperties {
		if p.Pattern.Match(name) {
			refs = append(refs, p.Rule)
		}
	}
	return refs
}

var cloudEvents = sync.OnceValue(func() *gate { return newGate("", nil) })

func newGate(eventType string, profile []ruleIn) *gate {
	g := new(gate)
	// The rules of CloudEvents that span members are about data: see scan.plain.
	g.shut = slices.ContainsFunc(profile, func(r ruleIn) bool { return spans(r.rule()) })
	schemas := append([]ruleIn{{envelopeRules, envelopeRule}}, profile...)
	for n, name := range memberNames {
		g.core[n] = newAttributeGate(schemas, name)
	}
	for _, s := range profile {
		for _, p := range s.rule().Properties {
			g.name(schemas, p.Name)
		}
		for _, name := range s.rule().Required {
			g.name(schemas, name)
		}
	}
	for _, s := range schemas {
		g.other.add(ruleIn{s.table, s.rule().AdditionalProperties})
	}
	g.names.Add(envelopeRules, envelopeRules[envelopeRule].PropertyNames)
	for n, usual := range map[int]string{memberSpecVersion: specVersion, memberType: eventType, memberDataContentType: jsonType} {
		if a := &g.core[n]; a.text.Valid(usual) && wire.Quote(usual) == `"`+usual+`"` {
			a.usual = usual
		}
	}
	g.shut = g.shut || g.core[memberDataBase64].required || !g.core[memberTime].text.AcceptsAll(wire.DateTime)
	return g
}

func (g *gate) name(schemas []ruleIn, name string) {
	if g.extension(name) == nil && !envelopeShape.Declares(name) {
		g.named = append(g.named, newAttributeGate(schemas, name))
		if g.extension(name).required {
			g.required++
		}
	}
}

func (g *gate) extension(name string) *attributeGate {
	for i := range g.named {
		if g.named[i].name == name {
			return &g.named[i]
		}
	}
	return nil
}

func spans(r *wire.Rule) bool {
	return r.Never || r.Kinds != 0 && r.Kinds&wire.Object == 0 || r.Enum != nil || r.AnyOf != nil || r.OneOf != nil || r.Not != 0 || r.If != 0 ||
		r.PatternProperties != nil || r.PropertyNames != 0 || r.Dependents != nil || r.MemberCount != wire.Size{} || r.UnevaluatedProperties != 0
}

func newAttributeGate(schemas []ruleIn, name string) attributeGate {
	a := attributeGate{name: name}
	for _, s := range schemas {
		refs := s.matching(name)
		if named := s.rule().Property(name); named != 0 || refs == nil {
			refs = append(refs, cmp.Or(named, s.rule().AdditionalProperties))
		}
		for _, ref := range refs {
			a.add(ruleIn{s.table, ref})
		}
		a.required = a.required || slices.Contains(s.rule().Required, name)
	}
	return a
}

func (a *attributeGate) add(r ruleIn) {
	a.text.Add(r.table, r.ref)
	a.rules = append(a.rules, r)
}

// admits judges a field of the Envelope, which is empty if it is absent.
func (a *attributeGate) admits(field string) bool {
	if field == "" {
		return !a.required
	}
	return field == a.usual || a.text.Valid(field)
}

func (a *attributeGate) passes(v Value) bool {
	if v.other == 0 {
		return a.text.Valid(v.text)
	}
	return !slices.ContainsFunc(a.rules, func(r ruleIn) bool { return !r.table.Accepts(r.ref, v.text) })
}

func (g *gate) admits(e *Envelope) bool {
	if g.shut || g.core[memberTime].required && !hasTime(e.Time) || !g.admitsFields(e) {
		return false
	}
	required := 0
	for i := range e.extensions {
		x := &e.extensions[i]
		a := g.extension(x.name)
		if a == nil && !g.admitsOther(x) || a != nil && !a.passes(x.value) {
			return false
		}
		if a != nil && a.required {
			required++
		}
	}
	return required == g.required
}

// admitsOther judges an extension that no schema names.
func (g *gate) admitsOther(x *attribute) bool {
	return g.names.Valid(x.name) && !envelopeShape.Declares(x.name) && g.other.passes(x.value)
}

// abridged returns e without the extensions that cannot change the schemas'
// verdict, so that a refusal costs little however many there are.
func (g *gate) abridged(e *Envelope) *Envelope {
	if g.shut {
		return e
	}
	short, doubts := *e, 0
	short.extensions = nil
	for i, x := range e.extensions {
		if g.extension(x.name) == nil {
			if doubts == wire.MaxViolations || g.admitsOther(&e.extensions[i]) {
				continue
			}
			doubts++
		}
		short.extensions = append(short.extensions, x)
	}
	return &short
}

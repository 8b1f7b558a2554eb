package plan

import (
	"cmp"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// names is a list of member names, each once.
type names struct {
	list []string
	seen map[string]bool
}

func (l *names) add(more ...string) {
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	for _, name := range more {
		if !l.seen[name] {
			l.list, l.seen[name] = append(l.list, name), true
		}
	}
}

// declaredBy returns the members that nodes name in properties or required.
func declaredBy(nodes []*schema.Node) []string {
	var l names
	for _, n := range nodes {
		for _, p := range n.Properties {
			l.add(p.Name)
		}
	}
	for _, n := range nodes {
		l.add(n.Required...)
	}
	return l.list
}

// conditions returns the nodes that apply to the same value as these only in
// some cases: the consequences that are not settled, and the branches given.
func conditions(nodes, branches []*schema.Node, settled map[*schema.Node]bool) []*schema.Node {
	branches = slices.Clip(branches)
	for _, n := range nodes {
		if !settled[n] {
			branches = append(branches, n.Then, n.Else)
		}
		for _, d := range n.DependentSchemas {
			branches = append(branches, d.Schema)
		}
	}
	return schema.Branches(branches...)
}

// members returns the names that get a field: a writer must be able to set
// those that only a condition declares, too.
func (b *builder) members(s set) (members []string, conditional []*schema.Node) {
	var branches []*schema.Node
	for _, u := range s.unions {
		branches = append(branches, b.candidates(s, u)...)
	}
	own := s.own()
	conditional = conditions(own, branches, s.settled)
	var l names
	l.add(declaredBy(own)...)
	l.add(declaredBy(conditional)...)
	for _, n := range slices.Concat(own, conditional) {
		for _, d := range n.DependentRequired {
			if l.seen[d.Name] {
				l.add(d.Required...)
			}
		}
	}
	return l.list, conditional
}

func requires(nodes []*schema.Node, name string) bool {
	return slices.ContainsFunc(nodes, func(n *schema.Node) bool { return slices.Contains(n.Required, name) })
}

// memberSchemas returns all that a member of this name must satisfy.
func (b *builder) memberSchemas(own []*schema.Node, name string) (direct []*schema.Node) {
	var others []*schema.Node
	for _, n := range own {
		before := len(direct) + len(others)
		if p := n.Property(name); p != nil {
			direct, b.facts(p).member = append(direct, p), true
		}
		for _, p := range n.PatternProperties {
			if matched, _ := p.Pattern.Matcher.TryMatch(name); matched {
				others = append(others, p.Schema)
			}
		}
		if len(direct)+len(others) == before && n.AdditionalProperties != nil {
			others = append(others, n.AdditionalProperties)
		}
	}
	return append(direct, others...)
}

// strangers is what becomes of the members that have no field.
type strangers struct {
	closed   bool              // those that are not typed are refused, not kept
	typed    bool              // some go into a map
	patterns []*schema.Pattern // their names match one of these; nil if all go there
	values   []*schema.Node
	loose    bool // values and patterns allow too much, so the interpreter must check too
}

func (b *builder) strangers(own []*schema.Node) (x strangers) {
	var patterned []*schema.Node
	for _, n := range own {
		switch extra := n.AdditionalProperties; {
		case len(n.PatternProperties) > 0:
			patterned = append(patterned, n)
		case extra != nil && b.facts(extra).kinds == 0:
			return strangers{closed: true}
		case extra != nil && b.facts(extra).free != wire.Any:
			x.typed, x.values = true, append(x.values, extra)
		}
	}
	if patterned == nil {
		return x
	}
	var options []*schema.Node
	all := x.typed
	for _, n := range patterned {
		for _, p := range n.PatternProperties {
			x.patterns, options = append(x.patterns, p.Pattern), append(options, p.Schema)
		}
		switch extra := n.AdditionalProperties; {
		case extra != nil && b.facts(extra).kinds == 0:
			x.closed = true
		case extra != nil && b.facts(extra).free != wire.Any:
			all, options = true, append(options, extra)
		}
	}
	x.loose = len(options) > 1 || x.typed || slices.ContainsFunc(x.patterns, isSlow)
	if !x.typed {
		x.values = []*schema.Node{b.either(options)}
	}
	if x.typed = true; all {
		x.patterns, x.closed = nil, false
	}
	return x
}

// isStruct tells a struct from a map, which is for objects that declare no member.
func (b *builder) isStruct(s set) bool {
	own := s.own()
	members, _ := b.members(s)
	x := b.strangers(own)
	if x.typed {
		return len(members) > 0 || x.patterns != nil && !x.closed
	}
	return len(members) > 0 || x.closed || slices.ContainsFunc(own, hasProperties)
}

func (b *builder) fillObject(t *Type, s set, rest []wire.Rule) []wire.Rule {
	if t.Form = Map; b.isStruct(s) {
		t.Form = Struct
	}
	own := s.own()
	x := b.strangers(own)
	var keys []wire.Ref
	for _, n := range own {
		r := b.ruleOf(n)
		rest = appendRule(rest, r.Dependents != nil, wire.Rule{Dependents: r.Dependents})
		rest = appendRule(rest, r.UnevaluatedProperties != 0 || x.loose && r.PatternProperties != nil, r)
		if t.Form == Struct || hasSlowPattern(n.PropertyNames) {
			rest = appendRule(rest, r.PropertyNames != 0 || r.MemberCount != wire.Size{},
				wire.Rule{PropertyNames: r.PropertyNames, MemberCount: r.MemberCount})
		} else if t.Size = t.Size.Intersect(r.MemberCount); r.PropertyNames != 0 {
			keys = append(keys, r.PropertyNames)
		}
	}
	if x.patterns != nil {
		keys = append(keys, b.anyPattern(x.patterns))
	}
	if keys != nil {
		t.Keys = b.Table.Add(wire.Rule{AllOf: keys})
	}
	if t.Form == Struct {
		t.Closed = x.closed
		b.fields(t, s)
		rest = b.compilePresence(t, rest)
	}
	if t.Form == Map || x.typed {
		t.Elem = b.use(x.values, site{parent: t, suffix: "Value"})
	}
	return rest
}

func (b *builder) anyPattern(patterns []*schema.Pattern) wire.Ref {
	var refs []wire.Ref
	for _, p := range patterns {
		refs = append(refs, b.Table.Add(wire.Rule{Pattern: b.Table.Pattern(p)}))
	}
	if len(refs) == 1 {
		return refs[0]
	}
	return b.Table.Add(wire.Rule{AnyOf: refs})
}

func (b *builder) fields(t *Type, s set) {
	own := s.own()
	members, conditional := b.members(s)
	var labels []label
	var present []*Field
	schemas := map[*Field][]*schema.Node{}
	for _, name := range members {
		f := &Field{Member: name, Required: requires(own, name), Pos: t.Pos}
		t.Fields, schemas[f] = append(t.Fields, f), b.memberSchemas(own, name)
		if !f.Required && b.with(set{kinds: wire.Any}, schemas[f]...).kinds == 0 {
			f.Type = &Type{Form: Raw}
			continue
		}
		l := label{text: name}
		var described []*schema.Node
		for _, n := range slices.Concat(own, conditional) {
			if p := n.Property(name); p != nil {
				described, l.fixed = append(described, p.Conjuncts()...), cmp.Or(l.fixed, p.GoName)
			}
		}
		if f.Doc = docOf(described); described != nil {
			f.Pos = described[0].Pos
		}
		if !slices.ContainsFunc(schema.Branches(schemas[f]...), func(n *schema.Node) bool { return n.Tenant }) {
			b.refuseTenant(described)
		}
		l.pos = f.Pos
		labels, present = append(labels, l), append(present, f)
	}
	for i, name := range b.fieldNames(labels) {
		f := present[i]
		f.Name, f.Use = name, b.use(schemas[f], site{parent: t, home: b.homeOf(s, own, f.Member), suffix: name})
	}
}

// isSlow reports whether only the interpreter, which keeps count of the time, may run a pattern.
func isSlow(p *schema.Pattern) bool { return p != nil && p.Matcher.Backtracks() }

func hasSlowPattern(n *schema.Node) (found bool) {
	if n != nil {
		schema.Walk(n, func(n *schema.Node) { found = found || isSlow(n.Pattern) })
	}
	return found
}

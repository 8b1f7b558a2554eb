package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/table"
	"github.com/eventcontract/eventcontract/wire"
)

// fillBool tries both values, so nothing is left to the interpreter.
func (b *builder) fillBool(t *Type, s conjunction) {
	t.Form = Bool
	if yes := b.accepts(s, "true"); yes != b.accepts(s, "false") {
		t.Only = &yes
	}
}

// shortestDateTime is the length of 2006-01-02T15:04:05Z.
const shortestDateTime = 20

func (b *builder) fillString(t *Type, s conjunction, residual []wire.Rule) []wire.Rule {
	t.Form = String
	b.markTenant(t, s)
	if b.setExplicitStringType(t, s); t.ExplicitType == "" {
		t.Enum, t.Open = b.constants(s)
	}
	if t.Enum != nil && !t.Open {
		return nil
	}
	for _, n := range s.own() {
		r := b.ruleOf(n)
		t.Size = t.Size.Intersect(r.Length)
		if r.Format != wire.NoFormat && !slices.Contains(t.Formats, r.Format) {
			t.Formats = append(t.Formats, r.Format)
		}
		switch {
		case r.Pattern == nil || slices.Contains(t.Patterns, r.Pattern):
		case r.Pattern.Backtracks():
			residual = append(residual, wire.Rule{Pattern: r.Pattern})
		default:
			t.Patterns = append(t.Patterns, r.Pattern)
		}
	}
	// A Time forgets how it was spelled, so it serves only where no other keyword looks at the text.
	if slices.Equal(t.Formats, []wire.Format{wire.DateTime}) && t.Size.Min <= shortestDateTime && !t.Size.HasMax &&
		t.Patterns == nil && residual == nil && t.Enum == nil && !t.Tenant && (t.ExplicitType == "" || t.ExplicitType == schema.GoTime) {
		t.Form, t.Formats, t.Size = Time, nil, wire.Size{}
	}
	return residual
}

// markTenant notes that the value asserts a tenant, if a schema says so.
func (b *builder) markTenant(t *Type, s conjunction) {
	for _, n := range s.nodes {
		if n.Tenant {
			t.Tenant, b.info(n).tenantChecked = true, true
		}
	}
}

// constants returns the valid strings or integers, if a schema lists them. The
// list is open if it binds writers only.
func (b *builder) constants(s conjunction) (constants []Constant, open bool) {
	listed, open := b.listed(s.nodes, s.kinds)
	for _, c := range withoutRepeats(listed) {
		if !b.accepts(s, c.Value) {
			continue
		}
		if s.kinds == wire.String {
			_ = json.Unmarshal([]byte(c.Value), &c.Value) // it is a JSON string
		} else if _, err := strconv.ParseInt(c.Value, 10, 64); err != nil {
			return nil, false
		}
		constants = append(constants, c)
	}
	return constants, open && constants != nil
}

// strings returns all the valid strings, or nil if no schema lists them for readers.
func (b *builder) strings(s conjunction) (values []string) {
	if s.kinds != wire.String {
		return nil
	}
	if constants, open := b.constants(s); !open {
		for _, c := range constants {
			values = append(values, c.Value)
		}
	}
	return values
}

// listed returns, as canonical JSON, values among which are all the valid ones
// of a kind: those of an enum, or of a union of enums. It returns nil if there
// is no such list.
func (b *builder) listed(nodes []*schema.Node, kinds wire.Kind) (values []Constant, open bool) {
	for _, n := range nodes {
		if n.Enum != nil && (values == nil || open && !n.OpenEnum) {
			values, open = nil, n.OpenEnum
			for _, text := range table.Canonical(n.Enum) {
				values = append(values, labelled(text, nodes))
			}
		}
	}
	if values != nil && !open {
		return values, false
	}
	for _, n := range nodes {
		for _, u := range unionsOf(n) {
			if all, open := b.listedByBranch(listing{u, kinds}); all != nil {
				return all, open
			}
		}
	}
	return values, open
}

// labelled returns the constant for a value, with the name and description that the enums among nodes give it.
func labelled(value string, nodes []*schema.Node) Constant {
	c := Constant{Value: value}
	for _, n := range nodes {
		label := n.EnumLabels[value]
		c.Label, c.Doc.Text = cmp.Or(c.Label, label.Name), cmp.Or(c.Doc.Text, label.Description)
	}
	return c
}

func titleOf(branch *schema.Node) (title string) {
	for _, n := range branch.Conjuncts() {
		title = cmp.Or(title, n.Title)
	}
	return title
}

type listing struct {
	union
	kinds wire.Kind
}

func (b *builder) listedByBranch(l listing) (all []Constant, open bool) {
	branches := b.candidates(conjunction{kinds: l.kinds}, l.union)
	open = slices.ContainsFunc(branches, isFallback)
	all, known := b.listings[l]
	if known {
		return all, open
	}
	b.listings[l] = nil
	for _, branch := range slices.DeleteFunc(branches, isFallback) {
		values, open := b.listed(branch.Conjuncts(), l.kinds)
		if values == nil || open {
			return nil, false
		}
		if all = append(all, values...); len(values) == 1 {
			last := &all[len(all)-1]
			last.ExplicitName, last.Doc = cmp.Or(branch.GoName, last.ExplicitName), docOf(branch.Conjuncts())
			last.Label = cmp.Or(last.Label, titleOf(branch))
		}
	}
	b.listings[l] = withoutRepeats(all)
	return b.listings[l], open
}

func isFallback(n *schema.Node) bool { return n.Fallback }

func withoutRepeats(values []Constant) []Constant {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(values), func(c Constant) bool {
		repeat := seen[c.Value]
		seen[c.Value] = true
		return repeat
	})
}

package table

import (
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

// Literal returns a rule as an element of a Go literal of type wire.Rules.
func (t *Table) Literal(ref wire.Ref) string { return t.literal(&t.Rules[ref]) }

// Variable returns the Go name of one of the table's patterns.
func (t *Table) Variable(p *wire.Pattern) string { return t.variables[p] }

// fields gathers the fields of a struct literal that are not zero.
type fields []string

func (f *fields) add(name, value string) {
	if value != "" {
		*f = append(*f, name+": "+value)
	}
}

func (f fields) String() string { return "{" + strings.Join(f, ", ") + "}" }

func (t *Table) literal(r *wire.Rule) string {
	var f fields
	f.add("Never", flag(r.Never))
	f.add("Kinds", KindLiteral(r.Kinds, " | "))
	f.add("Enum", list("string", r.Enum, Quote))
	f.add("AllOf", list("wire.Ref", r.AllOf, index))
	f.add("AnyOf", list("wire.Ref", r.AnyOf, index))
	f.add("OneOf", list("wire.Ref", r.OneOf, index))
	f.add("Not", number(r.Not))
	f.add("If", number(r.If))
	f.add("Then", number(r.Then))
	f.add("Else", number(r.Else))

	f.add("Minimum", text(r.Minimum))
	f.add("ExclusiveMinimum", text(r.ExclusiveMinimum))
	f.add("Maximum", text(r.Maximum))
	f.add("ExclusiveMaximum", text(r.ExclusiveMaximum))
	f.add("MultipleOf", text(r.MultipleOf))
	f.add("Length", size(r.Length))
	f.add("Pattern", t.variables[r.Pattern])
	if r.Format != wire.NoFormat {
		f.add("Format", r.Format.GoString())
	}

	f.add("PrefixItems", list("wire.Ref", r.PrefixItems, index))
	f.add("Items", number(r.Items))
	f.add("ItemCount", size(r.ItemCount))
	f.add("UniqueItems", flag(r.UniqueItems))
	f.add("Contains", number(r.Contains))
	f.add("ContainsCount", size(r.ContainsCount))
	f.add("ContainsEvaluates", flag(r.ContainsEvaluates))
	f.add("UnevaluatedItems", number(r.UnevaluatedItems))

	f.add("Properties", list("wire.Property", r.Properties, property))
	f.add("PatternProperties", list("wire.PatternProperty", r.PatternProperties, func(p wire.PatternProperty) string {
		return "{Pattern: " + t.variables[p.Pattern] + ", Rule: " + index(p.Rule) + "}"
	}))
	f.add("AdditionalProperties", number(r.AdditionalProperties))
	f.add("PropertyNames", number(r.PropertyNames))
	f.add("Required", list("string", r.Required, Quote))
	f.add("Dependents", list("wire.Property", r.Dependents, property))
	f.add("MemberCount", size(r.MemberCount))
	f.add("UnevaluatedProperties", number(r.UnevaluatedProperties))
	f.add("Shared", flag(r.Shared))
	return f.String()
}

// KindLiteral returns the constants of the types in k, joined by separator.
func KindLiteral(k wire.Kind, separator string) string {
	names := k.Names()
	for i, name := range names {
		names[i] = "wire." + strings.ToUpper(name[:1]) + name[1:]
	}
	return strings.Join(names, separator)
}

// Quote returns a Go string literal that holds only printable characters.
func Quote(s string) string {
	if strings.ContainsAny(s, `"\`) && strconv.CanBackquote(s) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return "`" + s + "`"
	}
	return strconv.Quote(s)
}

func flag(set bool) string {
	if set {
		return "true"
	}
	return ""
}

func index(ref wire.Ref) string { return strconv.Itoa(int(ref)) }

func number[T ~int | ~int32](n T) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(int(n))
}

func text(s string) string {
	if s == "" {
		return ""
	}
	return Quote(s)
}

func size(s wire.Size) string {
	if s == (wire.Size{}) {
		return ""
	}
	var f fields
	f.add("Min", number(s.Min))
	f.add("Max", number(s.Max))
	f.add("HasMax", flag(s.HasMax))
	return "wire.Size" + f.String()
}

func property(p wire.Property) string {
	return "{Name: " + Quote(p.Name) + ", Rule: " + index(p.Rule) + "}"
}

func list[T any](elem string, items []T, literal func(T) string) string {
	if len(items) == 0 {
		return ""
	}
	f := make(fields, len(items))
	for i, item := range items {
		f[i] = literal(item)
	}
	return "[]" + elem + f.String()
}

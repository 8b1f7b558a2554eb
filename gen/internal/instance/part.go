package instance

import (
	"cmp"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// below returns the place of a part, given the schemas that each node has for it.
func (v Variant) below(schemas func(*schema.Node) []*schema.Node) Place {
	collect := func(nodes []*schema.Node) (found []*schema.Node) {
		for _, n := range nodes {
			for _, sub := range schemas(n) {
				if sub != nil && !slices.Contains(found, sub) {
					found = append(found, sub)
				}
			}
		}
		return found
	}
	return Place{collect(v.Sure), collect(v.Maybe)}
}

// orElse gives a place that has no schemas those of an unevaluated keyword.
func (p Place) orElse(unevaluated Place) Place {
	if len(p.Sure)+len(p.Maybe) > 0 {
		return p
	}
	return Place{Maybe: unevaluated.Nodes()}
}

// Member returns the place of a member.
func (v Variant) Member(name string) Place {
	return v.below(func(n *schema.Node) []*schema.Node { return memberSchemas(n, name) }).
		orElse(v.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{n.UnevaluatedProperties} }))
}

func memberSchemas(n *schema.Node, name string) (schemas []*schema.Node) {
	if sub := n.Property(name); sub != nil {
		schemas = append(schemas, sub)
	}
	for _, p := range n.PatternProperties {
		if p.Pattern.Matcher.Match(name) {
			schemas = append(schemas, p.Schema)
		}
	}
	if schemas == nil && n.AdditionalProperties != nil {
		schemas = append(schemas, n.AdditionalProperties)
	}
	return schemas
}

// Item returns the place of an item.
func (v Variant) Item(i int) Place {
	p := v.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{itemSchema(n, i)} }).
		orElse(v.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{n.UnevaluatedItems} }))
	p.Maybe = append(p.Maybe, v.below(func(n *schema.Node) []*schema.Node { return []*schema.Node{n.Contains} }).Nodes()...)
	return p
}

func itemSchema(n *schema.Node, i int) *schema.Node {
	if i < len(n.PrefixItems) {
		return n.PrefixItems[i]
	}
	return n.Items
}

// Prefix returns the index from which all items have the same place.
func (v Variant) Prefix() (length int) {
	for _, n := range v.Nodes() {
		length = max(length, len(n.PrefixItems))
	}
	return length
}

// Part returns the place of value.Items[i].
func (v Variant) Part(value *Value, i int) Place {
	if value.Kind == wire.Object {
		return v.Member(value.Names[i])
	}
	return v.Item(i)
}

// Entry is a schema for members that are not declared one by one.
type Entry struct {
	Schema  *schema.Node
	Pattern *schema.Pattern // nil for additionalProperties and unevaluatedProperties
	Names   Term            // the names that it is for
	sure    bool            // it applies to all of them
}

// hasSubschemas reports whether a node gets a Go type or a check even if it allows every value.
func hasSubschemas(n *schema.Node) bool {
	return namesMembers(n) || n.PrefixItems != nil || cmp.Or(n.If, n.Not, n.Items, n.AdditionalProperties, n.PropertyNames) != nil
}

// Entries returns those of a variant's entries that constrain something.
func (r *Reading) Entries(v Variant) []Entry {
	var entries []Entry
	for i, n := range v.Nodes() {
		sure := i < len(v.Sure)
		for _, p := range n.PatternProperties {
			entries = append(entries, Entry{p.Schema, p.Pattern, r.pattern(p.Pattern), sure})
		}
		for _, rest := range []*schema.Node{n.AdditionalProperties, n.UnevaluatedProperties} {
			if t := r.Term(rest); t != False && (t != True || rest != nil && slices.ContainsFunc(schema.Branches(rest), hasSubschemas)) {
				entries = append(entries, Entry{rest, nil, r.additionalNames(n), sure && rest == n.AdditionalProperties})
			}
		}
	}
	return entries
}

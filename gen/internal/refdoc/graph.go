package refdoc

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// conjuncts returns the nodes and all that apply whenever they do.
func conjuncts(nodes []*schema.Node) (all []*schema.Node) {
	for _, n := range nodes {
		all = append(all, n.Conjuncts()...)
	}
	return distinct(all)
}

// branches returns the schemas that apply to some values of n, those of unions first.
func branches(n *schema.Node) []*schema.Node {
	all := slices.Concat(n.OneOf, n.AnyOf, []*schema.Node{n.Then, n.Else})
	for _, dependent := range n.DependentSchemas {
		all = append(all, dependent.Schema)
	}
	return slices.DeleteFunc(all, func(b *schema.Node) bool { return b == nil })
}

// possible returns the nodes and all that may apply when they do.
func possible(nodes []*schema.Node) []*schema.Node {
	all := conjuncts(nodes)
	for done := 0; done < len(all); {
		var next []*schema.Node
		for _, n := range all[done:] {
			next = append(next, branches(n)...)
		}
		done, all = len(all), distinct(append(all, conjuncts(next)...))
	}
	return all
}

// memberNames returns the members that the parts declare or require, in order.
func memberNames(parts []*schema.Node) (names []string) {
	for _, n := range parts {
		for _, p := range n.Properties {
			names = append(names, p.Name)
		}
	}
	for _, n := range parts {
		names = append(names, n.Required...)
	}
	return distinct(names)
}

// member returns the schemas that the parts apply to a member by its name.
func member(parts []*schema.Node, name string) []*schema.Node {
	return conjuncts(memberStep(name).take(parts))
}

func requires(parts []*schema.Node, name string) bool {
	return slices.ContainsFunc(parts, func(n *schema.Node) bool { return slices.Contains(n.Required, name) })
}

var plainName = regexp.MustCompile(`^[\pL\pN_$@+-]+$`)

// step leads from a schema to that of one kind of child.
type step struct {
	suffix string
	member *string // its name, if it is a declared member
	from   func(*schema.Node) *schema.Node
}

func memberStep(name string) step {
	return step{member: &name, from: func(n *schema.Node) *schema.Node { return n.Property(name) }}
}

func steps(parts []*schema.Node) (all []step) {
	for _, name := range memberNames(parts) {
		s := memberStep(name)
		if s.suffix = "." + name; !plainName.MatchString(name) {
			s.suffix = "." + string(schema.Quote(name))
		}
		all = append(all, s)
	}
	add := func(suffix string, from func(*schema.Node) *schema.Node) {
		says := func(n *schema.Node) bool { return from(n) != nil && !from(n).Never && len(from(n).Keywords) > 0 }
		if slices.ContainsFunc(parts, says) && !slices.ContainsFunc(all, func(s step) bool { return s.suffix == suffix }) {
			all = append(all, step{suffix: suffix, from: from})
		}
	}
	for _, part := range parts {
		for i, p := range part.PatternProperties {
			add("./"+p.Pattern.Source+"/", func(n *schema.Node) *schema.Node {
				if i < len(n.PatternProperties) && n.PatternProperties[i].Pattern.Source == p.Pattern.Source {
					return n.PatternProperties[i].Schema
				}
				return nil
			})
		}
		for i := range part.PrefixItems {
			add(fmt.Sprintf("[%d]", i), func(n *schema.Node) *schema.Node {
				if i < len(n.PrefixItems) {
					return n.PrefixItems[i]
				}
				return nil
			})
		}
	}
	add(".*", func(n *schema.Node) *schema.Node { return n.AdditionalProperties })
	add("[]", func(n *schema.Node) *schema.Node { return n.Items })
	return all
}

func (s step) take(parts []*schema.Node) (children []*schema.Node) {
	for _, n := range parts {
		if child := s.from(n); child != nil {
			children = append(children, child)
		}
	}
	return children
}

// distinct drops each item that has come before.
func distinct[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

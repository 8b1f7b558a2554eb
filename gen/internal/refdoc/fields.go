package refdoc

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// fieldTable lists the places in a payload. A schema that is used in several
// is expanded at the first, which keeps the table as small as the schema.
type fieldTable struct {
	rows     [][]string
	expanded map[*schema.Node]string // by which path
}

// place is a position in a payload.
type place struct {
	path      string
	parts     []*schema.Node   // all apply
	released  [][]*schema.Node // what each release says about the same position
	condition string           // under which alternative it exists
}

func fieldRows(v *catalog.Version, releases []*catalog.Revision) [][]string {
	root := place{parts: v.Payload.Root.Conjuncts()}
	for _, r := range releases {
		root.released = append(root.released, []*schema.Node{r.Payload.Root})
	}
	t := fieldTable{expanded: map[*schema.Node]string{}}
	t.expand(root)
	return t.rows
}

// expand adds the rows below p.
func (t *fieldTable) expand(p place) {
	var fresh []*schema.Node
	for _, n := range p.parts {
		if _, done := t.expanded[n]; !done {
			t.expanded[n], fresh = p.path, append(fresh, n)
		}
	}
	released := make([][]*schema.Node, len(p.released))
	for i, nodes := range p.released {
		released[i] = possible(nodes)
	}
	for _, s := range steps(fresh) {
		child := place{path: p.path + s.suffix, parts: conjuncts(s.take(p.parts))}
		if p.path == "" && s.member != nil {
			child.path = s.suffix[1:]
		}
		// A field that no release has belongs to the next one.
		since := len(released) + 1
		for i, nodes := range released {
			child.released = append(child.released, s.take(nodes))
			if len(child.released[i]) > 0 || s.member != nil && requires(nodes, *s.member) {
				since = min(since, i+1)
			}
		}
		required := ""
		if s.member != nil && requires(p.parts, *s.member) {
			required = "yes"
		}
		t.rows = append(t.rows, []string{
			code(child.path), typeOf(child.parts), required, text(annotations(child.parts).Unit), strconv.Itoa(since),
			endSentence(sentences(p.condition, meaning(child.parts), t.seeAlso(child.parts)), p.condition),
		})
		t.expand(child)
	}
	for _, n := range fresh {
		// One object beside null or a scalar needs no condition.
		choice := len(slices.DeleteFunc(branches(n), func(b *schema.Node) bool { return !hasFields(b.Conjuncts()) })) > 1
		for i, branch := range branches(n) {
			parts, condition := branch.Conjuncts(), p.condition
			if i >= len(n.OneOf)+len(n.AnyOf) {
				condition = "Under a condition in the schema:"
			} else if choice {
				condition = cmp.Or(tagCondition(parts), fmt.Sprintf("In alternative %d:", i+1))
			}
			t.expand(place{p.path, parts, p.released, condition})
		}
	}
}

// endSentence closes a condition that nothing follows.
func endSentence(cell, condition string) string {
	if cell == "" || cell != condition {
		return cell
	}
	return strings.TrimSuffix(cell, ":") + "."
}

func hasFields(parts []*schema.Node) bool {
	return slices.ContainsFunc(parts, func(n *schema.Node) bool {
		return n.Properties != nil || n.Items != nil || n.PrefixItems != nil || n.PatternProperties != nil ||
			n.AdditionalProperties != nil && !n.AdditionalProperties.Never
	})
}

// seeAlso points to where the fields below a place have been listed.
func (t *fieldTable) seeAlso(parts []*schema.Node) string {
	var paths []string
	for _, n := range possible(parts) {
		if path, done := t.expanded[n]; done && hasFields([]*schema.Node{n}) && !slices.Contains(paths, cmp.Or(path, "data")) {
			paths = append(paths, cmp.Or(path, "data"))
		}
	}
	if paths == nil {
		return ""
	}
	return "Has the fields of " + codes(paths) + "."
}

// tagCondition names an alternative by a member that has one value in it.
func tagCondition(parts []*schema.Node) string {
	for _, name := range memberNames(parts) {
		for _, n := range member(parts, name) {
			if len(n.Enum) == 1 {
				return fmt.Sprintf("If %s is %s:", code(name), codes(n.Enum))
			}
		}
	}
	return ""
}

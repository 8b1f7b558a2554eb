package compat

import (
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
	"github.com/eventcontract/eventcontract/gen/internal/table"
	"github.com/eventcontract/eventcontract/wire"
)

// pairAlternatives returns, for each alternative of one place, the index of the
// alternative of the other place that it is a revision of, or -1. It goes by
// resemblance, and only decides how a break is described.
func (c *comparison) pairAlternatives(from, to model.Place) []int {
	key := [2]string{c.reader.Key(from), c.reader.Key(to)}
	if c.pairings[key] == nil {
		if c.pairings == nil {
			c.pairings = map[[2]string][]int{}
		}
		c.pairings[key] = pairOutlines(c.outlines(from), c.outlines(to))
	}
	return c.pairings[key]
}

// outline is what an alternative is recognized by.
type outline struct {
	term       solver.Term
	kinds      wire.Kind
	definition string
	fallback   bool
	names      []string
	tags       map[string][]string // the values that it lists for itself (""), or for a member or an item that must be there
}

func (c *comparison) outlines(p model.Place) []outline {
	alternatives := c.reader.Alternatives(p)
	all := make([]outline, len(alternatives))
	for i, a := range alternatives {
		o := outline{term: c.reader.OwnTerm(a), names: a.Names(), tags: map[string][]string{"": listed(a)}}
		o.kinds = c.reader.Kinds(o.term)
		for _, n := range a.Always {
			if o.fallback = o.fallback || n.Fallback; n.DefName != "" {
				o.definition = n.DefName
			}
		}
		for _, name := range o.names {
			if a.Requires(name) {
				o.tags["/"+name] = listed(a.Member(name).Whole())
			}
		}
		for i := range a.Prefix() {
			o.tags[strconv.Itoa(i)] = listed(a.Item(i).Whole())
		}
		all[i] = o
	}
	return all
}

// listed returns the shortest list of values that a place's schemas give, as canonical JSON.
func listed(p model.Place) (values []string) {
	for _, n := range p.Always {
		if n.Enum != nil && (values == nil || len(n.Enum) < len(values)) {
			values = table.Canonical(n.Enum)
		}
	}
	return values
}

func hasFallback(p model.Place) bool {
	return slices.ContainsFunc(p.Nodes(), func(n *schema.Node) bool { return n.Fallback })
}

func pairOutlines(from, to []outline) []int {
	paired, taken := slices.Repeat([]int{-1}, len(from)), make([]bool, len(to))
	if len(from) == 1 && len(to) == 1 {
		return []int{0}
	}
	unchanged := map[solver.Term]int{}
	for j, o := range slices.Backward(to) {
		unchanged[o.term] = j
	}
	for i, o := range from {
		if j, ok := unchanged[o.term]; ok {
			paired[i], taken[j] = j, true
		}
	}
	type candidate struct {
		i, j  int
		score []int
	}
	var candidates []candidate
	for i, a := range from {
		for j, b := range to {
			if paired[i] >= 0 || taken[j] {
				continue
			}
			if score := resemblance(a, b); score != nil {
				candidates = append(candidates, candidate{i, j, append(score, -max(i-j, j-i))})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return slices.Compare(b.score, a.score) })
	for _, c := range candidates {
		if paired[c.i] < 0 && !taken[c.j] {
			paired[c.i], taken[c.j] = c.j, true
		}
	}
	return paired
}

// resemblance returns scores to compare in order, or nil if b cannot be a revision of a.
func resemblance(a, b outline) []int {
	if a.kinds&b.kinds == 0 || a.fallback != b.fallback {
		return nil
	}
	tags, definition, names := 0, 0, 0
	for part, values := range a.tags {
		switch others := b.tags[part]; {
		case values == nil || others == nil:
		case slices.ContainsFunc(values, func(value string) bool { return slices.Contains(others, value) }):
			tags++
		default:
			return nil
		}
	}
	if a.definition != "" && a.definition == b.definition {
		definition++
	}
	for _, name := range a.names {
		if slices.Contains(b.names, name) {
			names++
		}
	}
	return []int{definition, tags, names, 2*names - len(a.names) - len(b.names)}
}

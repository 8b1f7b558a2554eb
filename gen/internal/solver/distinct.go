package solver

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/wire"
)

// assignment gives each of several goals a value of its own, by augmenting paths.
type assignment struct {
	*search
	goals   []Term
	values  []*jsonvalue.Value
	owners  map[string]int              // which goal has a value, by its key
	known   map[Term][]*jsonvalue.Value // the values found so far for a goal, which all have an owner
	failure result
}

// distinct returns an array of different items that satisfy the goals.
func (b *search) distinct(goals []Term) result {
	m := assignment{search: b, goals: goals, values: make([]*jsonvalue.Value, len(goals)), owners: map[string]int{}, known: map[Term][]*jsonvalue.Value{}}
	for i := range goals {
		if hint := b.hint.Child(i); hint != nil && b.holds(goals[i], hint) && m.claim(i, hint) {
			continue
		}
		if !m.assign(i, map[int]bool{i: true}) {
			return m.failure
		}
	}
	return found(jsonvalue.Array(m.values...))
}

// claim gives v to goal i, unless it has an owner.
func (m *assignment) claim(i int, v *jsonvalue.Value) bool {
	m.steps -= 5 + v.Size()
	key := v.Canonical()
	_, owned := m.owners[key]
	if !owned {
		m.owners[key], m.values[i], m.known[m.goals[i]] = i, v, append(m.known[m.goals[i]], v)
	}
	return !owned
}

// assign finds a free value for goal i, or else takes one from a goal that can do without it.
func (m *assignment) assign(i int, asked map[int]bool) bool {
	goal := m.goals[i]
	for {
		known := m.known[goal]
		// Ruling out all that is known takes quadratic time, so long arrays are filled by counting.
		if len(known) >= 8 && m.steps > 0 && slices.ContainsFunc(variations(known[len(known)-1], len(known)), func(v *jsonvalue.Value) bool {
			return m.holds(goal, v) && m.claim(i, v)
		}) {
			return true
		}
		r := m.solve(m.And(goal, m.Enum(known...).Not()))
		if r.outcome != Found {
			m.failure = m.failure.or(r)
			break
		}
		if m.claim(i, r.value) {
			return true
		}
		m.known[goal] = append(known, r.value)
	}
	for _, v := range m.known[goal] {
		if owner := m.owners[v.Canonical()]; !asked[owner] && m.goals[owner] != goal {
			if asked[owner] = true; m.assign(owner, asked) {
				m.owners[v.Canonical()], m.values[i] = i, v
				return true
			}
		}
	}
	return false
}

// variations returns values that differ from v in one scalar, which n helps to make new.
func variations(v *jsonvalue.Value, n int) []*jsonvalue.Value {
	switch digits := strconv.Itoa(n); {
	case v.Kind&wire.Number != 0:
		return []*jsonvalue.Value{jsonvalue.Number(new(big.Rat).Add(v.Rat(), big.NewRat(1, 1)))}
	case v.Kind == wire.String:
		runes := []rune(v.Str())
		ending := func(text string) *jsonvalue.Value {
			return jsonvalue.String(string(runes[:max(0, len(runes)-len(text))]) + text)
		}
		var letters string
		for ; n > 0; n /= 26 {
			letters = string(rune('a'+n%26)) + letters
		}
		return []*jsonvalue.Value{ending(digits), ending(letters), ending(strings.ToUpper(letters)), jsonvalue.String(v.Str() + digits)}
	}
	var all []*jsonvalue.Value
	for i := range v.Len() {
		for _, varied := range variations(v.Child(i), n) {
			all = append(all, v.WithChild(i, varied))
		}
	}
	if v.Kind == wire.Object {
		all = append(all, jsonvalue.Object(jsonvalue.Field("a"+strconv.Itoa(n), jsonvalue.Null())))
	}
	return all
}

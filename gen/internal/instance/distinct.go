package instance

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

// assignment gives each of several goals a value of its own, by augmenting paths.
type assignment struct {
	*search
	goals   []Term
	values  []*Value
	owners  map[string]int    // which goal has a value, by its key
	known   map[Term][]*Value // the values found so far for a goal, which all have an owner
	failure result
}

// distinct returns an array of different items that satisfy the goals.
func (b *search) distinct(goals []Term) result {
	m := assignment{search: b, goals: goals, values: make([]*Value, len(goals)), owners: map[string]int{}, known: map[Term][]*Value{}}
	for i := range goals {
		if wish := b.wish.item(i); wish != nil && b.holds(goals[i], wish) && m.claim(i, wish) {
			continue
		}
		if !m.assign(i, map[int]bool{i: true}) {
			return m.failure
		}
	}
	return found(Array(m.values...))
}

// claim gives v to goal i, unless it has an owner.
func (m *assignment) claim(i int, v *Value) bool {
	m.steps -= 5 + v.size
	key := v.Key()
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
		if len(known) >= 8 && m.steps > 0 && slices.ContainsFunc(variations(known[len(known)-1], len(known)), func(v *Value) bool {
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
		if owner := m.owners[v.Key()]; !asked[owner] && m.goals[owner] != goal {
			if asked[owner] = true; m.assign(owner, asked) {
				m.owners[v.Key()], m.values[i] = i, v
				return true
			}
		}
	}
	return false
}

// variations returns values that differ from v in one scalar, which n helps to make new.
func variations(v *Value, n int) []*Value {
	switch digits := strconv.Itoa(n); {
	case v.Kind&wire.Number != 0:
		return []*Value{Number(new(big.Rat).Add(v.number, big.NewRat(1, 1)))}
	case v.Kind == wire.String:
		runes := []rune(v.Text)
		ending := func(text string) *Value { return String(string(runes[:max(0, len(runes)-len(text))]) + text) }
		var letters string
		for ; n > 0; n /= 26 {
			letters = string(rune('a'+n%26)) + letters
		}
		return []*Value{ending(digits), ending(letters), ending(strings.ToUpper(letters)), String(v.Text + digits)}
	}
	var all []*Value
	for i, item := range v.Items {
		for _, varied := range variations(item, n) {
			all = append(all, v.With(i, varied))
		}
	}
	if v.Kind == wire.Object {
		all = append(all, Object([]string{"a" + strconv.Itoa(n)}, []*Value{null}))
	}
	return all
}

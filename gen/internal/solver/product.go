package solver

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
)

// product runs several machines side by side, and accepts what all of them do.
type product struct {
	*Solver
	machines []*machine
	alphabet []rune
	states   map[string]*productState
	floor    int // it gives up when Solver.steps falls to this
}

type productState struct {
	parts    []int // a state of each machine
	accepts  bool
	explored bool
	edges    []edge
}

type edge struct {
	char rune
	to   *productState
}

// walk is a string, spelled backwards, with the state that it leads to.
type walk struct {
	edge
	before *walk
	length int
}

func (w *walk) String() string {
	text := make([]rune, w.length)
	for ; w.length > 0; w = w.before {
		text[w.length-1] = w.char
	}
	return string(text)
}

// include adds the machine for a regular expression, unless that is "".
func (p *product) include(source string, role role) {
	key := machineKey{source, role}
	m, ok := p.compiled[key]
	if !ok && source != "" {
		p.steps -= 10 * len(source)
		m = newMachine(source, role)
		p.compiled[key] = m
	}
	if m != nil {
		p.machines = append(p.machines, m)
	}
}

// find looks for a short string that the machines accept and that fits.
func (p *product) find(least, most int, fits func(string) bool) result {
	// One hard pattern must leave some of the budget to the rest of the question.
	p.floor = max(0, p.steps-budget/4)
	p.steps -= 500
	p.alphabet, p.states = alphabet(p.machines), map[string]*productState{}
	r := p.explore(0, most, fits)
	if r.outcome != Undecided || least == 0 {
		return r
	}
	return p.explore(least, most, fits)
}

// explore goes depth first up to the least length, and breadth first from there.
func (p *product) explore(least, most int, fits func(string) bool) result {
	type visit struct {
		state  *productState
		length int // no more than least
	}
	shortest := map[visit]int{}
	var short, long []*walk
	push := func(w walk) {
		p.steps -= 4
		key := visit{w.to, min(w.length, least)}
		if length, ok := shortest[key]; ok && length <= w.length {
			return
		}
		if shortest[key] = w.length; w.length < least {
			short = append(short, &w)
		} else {
			long = append(long, &w)
		}
	}
	const maxMisfits = 200
	misfits := 0
	for push(walk{edge: edge{to: p.state(make([]int, len(p.machines)))}}); len(short)+len(long) > 0; {
		if p.steps < p.floor || misfits > maxMisfits {
			return undecided
		}
		var w *walk
		if len(long) > 0 {
			w, long = long[0], long[1:]
		} else {
			w, short = short[len(short)-1], short[:len(short)-1]
		}
		if w.length >= least && w.to.accepts {
			if text := w.String(); fits(text) {
				return found(jsonvalue.String(text))
			}
			misfits++
		}
		if w.length < most {
			pushed := len(short)
			for _, e := range p.edges(w.to) {
				push(walk{e, w, w.length + 1})
			}
			slices.Reverse(short[pushed:])
		}
	}
	if misfits > 0 || p.steps < p.floor {
		return undecided
	}
	return empty
}

func (p *product) state(parts []int) *productState {
	p.steps -= 3
	key := pack(parts)
	state, ok := p.states[key]
	if !ok {
		p.steps -= 20 * len(parts)
		state = &productState{parts: slices.Clone(parts), accepts: true}
		for i, m := range p.machines {
			state.accepts = state.accepts && m.accepts(parts[i])
		}
		p.states[key] = state
	}
	return state
}

// edges returns the states that one more character leads to. They are not all
// there once the product is out of steps.
func (p *product) edges(from *productState) []edge {
	if from.explored {
		return from.edges
	}
	from.explored = true
	reached := map[*productState]bool{}
	parts := make([]int, len(p.machines))
	var step func(i int, char rune)
	step = func(i int, char rune) {
		if i == len(parts) {
			if to := p.state(parts); !reached[to] {
				reached[to], from.edges = true, append(from.edges, edge{char, to})
			}
			return
		}
		states, work := p.machines[i].next(from.parts[i], char)
		p.steps -= work
		for _, parts[i] = range states {
			if p.steps >= p.floor {
				step(i+1, char)
			}
		}
	}
	for _, char := range p.alphabet {
		step(0, char)
	}
	return from.edges
}

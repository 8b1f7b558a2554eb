package solver

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
)

// product runs several automata side by side, and accepts what all of them do.
type product struct {
	*Solver
	automata []*automaton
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

// trace is a string, stored backwards, with the state that it leads to.
type trace struct {
	edge
	before *trace
	length int
}

func (w *trace) String() string {
	text := make([]rune, w.length)
	for ; w.length > 0; w = w.before {
		text[w.length-1] = w.char
	}
	return string(text)
}

// include adds the automaton for a regular expression, unless that is "".
func (p *product) include(source string, polarity polarity) {
	key := automatonKey{source, polarity}
	m, ok := p.compiled[key]
	if !ok && source != "" {
		p.steps -= 10 * len(source)
		m = newAutomaton(source, polarity)
		p.compiled[key] = m
	}
	if m != nil {
		p.automata = append(p.automata, m)
	}
}

// find looks for a short string that the automata accept and that passes the given test.
func (p *product) find(least, most int, accepted func(string) bool) result {
	// One hard pattern must leave some of the budget to the rest of the question.
	p.floor = max(0, p.steps-budget/4)
	p.steps -= 500
	p.alphabet, p.states = alphabet(p.automata), map[string]*productState{}
	r := p.explore(0, most, accepted)
	if r.outcome != Undecided || least == 0 {
		return r
	}
	return p.explore(least, most, accepted)
}

// explore goes depth first up to the least length, and breadth first from there.
func (p *product) explore(least, most int, accepted func(string) bool) result {
	type visit struct {
		state  *productState
		length int // no more than least
	}
	shortest := map[visit]int{}
	var short, long []*trace
	push := func(w trace) {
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
	for push(trace{edge: edge{to: p.state(make([]int, len(p.automata)))}}); len(short)+len(long) > 0; {
		if p.steps < p.floor || misfits > maxMisfits {
			return undecided
		}
		var w *trace
		if len(long) > 0 {
			w, long = long[0], long[1:]
		} else {
			w, short = short[len(short)-1], short[:len(short)-1]
		}
		if w.length >= least && w.to.accepts {
			if text := w.String(); accepted(text) {
				return found(jsonvalue.String(text))
			}
			misfits++
		}
		if w.length < most {
			pushed := len(short)
			for _, e := range p.edges(w.to) {
				push(trace{e, w, w.length + 1})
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
		for i, m := range p.automata {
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
	parts := make([]int, len(p.automata))
	var step func(i int, char rune)
	step = func(i int, char rune) {
		if i == len(parts) {
			if to := p.state(parts); !reached[to] {
				reached[to], from.edges = true, append(from.edges, edge{char, to})
			}
			return
		}
		states, work := p.automata[i].next(from.parts[i], char)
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

package solver

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

// automaton recognizes one pattern. It is built only as far as it is explored. To
// show that a string matches, one thread of the pattern's program is enough, so
// such an automaton is nondeterministic and small. To show that it does not, a
// state must hold all the threads.
type automaton struct {
	prog     *syntax.Prog
	polarity polarity
	classes  []*syntax.Inst // one instruction for each different set of characters
	anchored bool           // a match can only start at the start
	behind   bool           // the program looks at the previous character

	states []threads // the first is the initial one
	ids    map[string]int
	moves  map[move][]int
}

// polarity is which strings an automaton accepts.
type polarity uint8

const (
	matching       polarity = iota // those that match
	notMatching                    // the others
	distinguishing                 // all, but a search keeps apart those that the pattern does
)

// threads is a state of an automaton.
type threads struct {
	pcs      []uint32
	previous rune // -1 at the start
}

// These stand among a state's program counters.
const (
	seeking = 1<<32 - 1 - iota // a match may still start
	matched                    // one has ended
)

type move struct {
	state int
	char  rune
}

type automatonKey struct {
	source   string
	polarity polarity
}

// newAutomaton returns nil for an expression that is too large.
func newAutomaton(source string, polarity polarity) *automaton {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil
	}
	m := &automaton{
		prog: prog, polarity: polarity, anchored: prog.StartCond()&syntax.EmptyBeginText != 0,
		ids: map[string]int{}, moves: map[move][]int{},
	}
	seen := map[string]bool{}
	for i := range prog.Inst {
		inst := &prog.Inst[i]
		if inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0 {
			m.behind = true
		}
		if len(inst.Rune) == 0 {
			continue
		}
		if key := pack([]uint32{inst.Arg}) + pack(inst.Rune); !seen[key] {
			seen[key], m.classes = true, append(m.classes, inst)
		}
	}
	m.state([]uint32{seeking}, -1)
	return m
}

func (m *automaton) state(pcs []uint32, previous rune) int {
	key := pack([]rune{previous}) + pack(pcs)
	id, ok := m.ids[key]
	if !ok {
		id = len(m.states)
		m.ids[key], m.states = id, append(m.states, threads{pcs, previous})
	}
	return id
}

// advance returns the threads that are left after reading char, which is -1 at
// the end, and the work that it took.
func (m *automaton) advance(state int, char rune) (next []uint32, work int) {
	context := syntax.EmptyOpContext(m.states[state].previous, char)
	seen := map[uint32]bool{}
	for stack := slices.Clone(m.states[state].pcs); len(stack) > 0; {
		pc := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		if pc == seeking {
			if stack = append(stack, uint32(m.prog.Start)); !m.anchored {
				next = append(next, seeking)
			}
			continue
		}
		if pc == matched || m.prog.Inst[pc].Op == syntax.InstMatch {
			return []uint32{matched}, len(seen)
		}
		switch inst := &m.prog.Inst[pc]; inst.Op {
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				stack = append(stack, inst.Out)
			}
		default:
			if inst.MatchRune(char) {
				next = append(next, inst.Out)
			}
		}
	}
	slices.Sort(next)
	return slices.Compact(next), len(seen)
}

func (m *automaton) accepts(state int) bool {
	pcs, _ := m.advance(state, -1)
	return m.polarity == distinguishing || slices.Contains(pcs, matched) == (m.polarity == matching)
}

// next returns the states that reading char may lead to, and the work that it took.
func (m *automaton) next(state int, char rune) (states []int, work int) {
	states, ok := m.moves[move{state, char}]
	if ok {
		return states, 1
	}
	pcs, work := m.advance(state, char)
	previous := m.context(char)
	if m.polarity == matching {
		for _, pc := range pcs {
			states = append(states, m.state([]uint32{pc}, previous))
		}
	} else if m.polarity == distinguishing || !slices.Contains(pcs, matched) {
		states = append(states, m.state(pcs, previous))
	}
	m.moves[move{state, char}] = states
	return states, 8 + 2*work
}

// context returns one character for all that look alike from the next position.
func (m *automaton) context(char rune) rune {
	switch {
	case m.behind && char == '\n':
		return '\n'
	case m.behind && syntax.IsWordChar(char):
		return 'a'
	}
	return ' '
}

// alphabet returns one character of each class that the automata tell apart,
// the most ordinary first.
func alphabet(automata []*automaton) []rune {
	const afterSurrogates = 0xe000
	candidates := []rune("abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.!\"#$%&'()*+,/:;<=>?@[\\]^`{|}~ é\n\t")
	edges := []rune{0, afterSurrogates}
	for _, m := range automata {
		for _, inst := range m.classes {
			for _, r := range inst.Rune {
				edges = append(edges, r, r+1)
				for folded := unicode.SimpleFold(r); folded != r; folded = unicode.SimpleFold(folded) {
					edges = append(edges, folded, folded+1)
				}
			}
		}
	}
	slices.Sort(edges)
	var chars []rune
	var class []rune
	seen := map[string]bool{}
	for _, r := range append(candidates, slices.Compact(edges)...) {
		if r > unicode.MaxRune || unicode.Is(unicode.Cs, r) {
			continue
		}
		class = class[:0]
		for _, m := range automata {
			class = append(class, -m.context(r))
			for i, inst := range m.classes {
				if inst.MatchRune(r) {
					class = append(class, rune(i))
				}
			}
		}
		if key := pack(class); !seen[key] {
			seen[key], chars = true, append(chars, r)
		}
	}
	return chars
}

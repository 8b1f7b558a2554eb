package wire

import (
	"strings"
	"sync/atomic"
	"time"
	"unsafe"
)

// memory hands out what decoded values need, many to an allocation. Blocks
// without pointers serve one message after another. Blocks with pointers serve
// one message only, so that keeping a value never keeps another message alive.
type memory struct {
	arena []byte // for strings; handed out up to used
	used  int

	ints   []int64
	floats []float64
	bools  []bool

	strings []string
	times   []time.Time
	blocks  int // how many of those two this message has taken

	lists   []list // by the number of their Lists
	touched []list // those that have a block from this message
}

const (
	arenaSize = 4096
	// Anything larger gets an allocation to itself, so that little of an arena is wasted.
	maxShared = arenaSize / 4
)

func (m *memory) reset() {
	if m.blocks != 0 {
		m.strings, m.times, m.blocks = nil, nil, 0
	}
	for _, l := range m.touched {
		l.reset()
	}
	m.touched = m.touched[:0]
}

// take hands out the arena up to n.
func (m *memory) take(n int) string {
	start := m.used
	m.used = n
	return unsafe.String((*byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(m.arena)), start)), n-start)
}

// reserve returns an empty slice with room for size bytes, to fill and commit.
func (m *memory) reserve(size int) []byte {
	if size > maxShared {
		return make([]byte, 0, size)
	}
	if m.used+size+16 > len(m.arena) {
		m.arena, m.used = make([]byte, arenaSize), 0
	}
	return m.arena[m.used : m.used : m.used+size]
}

func (m *memory) commit(filled []byte) string {
	if cap(filled) <= maxShared {
		m.used += len(filled)
	}
	return view(filled)
}

// own returns a copy of text, without its escapes if it is escaped string content.
func (m *memory) own(text string, escaped bool) string {
	switch {
	case escaped:
		return m.commit(appendUnescaped(m.reserve(len(text)), text))
	case len(text) > maxShared:
		return strings.Clone(text)
	}
	return m.commit(append(m.reserve(len(text)), text...))
}

func place[T any](block *[]T, v T, size int) *T {
	if len(*block) == cap(*block) {
		*block = make([]T, 0, size)
	}
	*block = (*block)[:len(*block)+1]
	last := &(*block)[len(*block)-1]
	*last = v
	return last
}

// nextSize returns the size for a block with pointers, if the last one is full.
func (m *memory) nextSize(full bool) int {
	if full {
		m.blocks++
	}
	return 1 << min(m.blocks, 6)
}

// NewString returns a pointer to a copy of v.
func (m *memory) NewString(v string) *string {
	return place(&m.strings, v, m.nextSize(len(m.strings) == cap(m.strings)))
}

// NewTime returns a pointer to a copy of v.
func (m *memory) NewTime(v time.Time) *time.Time {
	return place(&m.times, v, m.nextSize(len(m.times) == cap(m.times))/2)
}

// NewInt returns a pointer to a copy of v.
func (m *memory) NewInt(v int64) *int64 { return place(&m.ints, v, 128) }

// NewFloat returns a pointer to a copy of v.
func (m *memory) NewFloat(v float64) *float64 { return place(&m.floats, v, 128) }

// NewBool returns a pointer to a copy of v.
func (m *memory) NewBool(v bool) *bool { return place(&m.bools, v, 256) }

// Lists is the source of the [List] values for one type of item.
type Lists[T any] struct{ number int }

var listCount atomic.Int32

// NewLists returns the Lists for a package-level variable.
func NewLists[T any]() Lists[T] { return Lists[T]{int(listCount.Add(1) - 1)} }

// List gathers the items of one array in scratch space, so that its slice is
// allocated once, at its final size.
type List[T any] struct {
	items []T
	block []T // what is left of the memory for short slices
	given int // how many items this message has had from it
	busy  bool
	inner *List[T] // for an array of the same type within this one
}

type list interface{ reset() }

func (l *List[T]) reset() { l.items, l.block, l.given = keep(l.items), nil, 0 }

// Start returns an empty list, to be ended by [List.Slice].
func (lists Lists[T]) Start(r *Reader) *List[T] {
	for lists.number >= len(r.lists) {
		r.lists = append(r.lists, nil)
	}
	l, ok := r.lists[lists.number].(*List[T])
	if !ok {
		l = new(List[T])
		r.lists[lists.number] = l
	}
	for ; l.busy; l = l.inner {
		if l.inner == nil {
			l.inner = new(List[T])
		}
	}
	l.busy = true
	return l
}

// Add appends a zero item and returns it.
func (l *List[T]) Add() *T {
	n := len(l.items)
	if n == cap(l.items) {
		l.items = append(make([]T, 0, 2*n+8), l.items...)
	}
	l.items = l.items[:n+1]
	return &l.items[n]
}

// Slice returns the items, and never nil.
func (l *List[T]) Slice(r *Reader) []T {
	l.busy = false
	n := len(l.items)
	if n == 0 {
		return []T{}
	}
	if l.given == 0 {
		r.touched = append(r.touched, l)
	}
	if n > len(l.block) {
		// The more short arrays a message has had, the more it is likely to have.
		l.block = make([]T, max(n, min(l.given/2, 64)))
	}
	slice := l.block[:n:n]
	copy(slice, l.items)
	clear(l.items)
	l.items, l.block, l.given = l.items[:0], l.block[n:], l.given+n
	return slice
}

package wire

import (
	"strings"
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

	strings List[string]
	times   List[time.Time]
	lists   []list // by the number of their Lists
	touched []list // those that have a block from this message
}

const (
	arenaSize = 4096
	// Anything larger gets an allocation to itself, so that little of an arena is wasted.
	maxShared = arenaSize / 4
)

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

// own returns a copy of text.
func (m *memory) own(text string) string {
	if len(text) > maxShared {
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

// NewString returns a pointer to a copy of v.
func (r *Reader) NewString(v string) *string { return r.strings.one(r, v) }

// NewTime returns a pointer to a copy of v.
func (r *Reader) NewTime(v time.Time) *time.Time { return r.times.one(r, v) }

// NewInt returns a pointer to a copy of v.
func (m *memory) NewInt(v int64) *int64 { return place(&m.ints, v, 128) }

// NewFloat returns a pointer to a copy of v.
func (m *memory) NewFloat(v float64) *float64 { return place(&m.floats, v, 128) }

// NewBool returns a pointer to a copy of v.
func (m *memory) NewBool(v bool) *bool { return place(&m.bools, v, 256) }

package wire

import (
	"slices"
	"sync/atomic"
	"unsafe"
)

// Lists is the source of the [List] values for one type of item.
type Lists[T any] struct{ number int }

var listCount atomic.Int32

// NewLists returns the Lists for a package-level variable.
func NewLists[T any]() Lists[T] { return Lists[T]{int(listCount.Add(1) - 1)} }

// List builds the slices of one item type, one after another in a block of
// memory. It sizes that by how many items the last message had for its length,
// so that most messages need one allocation and no item is moved.
type List[T any] struct {
	block      []T
	start, end int // the slice that is being built
	given      int // items of this message
	density    float32

	busy  bool
	inner *List[T] // for an array of the same type within this one
}

type list interface{ reset(textSize int) }

func (l *List[T]) reset(textSize int) {
	l.density = float32(l.given) / float32(textSize)
	l.block, l.start, l.end, l.given = nil, 0, 0, 0
}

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
func (l *List[T]) Add(r *Reader) *T {
	if l.end == len(l.block) {
		l.grow(r)
	}
	l.end++
	return &l.block[l.end-1]
}

// maxGuess is the most bytes that are allocated on a guess alone.
const maxGuess = 256 << 10

func (l *List[T]) grow(r *Reader) {
	if l.block == nil {
		r.touched = append(r.touched, l)
	}
	building := l.block[l.start:l.end]
	// Expect the rest of the text to be like the last message, or else like the part already read.
	expected := int(l.density*float32(len(r.text))*1.0625+1) - l.given
	if expected <= len(building) {
		expected = len(building) + 1 + (l.given+len(building))*min(len(r.text)-r.pos, 4*r.pos)/max(r.pos, 1)
	}
	size := max(min(expected, maxGuess/max(int(unsafe.Sizeof(l.block[0])), 1)), len(building)+len(building)/2+1)
	block := append(slices.Grow([]T(nil), size), building...)
	l.block, l.start, l.end = block[:cap(block)], 0, len(building)
}

// Slice returns the items, and never nil.
func (l *List[T]) Slice() []T {
	l.busy = false
	if l.start == l.end {
		return []T{}
	}
	items := l.block[l.start:l.end:l.end]
	l.start, l.given = l.end, l.given+len(items)
	return items
}

// one returns a pointer to a copy of v.
func (l *List[T]) one(r *Reader, v T) *T {
	item := l.Add(r)
	*item, l.start, l.given = v, l.end, l.given+1
	return item
}

package wire

import (
	"reflect"
	"slices"
	"unsafe"
)

// List builds a slice whose length is not known in advance. It collects the
// items in scratch space and then copies them to a slice of the exact size.
type List[T any] struct {
	chunk  []T // the one of chunks that is being filled
	used   int // items in chunk
	before int // items in the earlier chunks
	chunks [][]T
	filled int // how many chunks are full

	reader     *Reader
	storage    storage
	generation int // of the allocator, when the list started
}

// storage says where a short slice can share an allocation with other values.
type storage uint8

const (
	ownAllocation storage = iota
	inBlock
	inHeaders
)

// The sizes, in bytes, of a list's first chunk and of the later ones.
const (
	firstChunkSize = 4 << 10
	laterChunkSize = 32 << 10
)

// listPool holds a Reader's idle lists, each a *List of some item type, with
// the most recently used last.
type listPool struct {
	idle  []any
	bytes int // of all their chunks
}

// NewList returns an empty list, to be ended by [List.Slice].
func NewList[T any](r *Reader) *List[T] {
	idle := r.lists.idle
	for i, candidate := range slices.Backward(idle) {
		if l, ok := candidate.(*List[T]); ok {
			if last := len(idle) - 1; i != last {
				idle[i] = idle[last]
			}
			r.lists.idle = r.lists.idle[:len(idle)-1]
			l.generation = r.generation
			return l
		}
	}
	l := &List[T]{reader: r, storage: storageOf(reflect.TypeFor[T]().Kind()), generation: r.generation}
	l.chunk = l.newChunk(firstChunkSize)
	return l
}

func storageOf(item reflect.Kind) storage {
	switch item {
	case reflect.Bool, reflect.Int64, reflect.Uint64, reflect.Float64:
		return inBlock
	case reflect.String:
		return inHeaders
	default:
		return ownAllocation
	}
}

func (l *List[T]) itemSize() int { return max(1, int(unsafe.Sizeof(l.chunk[0]))) }

func (l *List[T]) newChunk(size int) []T {
	chunk := make([]T, max(1, size/l.itemSize()))
	l.chunks = append(l.chunks, chunk)
	l.reader.lists.bytes += len(chunk) * l.itemSize()
	return chunk
}

// Len returns the number of items.
func (l *List[T]) Len() int { return l.before + l.used }

// Add appends a zero item and returns it.
func (l *List[T]) Add() *T {
	if l.used == len(l.chunk) {
		l.nextChunk()
	}
	l.used++
	return &l.chunk[l.used-1]
}

func (l *List[T]) nextChunk() {
	l.reader.charge(l.used * l.itemSize())
	l.before, l.used = l.Len(), 0
	if l.filled++; l.filled == len(l.chunks) {
		l.newChunk(laterChunkSize)
	}
	l.chunk = l.chunks[l.filled]
}

// Slice ends the list and returns its items. The result is never nil. It is
// empty if the Reader has stopped.
func (l *List[T]) Slice() []T {
	r := l.reader
	r.lists.idle = append(r.lists.idle, l)
	if l.used == 0 {
		return []T{}
	}
	r.charge(l.used * l.itemSize())
	items, last := []T{}, l.chunk[:l.used]
	switch {
	case r.fault != nil:
	case l.filled == 0:
		items = l.clone(last)
	default:
		l.chunks[l.filled] = last
		items = slices.Clip(slices.Concat(l.chunks[:l.filled+1]...))
		l.chunks[l.filled] = l.chunk
	}
	if l.filled > 0 {
		for _, chunk := range l.chunks[:l.filled] {
			clear(chunk)
		}
		l.chunk, l.before, l.filled = l.chunks[0], 0, 0
	}
	clear(last)
	l.used = 0
	return items
}

func (l *List[T]) clone(items []T) []T {
	r, size := l.reader, len(items)*l.itemSize()
	var shared unsafe.Pointer
	switch {
	case l.storage == inBlock && size <= maxShared:
		shared = r.scalars(size)
	case l.storage == inHeaders && len(items) <= headersPerArray/2 && l.generation == r.generation:
		shared = unsafe.Pointer(&r.stringHeaders(len(items))[0])
	default:
		clone := make([]T, len(items))
		copy(clone, items)
		return clone
	}
	clone := unsafe.Slice((*T)(shared), len(items))
	for i := range clone {
		clone[i] = items[i]
	}
	return clone
}

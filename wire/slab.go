package wire

import "time"

// slabs hand out the memory behind optional members, several to an allocation.
// Those that hold pointers serve one message only, so that keeping a value
// never keeps another message alive.
type slabs struct {
	bytes   []byte
	ints    []int64
	floats  []float64
	bools   []bool
	strings []string
	times   []time.Time
	grown   int // how many slabs with pointers this message has used
}

func (s *slabs) reset() {
	if s.grown != 0 {
		s.strings, s.times, s.grown = nil, nil, 0
	}
}

func take[T any](slab *[]T, size int, v T) *T {
	if len(*slab) == cap(*slab) {
		*slab = make([]T, 0, size)
	}
	*slab = append(*slab, v)
	return &(*slab)[len(*slab)-1]
}

// growing returns the size for a slab with pointers, if it is full.
func (s *slabs) growing(full bool) int {
	if full {
		s.grown++
	}
	return 2 << min(s.grown, 5)
}

// NewString returns a pointer to a copy of v.
func (s *slabs) NewString(v string) *string {
	return take(&s.strings, s.growing(len(s.strings) == cap(s.strings)), v)
}

// NewTime returns a pointer to a copy of v.
func (s *slabs) NewTime(v time.Time) *time.Time {
	return take(&s.times, s.growing(len(s.times) == cap(s.times))/2, v)
}

// NewInt returns a pointer to a copy of v.
func (s *slabs) NewInt(v int64) *int64 { return take(&s.ints, 64, v) }

// NewFloat returns a pointer to a copy of v.
func (s *slabs) NewFloat(v float64) *float64 { return take(&s.floats, 64, v) }

// NewBool returns a pointer to a copy of v.
func (s *slabs) NewBool(v bool) *bool { return take(&s.bools, 128, v) }

// Grow adds a zero item to a slice that is being read, and returns it.
func Grow[S ~[]T, T any](s *S) *T {
	n := len(*s)
	if n == cap(*s) {
		*s = append(make(S, 0, max(4, 2*n)), *s...)
	}
	*s = (*s)[:n+1]
	return &(*s)[n]
}

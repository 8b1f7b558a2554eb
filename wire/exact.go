package wire

import (
	"hash/maphash"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// ExactNumbers is a hidden field of a generated struct. It keeps the text of
// each number of the struct that float64 had to round, such as
// 9007199254740993, so that the number can be written with the value that it
// was read with. It does the same for the text of a value that [ReadText] read.
// It is nil unless there is one, and never changes once read.
type ExactNumbers struct{ root *exactMember }

// exactMember is a node of a search tree that branches on the bits of a name's hash.
type exactMember struct {
	name     string
	numbers  *exactTable
	children [2]*exactMember
}

// place returns the link to the node of a member, which is nil if it has none.
func (e *ExactNumbers) place(name string) **exactMember {
	link := &e.root
	for hash := maphash.String(hashSeed, name); *link != nil && (*link).name != name; hash >>= 1 {
		link = &(*link).children[hash&1]
	}
	return link
}

// exactTable holds the rounded numbers of one member. That is a single number,
// or slices and maps of numbers to any depth.
type exactTable struct {
	single roundedNumber

	// Numbers in containers are found by their float64 value, so that they
	// survive sorting, filtering and appending. Where different numbers round to
	// one float64, byValue has "" and they are found by their original paths.
	byValue map[uint64]string
	byPath  map[numberPlace]string
	placed  []placedNumber // all of them, in the order of the message
}

type placedNumber struct {
	numberPlace
	text string
}

type roundedNumber struct {
	bits uint64 // of the float64, or a textKey
	text string // empty for a text that needs no restoring
	end  int    // its offset in the message, while that is being read
}

type numberPlace struct{ bits, path uint64 }

// Estimates of memory, for the limit.
const (
	roundedNumberSize = 128
	exactTableSize    = 128
	exactMapsSize     = 256
)

// noteRounded records that the number just read, whose text is given, is not exactly f.
func (r *Reader) noteRounded(f float64, text string) {
	r.rounded = append(r.rounded, roundedNumber{math.Float64bits(f), cloneApart(text), r.pos})
	r.roundedEnd = r.pos
	r.charge(roundedNumberSize)
}

// BeginExact marks the start of a slice or map of numbers, for [KeepExact].
func (r *Reader) BeginExact() { r.exactStart = r.pos }

// KeepExact stores the rounded numbers of the member that was just read into
// value. If the member belongs to no struct, into is nil.
func KeepExact[T any](r *Reader, into *ExactNumbers, name string, value T) {
	if len(r.rounded) > 0 {
		keepExact(r, into, name, value)
	}
}

func keepExact[T any](r *Reader, into *ExactNumbers, name string, value T) {
	if !slices.ContainsFunc(r.rounded, func(n roundedNumber) bool { return n.text != "" }) {
		r.dropRounded()
		return
	}
	if r.charge(exactTableSize); r.fault == nil {
		table := r.newExactTable()
		if into != nil {
			*into.place(name) = &exactMember{name: name, numbers: table}
		}
		if address := addressOf(value); address != nil {
			r.charge(registrationSize)
			register(address, table)
		}
	}
	r.dropRounded()
}

func (r *Reader) dropRounded() {
	clear(r.rounded)
	r.rounded = recycle(r.rounded)
}

func (r *Reader) newExactTable() *exactTable {
	if r.roundedEnd == r.pos {
		return &exactTable{single: roundedNumber{bits: r.rounded[0].bits, text: r.rounded[0].text}}
	}
	if r.charge(exactMapsSize); r.fault != nil {
		return new(exactTable) // The Reader has moved away from the member's end.
	}
	t := &exactTable{byValue: make(map[uint64]string, len(r.rounded))}
	for _, n := range r.rounded {
		if other, ok := t.byValue[n.bits]; ok && other != n.text || n.bits == unformattedKey {
			n.text = ""
		}
		t.byValue[n.bits] = n.text
	}
	// A number that was not rounded may have the same float64 as one that was.
	text := r.text[:r.pos]
	t.placed = make([]placedNumber, 0, len(r.rounded))
	for s := (pathScanner{pos: r.exactStart}); s.nextValue(text); {
		if i := len(t.placed); i < len(r.rounded) && r.rounded[i].end == s.pos {
			t.placed = append(t.placed, placedNumber{numberPlace{r.rounded[i].bits, s.path()}, r.rounded[i].text})
		} else if bits := math.Float64bits(parseFloat(lastNumber(text[:s.pos]))); t.byValue[bits] != "" {
			t.byValue[bits] = ""
		}
	}
	t.indexByPath()
	return t
}

// indexByPath fills byPath with the numbers that byValue cannot tell apart.
func (t *exactTable) indexByPath() {
	for _, n := range t.placed {
		if t.byValue[n.bits] != "" {
			continue
		}
		if t.byPath == nil {
			t.byPath = map[numberPlace]string{}
		}
		t.byPath[n.numberPlace] = n.text
	}
}

// adjustedTo returns the table with which to write a container as it is now. If
// a float64 occurs more often than it was read, the program has added one, which
// must not get the digits of another. Such numbers are then found by path.
func (t *exactTable) adjustedTo(container reflect.Value) *exactTable {
	unmatched := make(map[uint64]int, len(t.byValue))
	for _, n := range t.placed {
		unmatched[n.bits]++
	}
	adjusted := t
	eachFloat(container, func(f float64) {
		bits := math.Float64bits(f)
		if adjusted.byValue[bits] == "" {
			return
		}
		if unmatched[bits]--; unmatched[bits] < 0 {
			if adjusted == t { // other goroutines may be reading t
				adjusted = &exactTable{byValue: maps.Clone(t.byValue), placed: t.placed}
			}
			adjusted.byValue[bits] = ""
		}
	})
	if adjusted != t {
		adjusted.indexByPath()
	}
	return adjusted
}

// eachFloat visits the numbers in pointers, slices and maps, to any depth.
func eachFloat(v reflect.Value, visit func(float64)) {
	switch v.Kind() {
	case reflect.Float64:
		visit(v.Float())
	case reflect.Pointer:
		eachFloat(v.Elem(), visit)
	case reflect.Slice, reflect.Map:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return
		}
		for _, item := range v.Seq2() {
			eachFloat(item, visit)
		}
	default:
	}
}

// exactWriter is the part of a Writer that restores rounded numbers.
type exactWriter struct {
	active  bool        // whether any member may need a table, or may have to drop one
	table   *exactTable // of the member that is being written
	scanner pathScanner
	end     int // the offset after the last number that was restored
}

// UseExact makes [Writer.Float] restore the rounded numbers of the member that
// is written next. They come from the member's struct, or else from the message
// that value was read from.
func UseExact[T any](w *Writer, from ExactNumbers, name string, value T) {
	if from.root != nil || w.exact.active {
		useExact(w, from, name, value)
	}
}

func useExact[T any](w *Writer, from ExactNumbers, name string, value T) {
	table := registered(addressOf(value))
	if table == nil && from.root != nil {
		if member := *from.place(name); member != nil {
			table = member.numbers
		}
	}
	if table != nil && table.placed != nil {
		table = table.adjustedTo(reflect.ValueOf(value))
	}
	w.exact = exactWriter{active: true, table: table, scanner: pathScanner{pos: w.Len()}}
}

// restore writes the text that v was read from, and reports whether there is one.
func (w *Writer) restore(v float64) bool {
	text := w.original(math.Float64bits(v))
	if text == "" {
		return false
	}
	w.buf = append(append(w.buf, text...), ',')
	w.exact.end = w.Len()
	return true
}

// original returns the text that the value which is written next was read from, or "".
func (w *Writer) original(bits uint64) string {
	t := w.exact.table
	if t == nil {
		return ""
	}
	text, found := t.byValue[bits]
	switch {
	case t.byValue == nil && t.single.bits == bits:
		return t.single.text
	case found && text == "":
		for w.exact.scanner.nextValue(unsafeString(w.buf)) {
		}
		return t.byPath[numberPlace{bits, w.exact.scanner.path()}]
	}
	return text
}

// pathScanner moves through well-formed JSON, and tracks a hash of the path to where it stands.
type pathScanner struct {
	pos    int
	levels []pathLevel
}

type pathLevel struct{ parent, key uint64 } // key is an index, or the hash of a name

func (s *pathScanner) path() uint64 {
	if len(s.levels) == 0 {
		return 0
	}
	return maphash.Comparable(hashSeed, s.levels[len(s.levels)-1])
}

// nextValue moves past the next number or string value. If there is none, it stops at the end
// of the text and returns false.
func (s *pathScanner) nextValue(text string) bool {
	for s.pos < len(text) {
		start, top := s.pos, len(s.levels)-1
		s.pos++
		switch c := text[start]; {
		case c == '[' || c == '{':
			s.levels = append(s.levels, pathLevel{parent: s.path()})
		case c == ']' || c == '}':
			s.levels = s.levels[:top]
		case c == ',' && top >= 0:
			s.levels[top].key++
		case c == '"':
			if s.pos = quotedEnd(text, start); !strings.HasPrefix(strings.TrimLeft(text[s.pos:], " \t\r\n"), ":") {
				return true
			}
			s.levels[top].key = maphash.String(hashSeed, unquote(text[start:s.pos]))
		case kindByFirstByte[c] == Number:
			for s.pos < len(text) && isNumberByte(text[s.pos]) {
				s.pos++
			}
			return true
		}
	}
	return false
}

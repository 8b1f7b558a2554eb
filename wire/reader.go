package wire

import (
	"strings"
	"sync"
)

// Reader is a cursor over its own copy of one JSON text. Strings are slices of
// that copy. Between calls it rests on the first byte of a value, or just
// after one. After a fault every method returns a zero value and every loop
// ends, so callers check once, in [Reader.Close].
type Reader struct {
	text   string // padded
	pos    int
	end    int
	room   int // levels that may still be opened
	limits Limits
	fault  *Fault

	name    string     // of the member that Next did not find in its shape
	names   []seenName // such members, of all the objects that are open
	loose   bool       // skipped text had white space or deep nesting
	floor   int        // the room below which skipped text counts as deep
	rounded int        // the end of the last number that float64 may have rounded
	peeked  int        // bytes read twice in search of tags
	learned Learned
	slabs
	checker
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

const byteOrderMark = "\ufeff"

// NewReader starts reading a copy of message. The rules may be nil if no
// method that takes a [Ref] is called.
func NewReader(message []byte, rules Rules, limits Limits) *Reader {
	if len(message) > limits.Bytes() {
		r := open(string(make([]byte, padding)), 0, rules, limits)
		r.stop(TooLarge, 0, tooLong(limits))
		return r
	}
	text := make([]byte, len(message)+padding)
	copy(text, message)
	r := open(view(text), len(message), rules, limits)
	if r.text[0] != '{' {
		r.pos = skipSpace(r.text, len(r.text)-len(strings.TrimPrefix(r.text, byteOrderMark)))
	}
	return r
}

func open(text string, end int, rules Rules, limits Limits) *Reader {
	r := readers.Get().(*Reader)
	r.text, r.pos, r.end, r.limits, r.room, r.rules = text, 0, end, limits, limits.Depth(), rules
	return r
}

// Span is one well-formed value within the text of a closed or open [Reader].
type Span struct {
	padded string // from the value to the end of the text
	size   int
}

// String returns the JSON text, which is empty for the zero Span.
func (s Span) String() string { return s.padded[:s.size] }

// Reader starts reading the span, with no further copy. It must not be the zero Span.
func (s Span) Reader(rules Rules, limits Limits) *Reader {
	return open(s.padded, s.size, rules, limits)
}

// Close checks that nothing follows the value that was read, and returns the
// first fault, if any. The Reader must not be used again.
func (r *Reader) Close() *Fault {
	if r.pos != r.end {
		if i := skipSpace(r.text, r.pos); i < r.end {
			r.stop(Malformed, i, errTrailing)
		}
	}
	fault := r.fault
	r.release()
	return fault
}

func (r *Reader) release() {
	r.text, r.name, r.fault, r.learned.values = "", "", nil, nil
	r.names, r.rounded, r.peeked = keep(r.names), 0, 0
	r.slabs.reset()
	r.checker.reset()
	readers.Put(r)
}

// keep empties scratch space, and lets go of it if one huge message grew it.
func keep[T any](scratch []T) []T {
	if cap(scratch) > 1<<18 {
		return nil
	}
	return scratch[:0]
}

// stop records a fault and moves to the padding, whose position it returns.
func (r *Reader) stop(class Class, offset int, p problem) int {
	if r.fault == nil {
		r.fault = &Fault{Class: class, Offset: min(offset, r.end), problem: p}
	}
	r.pos = len(r.text) - padding
	return r.pos
}

// unexpected stops at a byte that the grammar does not allow.
func (r *Reader) unexpected(i int) int {
	p := errSyntax
	switch {
	case i >= r.end && r.room == r.limits.Depth() && i == r.pos:
		p = errEmpty
	case i >= r.end:
		p = errTruncated
	case i < 2 && r.end > 1 && (r.text[0] == 0 || r.text[1] == 0 || r.text[:2] == "\xff\xfe" || r.text[:2] == "\xfe\xff"):
		p = errUTF16
	}
	return r.stop(Malformed, i, p)
}

// Refuse stops the Reader because the schema forbids what it is at. The text
// may be malformed or too deep as well: [Reader.Skip] on all of it tells.
func (r *Reader) Refuse() { r.stop(Invalid, r.pos, errSchema) }

// Check refuses the value just read unless ok.
func (r *Reader) Check(ok bool) {
	if !ok {
		r.Refuse()
	}
}

// Kind returns the type of the next value, going by its first byte: [Number]
// for any number, and 0 if no value starts there.
func (r *Reader) Kind() Kind { return kindByFirstByte[r.text[r.pos]] }

// Null reads a null if one is next, and reports whether it did.
func (r *Reader) Null() bool {
	if uint32(word(r.text, r.pos)) != nullWord {
		return false
	}
	r.pos += len("null")
	return true
}

const (
	nullWord  = 'n' | 'u'<<8 | 'l'<<16 | 'l'<<24
	trueWord  = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
	falseWord = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32
)

// Bool reads true or false.
func (r *Reader) Bool() bool {
	switch w := word(r.text, r.pos); {
	case uint32(w) == trueWord:
		r.pos += len("true")
		return true
	case w&(1<<40-1) == falseWord:
		r.pos += len("false")
	default:
		r.Refuse()
	}
	return false
}

// Array enters an array and reports whether it has an item.
func (r *Reader) Array() bool {
	if !r.enter('[') {
		return false
	}
	r.pos = skipSpace(r.text, r.pos+1)
	if r.text[r.pos] != ']' {
		return true
	}
	r.pos++
	r.room++
	return false
}

// More moves on from an item and reports whether there is another.
func (r *Reader) More() bool {
	text, i := r.text, r.pos
	if text[i] <= ' ' {
		i = skipSpace(text, i)
	}
	switch text[i] {
	case ',':
		if i++; text[i] <= ' ' {
			i = skipSpace(text, i)
		}
		r.pos = i
		return true
	case ']':
		r.pos = i + 1
		r.room++
	default:
		r.unexpected(i)
	}
	return false
}

func (r *Reader) enter(bracket byte) bool {
	if r.text[r.pos] != bracket || r.room == 0 {
		r.Refuse()
		return false
	}
	r.room--
	return true
}

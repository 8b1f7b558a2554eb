package wire

import (
	"strings"
	"sync"
	"unsafe"
)

// Reader is a cursor over one JSON text, which it copies into scratch space.
// Between calls it rests on the first byte of a value, or just after one.
// After a fault every method returns a zero value and every loop ends, so
// callers check once, in [PooledReader.Close].
type Reader struct {
	text   string // padded
	pos    int
	room   int // levels that may still be opened
	limits Limits
	fault  *Fault

	buffer  []byte     // holds text
	name    int        // where the member that Next did not find in its shape starts
	names   []seenName // such members, of all the objects that are open
	tied    int        // bytes of them that were compared because their hashes are equal
	runs    [][2]int   // stretches of them that are to be kept
	loose   bool       // skipped text had white space or deep nesting
	floor   int        // the room below which skipped text counts as deep
	rounded int        // the end of the last number that float64 may have rounded
	peeked  int        // bytes read twice in search of tags
	learned Learned
	memory
	checker
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

const byteOrderMark = "\ufeff"

// PooledReader is a [Reader] on loan from a pool. Only the borrower can return
// it, so a second Close cannot touch a Reader that someone else has borrowed since.
type PooledReader struct {
	*Reader
	result *Fault
}

// NewReader starts reading a message, to which nothing that it returns refers.
// The rules may be nil if no method that takes a [Ref] is called.
func NewReader(message []byte, rules Rules, limits Limits) PooledReader {
	return NewStringReader(view(message), rules, limits)
}

// NewStringReader is [NewReader] for a string.
func NewStringReader(message string, rules Rules, limits Limits) PooledReader {
	r := borrow(rules)
	r.pos, r.limits, r.room = 0, limits, limits.Depth()
	if len(message) > limits.Bytes() {
		r.fill("")
		r.stop(TooLarge, 0, tooLong(limits))
	} else if r.fill(message); byteAt(r.text, 0) != '{' {
		r.pos = skipSpace(r.text, len(message)-len(strings.TrimPrefix(message, byteOrderMark)))
	}
	return PooledReader{Reader: r}
}

func borrow(rules Rules) *Reader {
	r := readers.Get().(*Reader)
	r.rules = rules
	return r
}

func (r *Reader) fill(message string) {
	size := len(message) + padding
	if size > cap(r.buffer) {
		r.buffer = make([]byte, size+size/8)
	}
	*(*[padding]byte)(r.buffer[copy(r.buffer, message):]) = [padding]byte{}
	r.text, r.tied = view(r.buffer[:size]), 0
}

// end returns where the padding starts.
func (r *Reader) end() int { return len(r.text) - padding }

// Close checks that nothing follows the value that was read, and returns the
// first fault, if any. Calling it again returns the same result. No other
// method may be called afterwards.
func (p *PooledReader) Close() *Fault {
	if p.Reader != nil {
		p.result, p.Reader = p.finish(), nil
	}
	return p.result
}

func (r *Reader) finish() *Fault {
	if i := skipSpace(r.text, r.pos); i < r.end() {
		r.stop(Malformed, i, errTrailing)
	}
	fault := r.fault
	r.release()
	return fault
}

// forget drops what a fault or a huge text left behind.
func (r *Reader) forget() {
	if r.fault != nil || len(r.buffer) > maxScratch {
		r.text, r.names, r.runs, r.fault = "", keep(r.names), keep(r.runs), nil
		r.buffer = keep(r.buffer)
		r.buffer = r.buffer[:cap(r.buffer)]
	}
}

func (r *Reader) release() {
	for _, l := range r.touched {
		l.reset(len(r.text))
	}
	r.touched = r.touched[:0]
	if r.forget(); r.learned.values != nil {
		r.learned.values = nil
	}
	r.rounded, r.peeked = 0, 0
	r.checker.reset()
	readers.Put(r)
}

// maxScratch is how many bytes of any scratch space are kept for the next message.
const maxScratch = 2 << 20

// keep empties scratch space, and lets go of it if one huge message grew it.
func keep[T any](scratch []T) []T {
	if uintptr(cap(scratch))*unsafe.Sizeof(*new(T)) > maxScratch {
		return nil
	}
	return scratch[:0]
}

// stop records a fault and moves to the padding, whose position it returns.
func (r *Reader) stop(class FaultClass, offset int, p problem) int {
	if r.fault == nil {
		// These faults leave the brackets their meaning, and a limit outranks them.
		if (p == errDuplicate || p == errSurrogate || p == errUTF8) && deepest(r.text) > r.limits.Depth() {
			class, p = TooLarge, tooDeep(r.limits)
		}
		r.fault = &Fault{Class: class, Offset: min(offset, r.end()), problem: p}
	}
	r.pos = r.end()
	return r.pos
}

// deepest returns how deep the brackets outside strings go.
func deepest(text string) (depth int) {
	for i, level := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = quotedEnd(text, i) - 1
		case '[', '{':
			level++
			depth = max(depth, level)
		case ']', '}':
			level--
		}
	}
	return depth
}

// unexpected stops at a byte that the grammar does not allow.
func (r *Reader) unexpected(i int) int {
	p := errSyntax
	switch {
	case i >= r.end() && r.room == r.limits.Depth() && i == r.pos:
		p = errEmpty
	case i >= r.end():
		p = errTruncated
	case i < 2 && r.end() > 1 && (r.text[0] == 0 || r.text[1] == 0 || r.text[:2] == "\xff\xfe" || r.text[:2] == "\xfe\xff"):
		p = errUTF16
	}
	return r.stop(Malformed, i, p)
}

// Refuse stops the Reader because the schema forbids what it is at. The text
// may be malformed or too deep as well: [Reader.RawString] on all of it tells.
//
//go:noinline
func (r *Reader) Refuse() { r.stop(Invalid, r.pos, errSchema) }

// Check refuses the value just read unless ok.
func (r *Reader) Check(ok bool) {
	if !ok {
		r.Refuse()
	}
}

// Kind returns the type of the next value, going by its first byte: [Number]
// for any number, and 0 if no value starts there.
func (r *Reader) Kind() Kind { return kindByFirstByte[byteAt(r.text, r.pos)] }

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
	text, i := r.text, r.pos
	if byteAt(text, i) != '[' || r.room == 0 {
		r.Refuse()
		return false
	}
	if i = skipSpace(text, i+1); byteAt(text, i) == ']' {
		r.pos = i + 1
		return false
	}
	r.pos = i
	r.room--
	return true
}

// More moves on from an item and reports whether there is another.
func (r *Reader) More() bool {
	text := r.text
	switch i := skipSpace(text, r.pos); byteAt(text, i) {
	case ',':
		r.pos = skipSpace(text, i+1)
		return true
	case ']':
		r.pos = i + 1
		r.room++
	default:
		r.unexpected(i)
	}
	return false
}

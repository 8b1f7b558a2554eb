package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Skip checks the syntax of the next value and returns it.
func (r *Reader) Skip() Span {
	start := r.pos
	if r.pos = r.skip(start); r.fault != nil {
		return Span{}
	}
	return Span{padded: r.text[start:], size: r.pos - start}
}

// Raw reads any value into a slice of its own.
func (r *Reader) Raw() json.RawMessage {
	r.loose = false
	text := r.Skip().String()
	if r.loose {
		return appendCompact(make([]byte, 0, len(text)), text)
	}
	return json.RawMessage(text)
}

// skip returns the end of the value at i.
func (r *Reader) skip(i int) int {
	text := r.text
	switch w := word(text, i); byte(w) {
	case '"':
		if i = plainEnd(text, i+1); text[i] == '"' {
			return i + 1
		}
		i, _ = r.stringEnd(i)
		return i
	case '{', '[':
		return r.skipContainer(i)
	case 't', 'n':
		if uint32(w) == trueWord || uint32(w) == nullWord {
			return i + 4
		}
	case 'f':
		if w&(1<<40-1) == falseWord {
			return i + 5
		}
	default:
		if end := numberEnd(text, i); end > 0 {
			return end
		}
	}
	return r.unexpected(i)
}

func (r *Reader) skipContainer(i int) int {
	if r.room == 0 {
		return r.stop(TooLarge, i, tooDeep(r.limits))
	}
	if r.room--; r.room < r.floor {
		r.loose = true
	}
	text := r.text
	closer := text[i] + 2 // as '}' is to '{', so ']' is to '['
	names := nameSet{base: len(r.names)}
	if i = r.space(i + 1); text[i] != closer {
		for {
			if closer == '}' {
				name, next := r.memberName(i)
				if names.filter = r.addName(names, hashName(name), i); r.fault != nil {
					return r.pos
				}
				i = r.space(next)
			}
			if i = r.space(r.skip(i)); text[i] != ',' {
				break
			}
			i = r.space(i + 1)
		}
		if text[i] != closer {
			return r.unexpected(i)
		}
		if r.dropNames(names.base); r.fault != nil {
			return r.pos
		}
	}
	r.room++
	return i + 1
}

// space skips white space, and notes that there was some.
func (r *Reader) space(i int) int {
	if r.text[i] > ' ' {
		return i
	}
	return r.someSpace(i)
}

func (r *Reader) someSpace(i int) int {
	r.loose = true
	return skipSpace(r.text, i)
}

// memberName reads the name at i, for hashName, and returns the position after its colon.
func (r *Reader) memberName(i int) (name string, next int) {
	text := r.text
	if text[i] != '"' {
		return text[:1], r.unexpected(i)
	}
	end := plainEnd(text, i+1)
	if uint16(word(text, end)) == '"'|':'<<8 {
		return text[i+1 : end], end + 2
	}
	end, escaped := r.stringEnd(end)
	if next = r.space(end); text[next] != ':' {
		return text[:1], r.unexpected(next)
	}
	if name = text[i+1 : end-1]; escaped {
		name = r.unescape(name)
	}
	return name, next + 1
}

// seenName is the name of a member, by its place in the text.
type seenName struct {
	hash uint64
	at   int
}

// nameSet is one object's part of Reader.names.
type nameSet struct {
	base   int
	filter uint64 // one bit for each name, chosen by its hash
}

// fewNames is the most names that are compared as they come. Larger objects
// are sorted at their end, so that no choice of names makes the work quadratic.
const fewNames = 64

// addName refuses a duplicate and returns the set's new filter.
func (r *Reader) addName(set nameSet, hash uint64, at int) uint64 {
	bit := uint64(1) << (hash >> 58)
	r.names = append(r.names, seenName{hash, at})
	if set.filter&bit != 0 {
		r.compareLast(r.names[set.base:])
	}
	return set.filter | bit
}

func (r *Reader) compareLast(names []seenName) {
	if len(names) > fewNames || r.fault != nil {
		return
	}
	last := names[len(names)-1]
	for _, other := range names[:len(names)-1] {
		if other.hash == last.hash && r.compareNames(other, last) == 0 {
			r.duplicate(last.at)
			return
		}
	}
}

func (r *Reader) dropNames(base int) {
	if len(r.names)-base > fewNames {
		r.sortNames(r.names[base:])
	}
	r.names = r.names[:base]
}

func (r *Reader) sortNames(names []seenName) {
	slices.SortFunc(names, r.compareNames)
	for i := 1; i < len(names); i++ {
		if r.compareNames(names[i-1], names[i]) == 0 {
			r.duplicate(max(names[i-1].at, names[i].at))
			return
		}
	}
}

func (r *Reader) compareNames(a, b seenName) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return strings.Compare(unquote(r.text[a.at:quotedEnd(r.text, a.at)]), unquote(r.text[b.at:quotedEnd(r.text, b.at)]))
}

func (r *Reader) duplicate(at int) { r.stop(Malformed, quotedEnd(r.text, at), errDuplicate) }

// appendCompact appends well-formed JSON without its white space. The text may
// be a view of the spare capacity of dst.
func appendCompact(dst []byte, text string) []byte {
	from := 0
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '"':
			i = quotedEnd(text, i)
		case c <= ' ':
			dst = append(dst, text[from:i]...)
			i++
			from = i
		default:
			i++
		}
	}
	return append(dst, text[from:]...)
}

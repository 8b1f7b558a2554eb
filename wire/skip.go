package wire

import (
	"encoding/json"
	"slices"
)

// RawString checks the syntax of the next value and returns its text.
func (r *Reader) RawString() string { return r.copyString(r.skipped()) }

// Skip checks the syntax of the next value and moves past it.
func (r *Reader) Skip() { r.pos = r.skip(r.pos) }

func (r *Reader) skipped() string {
	start := r.pos
	if r.pos = r.skip(start); r.fault != nil {
		return ""
	}
	return r.text[start:r.pos]
}

// Raw reads any value into a slice of its own.
func (r *Reader) Raw() json.RawMessage {
	r.irregular = false
	text := r.skipped()
	raw := r.reserve(len(text))
	if r.irregular {
		raw = appendCompact(raw, text)
	} else {
		raw = append(raw, text...)
	}
	r.commit(raw)
	return slices.Clip(raw)
}

// skip returns the end of the value at i.
func (r *Reader) skip(i int) int {
	text := r.text
	switch w := word(text, i); byte(w) {
	case '"':
		if i = plainEnd(text, i+1); byteAt(text, i) == '"' {
			return i + 1
		}
		i, _ = r.stringEnd(i)
		return i
	case '{':
		return r.skipObject(i)
	case '[':
		return r.skipArray(i)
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

// descend opens a level, if the limit allows.
func (r *Reader) descend() bool {
	r.depthLeft--
	r.irregular = r.irregular || r.depthLeft < r.deepBelow
	return r.depthLeft >= 0
}

func (r *Reader) skipArray(i int) int {
	if !r.descend() {
		return r.stop(TooLarge, i, tooDeep(r.limits))
	}
	text := r.text
	if i = r.space(i + 1); byteAt(text, i) != ']' {
		for i = r.space(r.skip(i)); byteAt(text, i) == ','; {
			i = r.space(r.skip(r.space(i + 1)))
		}
		if byteAt(text, i) != ']' {
			return r.unexpected(i)
		}
	}
	r.depthLeft++
	return i + 1
}

func (r *Reader) skipObject(i int) int {
	if !r.descend() {
		return r.stop(TooLarge, i, tooDeep(r.limits))
	}
	text, names := r.text, nameSet{base: len(r.names)}
	if i = r.space(i + 1); byteAt(text, i) == '}' {
		r.depthLeft++
		return i + 1
	}
	for {
		if byteAt(text, i) != '"' {
			return r.unexpected(i)
		}
		at := i
		end, hash := scanName(text, at+1)
		if i = end + 2; !endsName(text, end) {
			var name string
			name, i = r.memberName(at)
			hash = hashOf(name)
		}
		if names.add(r, hash, at) && r.isDuplicate(names.base) {
			return r.pos
		}
		// The most common values are handled here, to save a call.
		switch c := byteAt(text, i); {
		case c == '"':
			if i = plainEnd(text, i+1); byteAt(text, i) == '"' {
				i++
			} else {
				i, _ = r.stringEnd(i)
			}
		case c-'1' < 9:
			start := i
			if i = digitRunEnd(text, i); byteAt(text, i) == '.' && isDigit(byteAt(text, i+1)) {
				i = digitRunEnd(text, i+1)
			}
			if byteAt(text, i)|0x20 == 'e' {
				i = r.skip(start)
			}
		default:
			i = r.skip(r.space(i))
		}
		if uint16(word(text, i)) == ','|'"'<<8 {
			i++
		} else if i = r.space(i); byteAt(text, i) == ',' {
			i = r.space(i + 1)
		} else {
			break
		}
	}
	if byteAt(text, i) != '}' {
		return r.unexpected(i)
	}
	if r.endNames(names.base); r.fault != nil {
		return r.pos
	}
	r.depthLeft++
	return i + 1
}

// space skips white space, and records that there was some.
func (r *Reader) space(i int) int {
	if byteAt(r.text, i) > ' ' {
		return i
	}
	return r.skipAndNoteSpace(i)
}

func (r *Reader) skipAndNoteSpace(i int) int {
	r.irregular = true
	return skipSpace(r.text, i)
}

// endsName reports whether a quote and a colon stand at i.
func endsName(text string, i int) bool { return uint16(word(text, i)) == '"'|':'<<8 }

// memberName reads the name at i and returns the position after its colon.
func (r *Reader) memberName(i int) (name string, next int) {
	text := r.text
	if text[i] != '"' {
		return text[:1], r.unexpected(i)
	}
	end, escaped := r.stringEnd(plainEnd(text, i+1))
	if next = r.space(end); text[next] != ':' {
		return text[:1], r.unexpected(next)
	}
	if name = text[i+1 : end-1]; escaped {
		name = unsafeString(appendUnescaped(make([]byte, 0, len(name)), name))
	}
	return name, next + 1
}

// appendCompact appends well-formed JSON without its white space.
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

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

// level is an array or an object that skip has entered.
type level struct {
	closer byte // the bracket that ends it, or 0 outside the value
	names  nameSet
}

// skip returns the end of the value at i. Each turn of the loop reads a member's
// name if there is one, the start of a value, and the brackets that follow.
func (r *Reader) skip(i int) int {
	var (
		text   = r.text
		depth  int
		closer byte
		names  nameSet
	)
	for {
		if closer == '}' {
			if byteAt(text, i) != '"' {
				if i = r.space(i); byteAt(text, i) != '"' {
					return r.unexpected(i)
				}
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
		}

	value:
		switch c := byteAt(text, i); {
		case c == '"':
			if i = plainEnd(text, i+1); byteAt(text, i) == '"' {
				i++
			} else {
				i, _ = r.stringEnd(i)
			}
		case c-'1' < 9:
			// Most numbers are positive and have no exponent.
			start := i
			if i = digitRunEnd(text, i); byteAt(text, i) == '.' {
				if !isDigit(byteAt(text, i+1)) {
					return r.unexpected(i)
				}
				i = digitRunEnd(text, i+1)
			}
			if byteAt(text, i)|0x20 == 'e' {
				i = r.skipNumber(start)
			}
		case c|0x20 == '{': // or '['
			if depth >= min(r.depthLeft, shallowDepth, len(r.levels)) && !r.descend(depth, i) {
				return r.pos
			}
			r.levels[depth] = level{closer, names}
			depth, closer, names = depth+1, c+'}'-'{', nameSet{base: len(r.names)}
			if i = r.space(i + 1); byteAt(text, i) != closer {
				continue
			}
		case halfWord(text, i) == trueWord || halfWord(text, i) == nullWord:
			i += len("true")
		case c == 'f' && halfWord(text, i+1) == falseWord>>8:
			i += len("false")
		case isSpace[c] && closer != 0:
			i = r.skipAndNoteSpace(i)
			goto value
		default:
			i = r.skipNumber(i)
		}

		for closer != 0 && byteAt(text, i) != ',' {
			switch c := byteAt(text, i); {
			case c == closer:
				if r.endNames(names.base); r.fault != nil {
					return r.pos
				}
				i, depth = i+1, depth-1
				closer, names = r.levels[depth].closer, r.levels[depth].names
			case isSpace[c]:
				i = r.skipAndNoteSpace(i)
			default:
				return r.unexpected(i)
			}
		}
		if closer == 0 {
			return i
		}
		i++
	}
}

func (r *Reader) skipNumber(i int) int {
	if end := numberEnd(r.text, i); end > 0 {
		return end
	}
	return r.unexpected(i)
}

// descend prepares to enter the array or object at i from the given depth, if the limit allows.
func (r *Reader) descend(depth, i int) bool {
	if depth >= r.depthLeft {
		r.stop(TooLarge, i, tooDeep(r.limits))
		return false
	}
	if depth == len(r.levels) {
		r.levels = append(r.levels, level{})
	}
	r.irregular = r.irregular || depth >= shallowDepth
	return true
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

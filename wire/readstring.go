package wire

import (
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// String reads a string.
func (r *Reader) String() string {
	text, start := r.text, r.pos+1
	if text[start-1] != '"' {
		r.Refuse()
		return ""
	}
	i := plainEnd(text, start)
	if text[i] == '"' {
		r.pos = i + 1
		return text[start:i]
	}
	end, escaped := r.stringEnd(i)
	if r.fault != nil {
		return ""
	}
	r.pos = end
	if !escaped {
		return text[start : end-1]
	}
	return r.unescape(text[start : end-1])
}

// Time reads an RFC 3339 date-time.
func (r *Reader) Time() time.Time {
	t, ok := ParseDateTime(r.String())
	r.Check(ok)
	return t
}

// stringEnd checks a string from i on and returns the position after it.
func (r *Reader) stringEnd(i int) (end int, escaped bool) {
	for text := r.text; ; i = plainEnd(text, i) {
		switch c := text[i]; {
		case c == '"':
			return i + 1, escaped
		case c >= utf8.RuneSelf:
			for ; text[i] >= utf8.RuneSelf; i += end {
				if end = runeSize(text[i:]); end == 0 {
					return r.stop(Malformed, i, errUTF8), false
				}
			}
		case c == '\\':
			char, size := escape(text[i:])
			if size == 0 && utf16.IsSurrogate(char) {
				return r.stop(Malformed, i, errSurrogate), false
			} else if size == 0 {
				return r.stop(Malformed, i, errEscape), false
			}
			i, escaped = i+size, true
		case i >= r.end:
			return r.unexpected(i), false
		default:
			return r.stop(Malformed, i, errControl), false
		}
	}
}

// unescape returns the value of well-formed string content. The memory after
// the result can be read a word at a time, like the Reader's own text.
func (r *Reader) unescape(content string) string {
	if cap(r.bytes) < len(content)+8 {
		r.bytes = make([]byte, 0, max(len(content)+8, 2048))
	}
	value := appendUnescaped(r.bytes, content)
	r.bytes = value[len(value):]
	return view(value)
}

func appendUnescaped(dst []byte, content string) []byte {
	for {
		i := strings.IndexByte(content, '\\')
		if i < 0 {
			return append(dst, content...)
		}
		char, size := escape(content[i:])
		dst = utf8.AppendRune(append(dst, content[:i]...), char)
		content = content[i+size:]
	}
}

// unquote returns the value of a well-formed JSON string.
func unquote(quoted string) string {
	content := quoted[1 : len(quoted)-1]
	if strings.IndexByte(content, '\\') < 0 {
		return content
	}
	return view(appendUnescaped(make([]byte, 0, len(content)), content))
}

// quotedEnd returns the position after the string that opens at i, checking
// nothing. That is past the end of text if the string is not closed.
func quotedEnd(text string, i int) int {
	for i++; i < len(text); i++ {
		for i+8 < len(text) && notPlain(word(text, i)) == 0 {
			i += 8
		}
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(text) + 1
}

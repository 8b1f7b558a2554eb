package wire

import (
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// String writes a string.
func (w *Writer) String(v string) {
	if !appendString(&w.buf, v) {
		w.badString()
	}
}

func (w *Writer) badString() {
	w.fail(errUTF8)
	w.buf = append(w.buf, `"",`...)
}

// stringSlack is the room that a string needs beyond its own bytes, for the
// quotes and for words that are stored whole.
const stringSlack = 16

// appendString adds s and a comma to *dst, escaping only what JSON requires. It
// adds nothing if s is not UTF-8.
func appendString(dst *[]byte, s string) bool {
	start := len(*dst)
	if cap(*dst)-start < len(s)+stringSlack {
		*dst = slices.Grow(*dst, len(s)+stringSlack)
	}
	buf, n := *dst, start+1
	putWord(buf, start, '"')
	for i := 0; ; {
		var w uint64
		if i+8 <= len(s) {
			w = word(s, i)
		} else {
			w = lastBytes(s, i)
		}
		putWord(buf, n, w)
		m := notPlain(w)
		if m == 0 {
			i, n = i+8, n+8
			continue
		}
		plain := bits.TrailingZeros64(m) >> 3
		if i, n = i+plain, n+plain; i == len(s) {
			putWord(buf, n, '"'|','<<8)
			*dst = (*dst)[:n+2]
			return true
		}
		if i, n = appendSpecial(dst, n, s, i); i == 0 {
			*dst = (*dst)[:start]
			return false
		}
		buf = *dst
	}
}

// lastBytes loads the fewer than eight bytes of s from i on, followed by zeros.
func lastBytes(s string, i int) (w uint64) {
	if len(s) >= 8 {
		return word(s, len(s)-8) >> 8 >> ((i + 7 - len(s)) * 8 & 63)
	}
	for j := len(s) - 1; j >= i; j-- {
		w = w<<8 | uint64(byteAt(s, j))
	}
	return w
}

// appendSpecial writes, at n, one escape or a run of non-ASCII characters from
// s[i:]. It returns both places after them, or 0 if they are not UTF-8.
func appendSpecial(dst *[]byte, n int, s string, i int) (int, int) {
	if c := s[i]; c < utf8.RuneSelf {
		*dst = (*dst)[:n]
		if letter := escapeLetters[c]; letter != 0 {
			*dst = append(*dst, '\\', letter)
		} else {
			*dst = append(*dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
		if room := len(s) - i + stringSlack; cap(*dst)-len(*dst) < room {
			*dst = slices.Grow(*dst, room)
		}
		return i + 1, len(*dst)
	}
	for buf := *dst; i < len(s) && s[i] >= utf8.RuneSelf; {
		size := runeSize(s[i:])
		if size == 0 {
			return 0, 0
		}
		for end := i + size; i < end; i, n = i+1, n+1 {
			putWord(buf, n, uint64(byteAt(s, i)))
		}
	}
	return i, n
}

var escapeLetters = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// Quote returns s as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func Quote(s string) string {
	var quoted []byte
	appendString(&quoted, strings.ToValidUTF8(s, "\ufffd"))
	return view(quoted[:len(quoted)-1])
}

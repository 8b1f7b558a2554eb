package wire

import (
	"encoding/json"
	"math"
	"math/bits"
	"strconv"
	"time"
	"unicode/utf8"
)

// Null writes null.
func (w *Writer) Null() { w.buf = append(w.buf, "null,"...) }

// Bool writes true or false.
func (w *Writer) Bool(v bool) {
	if v {
		w.buf = append(w.buf, "true,"...)
	} else {
		w.buf = append(w.buf, "false,"...)
	}
}

// Int writes an integer.
func (w *Writer) Int(v int64) { w.buf = append(strconv.AppendInt(w.buf, v, 10), ',') }

// Uint writes an integer.
func (w *Writer) Uint(v uint64) { w.buf = append(strconv.AppendUint(w.buf, v, 10), ',') }

// Float writes the shortest number that reads back as v.
func (w *Writer) Float(v float64) {
	if v-v != 0 {
		w.unwritable(errNotFinite)
		return
	}
	w.buf = append(appendFloat(w.buf, v), ',')
}

func appendFloat(dst []byte, v float64) []byte {
	size := math.Abs(v)
	// Most numbers have a few decimals. Digits that read back as v and are few
	// enough to be exact are the shortest.
	if scaled := int64(size*1e4 + 0.5); size < 1e11 && float64(scaled)/1e4 == size {
		if math.Signbit(v) {
			dst = append(dst, '-')
		}
		dst = strconv.AppendInt(dst, scaled/1e4, 10)
		if rest := uint32(scaled % 1e4); rest != 0 {
			for dst = append(dst, '.'); rest != 0; rest = rest % 1000 * 10 {
				dst = append(dst, byte('0'+rest/1000))
			}
		}
		return dst
	}
	if size < 1e-6 || size >= 1<<53 { // plain digits would pass for an exact integer
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, 64)
}

// Number writes a number with its own spelling.
func (w *Writer) Number(v json.Number) {
	start := len(w.buf)
	w.buf = append(append(w.buf, v...), ',')
	if numberEnd(view(w.buf), start) != len(w.buf)-1 {
		w.buf = w.buf[:start]
		w.unwritable(errNumber)
	}
}

// Within checks the number just written against the numeric keywords of a
// rule, unless the caller is sure that it passes.
func (w *Writer) Within(sure bool, rule Ref) {
	if !sure && w.fault == nil {
		w.checkNumber(&w.rules[rule])
	}
}

func (w *Writer) checkNumber(rule *Rule) {
	w.Check(rule.number(lastNumber(view(w.buf[w.base:len(w.buf)-1]))) == problem{})
}

// Time writes an RFC 3339 date-time.
func (w *Writer) Time(v time.Time) {
	buf, ok := AppendDateTime(append(w.buf, '"'), v)
	if !ok {
		w.unwritable(errYear)
		return
	}
	w.buf = append(buf, '"', ',')
}

// String writes a string.
func (w *Writer) String(v string) {
	buf, ok := appendString(w.buf, v)
	if !ok {
		w.fail(errUTF8)
		buf = append(w.buf, `""`...)
	}
	w.buf = append(buf, ',')
}

// appendString escapes only what JSON requires. It fails on invalid UTF-8.
func appendString(dst []byte, s string) (_ []byte, ok bool) {
	dst = append(dst, '"')
	from := 0
	for i := plainPrefix(s, 0); i < len(s); i = plainPrefix(s, i) {
		c := s[i]
		if c >= utf8.RuneSelf {
			size := runeSize(s[i:])
			if size == 0 {
				return dst, false
			}
			i += size
			continue
		}
		dst = append(dst, s[from:i]...)
		if letter := escapeLetters[c]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
		i++
		from = i
	}
	return append(append(dst, s[from:]...), '"'), true
}

var escapeLetters = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// plainPrefix is plainEnd for a string that has no padding.
func plainPrefix(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		if m := notPlain(word(s, i)); m != 0 {
			return i + bits.TrailingZeros64(m)>>3
		}
	}
	for i < len(s) && notPlain(uint64(s[i]))&0x80 == 0 {
		i++
	}
	return i
}

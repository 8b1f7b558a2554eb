package wire

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// padding is the number of zero bytes after a Reader's text. No token may hold
// a zero byte, so every scan stops at the first, and a few words can be loaded
// from any position up to there with no bounds check.
const padding = 32

const (
	eachByte = 0x0101010101010101
	highBits = 0x8080808080808080
)

// word loads s[i:i+8]. The caller makes sure that those bytes exist.
func word(s string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
}

// halfWord loads s[i:i+4]. The caller makes sure that those bytes exist.
func halfWord(s string, i int) uint32 {
	return binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
}

// byteAt loads s[i]. The caller makes sure that it exists.
func byteAt(s string, i int) byte {
	return *(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))
}

// between returns s[i:j]. The caller makes sure that s has more than j bytes.
func between(s string, i, j int) string {
	return stringAt(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i), j-i)
}

// stringAt is [unsafe.String] without its checks.
func stringAt(data unsafe.Pointer, size int) string {
	return *(*string)(unsafe.Pointer(&struct {
		data unsafe.Pointer
		size int
	}{data, size}))
}

// putWord stores b[i:i+8]. The caller makes sure that b has the capacity.
func putWord(b []byte, i int, w uint64) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), i))[:], w)
}

// unsafeString returns b as a string. The bytes must not change while it is in use.
func unsafeString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// notPlain is non-zero if w holds a quote, a backslash, a control character or
// a byte outside ASCII. Its lowest set bit is in the first of them.
func notPlain(w uint64) uint64 {
	return ((w ^ wide.x02 - wide.x21) | (w ^ wide.backslash - wide.x01)) & wide.x80
}

// wide holds bytes that are repeated to fill a word. As constants, each would
// take an instruction of its own at every use.
var wide = struct{ x01, x02, x21, x76, x80, backslash, zero uint64 }{
	eachByte, 0x02 * eachByte, 0x21 * eachByte, 0x76 * eachByte, highBits, '\\' * eachByte, '0' * eachByte,
}

// plainEnd returns the first position from i on where padded text is not plain.
func plainEnd(text string, i int) int {
	for {
		if m := notPlain(word(text, i)); m != 0 {
			return i + bits.TrailingZeros64(m)>>3
		}
		i += 8
	}
}

// skipSpace returns the first position from i on where padded text is not white space.
func skipSpace(text string, i int) int {
	// Indentation is regular, so branches on it are predicted well and cost less than counting would.
	for isSpace[byteAt(text, i)] {
		for i++; uint32(word(text, i)) == ' '*0x01010101; {
			i += 4
		}
	}
	return i
}

var isSpace = [256]bool{' ': true, '\n': true, '\r': true, '\t': true}

func isDigit(c byte) bool { return c-'0' < 10 }

// numberEnd returns the end of the number at i in padded text, or -1.
func numberEnd(text string, i int) int {
	if byteAt(text, i) == '-' {
		i++
	}
	if byteAt(text, i) == '0' {
		i++
	} else if i = digitsEnd(text, i); i < 0 {
		return -1
	}
	if byteAt(text, i) == '.' {
		if i = digitsEnd(text, i+1); i < 0 {
			return -1
		}
	}
	if byteAt(text, i)|0x20 != 'e' {
		return i
	}
	if i++; byteAt(text, i) == '+' || byteAt(text, i) == '-' {
		i++
	}
	return digitsEnd(text, i)
}

func digitsEnd(text string, i int) int {
	if !isDigit(byteAt(text, i)) {
		return -1
	}
	return digitRunEnd(text, i)
}

// notDigit is non-zero if a byte of w is over 9. Its lowest set bit is in the first of them.
func notDigit(w uint64) uint64 { return (w + wide.x76 | w) & wide.x80 }

// digitRunEnd returns the first position from i on where padded text is not a digit.
func digitRunEnd(text string, i int) int {
	for ; ; i += 8 {
		if m := notDigit(word(text, i) ^ wide.zero); m != 0 {
			return i + bits.TrailingZeros64(m)>>3
		}
	}
}

// isTwoByteRune reports whether s[i:i+2], which must exist, is one character.
func isTwoByteRune(s string, i int) bool {
	return byteAt(s, i)-0xC2 < 0xE0-0xC2 && byteAt(s, i+1)&0xC0 == 0x80
}

// runeSize returns the length of the non-ASCII character that starts s, or 0
// if that is not UTF-8.
func runeSize(s string) int {
	if len(s) > 1 && isTwoByteRune(s, 0) {
		return 2
	}
	if _, size := utf8.DecodeRuneInString(s); size > 1 {
		return size
	}
	return 0
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escape reads the escape that starts s. The size is 0 if it is malformed; the
// character is then a surrogate if a lone one is the cause.
func escape(s string) (char rune, size int) {
	if c := shortEscapes[s[1]]; c != 0 {
		return rune(c), 2
	}
	char = unicodeEscape(s)
	switch {
	case char < 0:
		return 0, 0
	case !utf16.IsSurrogate(char):
		return char, 6
	}
	if pair := utf16.DecodeRune(char, unicodeEscape(s[6:])); pair != utf8.RuneError {
		return pair, 12
	}
	return char, 0
}

func unicodeEscape(s string) (char rune) {
	if len(s) < 6 || s[:2] != `\u` {
		return -1
	}
	for _, c := range []byte(s[2:6]) {
		switch {
		case isDigit(c):
			char = char<<4 | rune(c-'0')
		case c|0x20-'a' < 6:
			char = char<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return char
}

package wire

import (
	"encoding/json"
	"hash/maphash"
	"math"
	"reflect"
	"strings"
	"unsafe"
)

// ReadText reads a string into the Go type of a codec. The type sees the text
// only if valid, which may be nil, accepts it. If [WriteText] would spell the
// value differently, the text is kept for [KeepExact].
func ReadText[T any](r *Reader, codec TextCodec[T], valid func(string) bool) (v T) {
	start := r.pos
	text := r.borrowString()
	if r.Check(valid == nil || valid(text)); r.fault != nil {
		return v
	}
	return parseText(r, start, codec, text, valid)
}

// ReadNumberText is [ReadText] for a number. The rule has its numeric keywords.
func ReadNumberText[T any](r *Reader, codec TextCodec[T], rule *Rule) (v T) {
	start := r.pos
	text := r.number()
	if r.checkNumber(rule); r.fault != nil {
		return v
	}
	return parseText(r, start, numberText[T]{codec}, text, nil)
}

// unformattedKey stands in an exactTable for a value whose text was not computed. No float64 that is read has these bits.
const unformattedKey = math.MaxUint64

// textKey identifies a value in an exactTable by the text that its type gives it.
func textKey(formatted string) uint64 { return maphash.String(hashSeed, formatted) >> 1 }

func parseText[T any](r *Reader, start int, codec TextCodec[T], text string, valid func(string) bool) T {
	v, ok := codec.parse(text)
	if !ok {
		r.stop(Invalid, start, codec.problem())
		return v
	}
	r.charge(len(text) + int(unsafe.Sizeof(roundedNumber{})))
	key, original := uint64(unformattedKey), text
	if !hasLargeExponent(text) {
		if formatted, ok := codec.format(v); ok {
			// A value that needs no original is noted too, because another of its member may have the same key.
			if key = textKey(formatted); formatted == text || preferredText(codec, v, formatted, valid) == text {
				original = ""
			}
		}
	}
	if original != "" {
		r.charge(roundedNumberSize + len(original))
	}
	r.rounded, r.roundedEnd = append(r.rounded, roundedNumber{key, cloneApart(original), r.pos}), r.pos
	return v
}

// hasLargeExponent reports whether text ends like 1e999999999. A decimal type
// may parse that at once, and then take gigabytes to format it.
func hasLargeExponent(text string) bool {
	rest := strings.TrimRight(text, "0123456789")
	if len(strings.TrimLeft(text[len(rest):], "0")) < 3 {
		return false
	}
	rest = strings.TrimRight(rest, "+-")
	return len(rest) > 1 && rest[len(rest)-1]|0x20 == 'e' && strings.Trim(rest[:len(rest)-1], "+-.0123456789") == ""
}

// preferredText returns the first spelling of v that is valid, or else the type's own.
func preferredText[T any](codec TextCodec[T], v T, formatted string, valid func(string) bool) string {
	if valid == nil || valid(formatted) {
		return formatted
	}
	for _, text := range codec.respell(v, formatted) {
		if valid(text) && codec.means(text, formatted) {
			return text
		}
	}
	return formatted
}

// WriteText writes a value as a string, which valid must accept unless it is
// nil. A value that has not changed since [ReadText] gets its original text.
func WriteText[T any](w *Writer, codec TextCodec[T], v T, valid func(string) bool) {
	if text, ok := textToWrite(w, codec, v, valid); ok {
		w.String(text)
		w.Check(valid == nil || valid(text))
	}
}

// WriteNumberText is [WriteText] for a number. The rule has its numeric keywords.
func WriteNumberText[T any](w *Writer, codec TextCodec[T], v T, rule *Rule) {
	if text, ok := textToWrite(w, numberText[T]{codec}, v, nil); ok {
		w.Number(json.Number(text))
		w.checkNumber(rule)
	}
}

func textToWrite[T any](w *Writer, codec TextCodec[T], v T, valid func(string) bool) (text string, ok bool) {
	if original := w.original(unformattedKey); original != "" {
		if was, ok := codec.parse(original); ok && reflect.DeepEqual(was, v) {
			return original, true
		}
	}
	formatted, ok := codec.format(v)
	if !ok {
		w.unwritable(errNoText)
		return "", false
	}
	if w.exact.table != nil {
		if original := w.original(textKey(formatted)); original != "" && (valid == nil || valid(original)) {
			return original, true
		}
	}
	return preferredText(codec, v, formatted, valid), true
}

// TextOf returns the text that a codec gives a value, or "" if it has none.
func TextOf[T any](codec TextCodec[T], v T) string {
	text, _ := codec.format(v)
	return text
}

func parseProblem[T any](codec TextCodec[T], text string) problem {
	if _, ok := codec.parse(text); !ok {
		return codec.problem()
	}
	return problem{}
}

package wire

import (
	"encoding/json"
	"math"
	"strconv"
)

// Int reads an integer, however it is spelled.
func (r *Reader) Int() int64 {
	text, i := r.text, r.pos
	negative := byteAt(text, i) == '-'
	if negative {
		i++
	}
	start := i
	var n int64
	c := byteAt(text, i)
	for ; isDigit(c); c = byteAt(text, i) {
		n = n*10 + int64(c-'0')
		i++
	}
	if digits := i - start; c == '.' || c|0x20 == 'e' || uint(digits-1) >= 18 || digits > 1 && byteAt(text, start) == '0' {
		return readInteger(r, decimal.int64, errInt64)
	}
	r.pos = i
	if negative {
		return -n
	}
	return n
}

// Uint reads an integer that is not negative, however it is spelled.
func (r *Reader) Uint() uint64 { return readInteger(r, decimal.uint64, errUint64) }

func readInteger[T int64 | uint64](r *Reader, convert func(decimal) (T, bool), misfit problem) T {
	start := r.pos
	n, ok := convert(parseDecimal(r.number()))
	if !ok {
		r.stop(Invalid, start, misfit)
	}
	return n
}

// Number reads a number and keeps its text.
func (r *Reader) Number() json.Number { return json.Number(r.own(r.number())) }

func (r *Reader) number() string {
	start := r.pos
	end := numberEnd(r.text, start)
	if end < 0 {
		r.Refuse()
		return "0"
	}
	r.pos = end
	return r.text[start:end]
}

// exactDigits is how many decimal digits always survive a trip through float64.
const exactDigits = 15

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// Float reads a number as the nearest float64.
func (r *Reader) Float() float64 {
	text, i := r.text, r.pos
	negative := byteAt(text, i) == '-'
	if negative {
		i++
	}
	start := i
	var n int64
	for ; isDigit(byteAt(text, i)); i++ {
		n = n*10 + int64(byteAt(text, i)-'0')
	}
	whole, places := i-start, 0
	if byteAt(text, i) == '.' && isDigit(byteAt(text, i+1)) {
		for i++; isDigit(byteAt(text, i)); i++ {
			n = n*10 + int64(byteAt(text, i)-'0')
			places++
		}
	}
	if whole == 0 || whole+places > exactDigits || byteAt(text, i)|0x20 == 'e' || whole > 1 && byteAt(text, start) == '0' {
		return r.longFloat()
	}
	r.pos = i
	f := float64(n) / powersOfTen[places&exactDigits] // both are exact, so the quotient is correctly rounded
	if negative {
		return -f
	}
	return f
}

func (r *Reader) longFloat() float64 {
	start := r.pos
	f := parseFloat(r.number())
	if math.IsInf(f, 0) {
		r.stop(Invalid, start, errFloat64)
	}
	r.rounded = r.pos
	return f
}

// parseFloat returns the float64 nearest to a well-formed number, or an infinity.
func parseFloat(text string) float64 {
	// strconv clamps exponents, which is wrong when thousands of digits make up for one.
	if len(text) > 500 {
		d := parseDecimal(text)
		text = text[:max(0, -d.sign())] + "0." + d.head + d.tail + "0e" + strconv.FormatInt(d.exp+int64(d.len()), 10)
	}
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

// CheckNumber checks the number just read against the numeric keywords of a rule.
// The caller passes sure if its own comparison of the Go value passed; the
// exact text is then looked at only if that value may have been rounded.
func (r *Reader) CheckNumber(sure bool, rule Ref) {
	if !sure || r.rounded == r.pos {
		r.checkNumber(&r.rules[rule])
	}
}

func (r *Reader) checkNumber(rule *Rule) {
	if r.fault != nil {
		return
	}
	text := lastNumber(r.text[:r.pos])
	if p := rule.number(text); p != (problem{}) {
		r.stop(Invalid, r.pos-len(text), p)
	} else if r.rounded == r.pos && !rule.survivesFloat(text) {
		r.stop(Invalid, r.pos-len(text), errFloat64)
	}
}

// lastNumber returns the number that text ends with.
func lastNumber(text string) string {
	i := len(text)
	for i > 0 && (isDigit(text[i-1]) || text[i-1] == '.' || text[i-1] == '-' || text[i-1] == '+' || text[i-1]|0x20 == 'e') {
		i--
	}
	return text[i:]
}

// Package batch splits a JSON array of events into its items.
//
// It follows only strings and brackets and validates no item, so that one bad
// event does not cost its neighbours. The caller parses each item.
package batch

import (
	"bytes"
	"errors"
	"io"
	"iter"
)

// The ways in which the array around the items can be wrong.
var (
	ErrNotArray     = errors.New("the batch is not a JSON array")
	ErrIncomplete   = errors.New("the batch is not closed")
	ErrMissingItem  = errors.New("the batch has a comma too many")
	ErrMissingComma = errors.New("the batch needs a comma or a closing bracket here")
	ErrTrailingText = errors.New("text follows the batch")
)

// Split yields each item of a batch as a subslice of text, and then an error if
// text is not one whole array. A byte order mark is ignored.
func Split(text []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var s Splitter
		for rest := bytes.TrimPrefix(text, []byte("\ufeff")); ; {
			start, end, err := s.Next(rest)
			if errors.Is(err, io.EOF) {
				if skipSpace(rest, end) == len(rest) {
					return
				}
				err = ErrTrailingText
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(rest[start:end:end], nil) {
				return
			}
			rest = rest[end:]
		}
	}
}

// Splitter splits a batch that arrives in pieces. The zero value is ready.
type Splitter struct{ opened bool }

// Next finds the next item, text[start:end]. The first call takes the text from
// the start of the batch, and each later one the text after the last item.
//
// At the end of the batch the error is [io.EOF], and end is the offset after
// the closing bracket. With any other error, start is where the problem is.
// After [ErrIncomplete], the call may be repeated with a longer text.
func (s *Splitter) Next(text []byte) (start, end int, err error) {
	start = skipSpace(text, 0)
	switch {
	case start == len(text):
		return start, start, ErrIncomplete
	case !s.opened && text[start] != '[':
		return start, start, ErrNotArray
	case s.opened && text[start] == ']':
		return start, start + 1, io.EOF
	case s.opened && text[start] != ',':
		return start, start, ErrMissingComma
	}
	start = skipSpace(text, start+1)
	switch end = valueEnd(text, start); {
	case end < 0:
		return start, start, ErrIncomplete
	case end == start && !s.opened && text[start] == ']':
		return start, start + 1, io.EOF
	case end == start:
		return start, start, ErrMissingItem
	}
	s.opened = true
	return start, end, nil
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func skipSpace(text []byte, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

// valueEnd returns the end of the value that starts at i, or -1 if the text ends first.
func valueEnd(text []byte, i int) int {
	for depth := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == ']' || isSpace(c)):
			return i
		case depth > 0 && (c == '}' || c == ']'):
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

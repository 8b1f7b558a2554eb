package traffic

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"

	"github.com/eventcontract/eventcontract/internal/batch"
)

// record is the text of one message, or else an error in the text around the messages.
type record struct {
	position
	text []byte
	err  error
}

var errRecordSize = errors.New("the message is over 32 MiB, and is skipped up to the next line that starts one")

// splitter cuts a stream of JSON values into records. It leaves the diagnosis
// of a malformed value to the runtime, and resumes at the next value.
type splitter struct {
	input
	emit func(record)

	brokenBatch bool // the rest of a malformed batch is being read, value by value

	// How far the latest malformed value and the latest unclosed batch were scanned.
	// Scanning that far again for each later line would take quadratic time.
	errorOffset, unclosedOffset int64
}

// split reads r to its end. If batches is true, each item of an outermost array
// is a record. It calls beforeRead before each read, and stops if that fails.
func split(r io.Reader, batches bool, emit func(record), beforeRead func() error) error {
	s := splitter{input: input{source: r, beforeRead: beforeRead, at: position{1, 1}}, emit: emit}
	if !s.skipSpace() && errors.Is(s.err, io.EOF) {
		emit(record{position: position{1, 1}}) // the runtime refuses it as empty
	}
	for s.skipSpace() {
		switch first := s.text[0]; {
		case s.brokenBatch && (first == ',' || first == ']'):
			s.consume(1)
			s.brokenBatch = first == ','
		case first == '[' && batches && (!s.brokenBatch || s.at.column == 1):
			s.readBatch()
		case first == '[' || first == '{':
			s.readValue()
		default:
			s.readUntil(func(text []byte) int { return bytes.IndexAny(text, "\r\n") })
		}
	}
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// emitNext consumes n bytes as one record.
func (s *splitter) emitNext(n int) {
	at := s.at
	s.emit(record{position: at, text: bytes.TrimRight(s.consume(n), whiteSpace)})
}

func (s *splitter) readBatch() {
	opening, limit := s.at, int64(math.MaxInt64)
	if s.offset < s.unclosedOffset {
		if n := nextValue(s.text, opening.column); n > 0 {
			limit = s.offset + int64(n)
		}
	}
	var items batch.Splitter
	for {
		start, end, err := items.Next(s.text[:min(int64(len(s.text)), limit-s.offset)])
		at := opening
		switch {
		case err == nil:
			s.consume(start)
			s.emitNext(end - start)
			continue
		case errors.Is(err, io.EOF):
			s.consume(end)
			s.brokenBatch = false
			return
		case !errors.Is(err, batch.ErrIncomplete):
			s.consume(start)
			at = s.at
		case limit == math.MaxInt64 && s.fill():
			continue
		default:
			s.unclosedOffset = s.offset + int64(len(s.text))
			s.consume(start)
		}
		s.emit(record{position: at, err: err})
		s.brokenBatch = true
		return
	}
}

// readValue reads an object or an array.
func (s *splitter) readValue() {
	if n := s.jsonLine(); n > 0 {
		s.emitNext(n)
		return
	}
	column := s.at.column
	findNext := func(text []byte) int { return nextValue(text, column) }
	// Text that the decoder has already passed on its way to an error is not decoded again.
	if passed := s.errorOffset - s.offset; passed > 0 {
		if n := findNext(s.text[:min(int(passed), len(s.text))]); n > 0 {
			s.emitNext(n)
			return
		}
	}
	reader := &lookahead{in: &s.input}
	decoder := json.NewDecoder(reader)
	err := decoder.Decode(new(json.RawMessage))
	if err == nil {
		s.emitNext(int(decoder.InputOffset()))
		return
	}
	s.errorOffset = s.offset + int64(reader.read)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		s.errorOffset = s.offset + syntax.Offset
	}
	s.readUntil(findNext)
}

// jsonLine is the fast path for JSON Lines. It returns the length of the current
// line if that holds one object and the next line starts another, or else 0.
func (s *splitter) jsonLine() int {
	if s.at.column > 1 || s.text[0] != '{' {
		return 0
	}
	line, rest, _ := bytes.Cut(s.text, []byte("\n"))
	line = bytes.TrimSuffix(line, []byte("\r"))
	if !bytes.HasPrefix(rest, []byte("{")) || line[len(line)-1] != '}' {
		return 0
	}
	// Within one value, a closing brace is followed by punctuation, unless it is in a string.
	for rest := line[:len(line)-1]; ; {
		_, after, found := bytes.Cut(rest, []byte("}"))
		if rest = after; !found {
			return len(line)
		} else if len(rest) > 0 && rest[0] != ',' && rest[0] != '}' && rest[0] != ']' {
			return 0
		}
	}
}

// nextValue returns where the value after a malformed one probably starts, or -1.
// That is a bracket that starts a line at or before the given column, or the
// second brace of "}{".
func nextValue(text []byte, column int) int {
	for i := 1; i < len(text); i++ {
		if text[i] != '{' && text[i] != '[' {
			continue
		}
		before := bytes.TrimRight(text[:i], " \t")
		switch previous := text[max(len(before)-1, 0)]; {
		case (previous == '\n' || previous == '\r') && i-len(before) < column, previous == '}' && text[i] == '{':
			return i
		}
	}
	return -1
}

// readUntil emits the text up to the offset that find returns, reading on while that is negative.
func (s *splitter) readUntil(find func(text []byte) int) {
	for {
		if n := find(s.text); n >= 0 {
			s.emitNext(n)
			return
		}
		if !s.fill() {
			break
		}
	}
	if !s.full() {
		s.emitNext(len(s.text))
		return
	}
	s.emit(record{position: s.at, err: errRecordSize})
	for find(s.text) < 0 {
		// The last byte that is not a space stays, since the next value may start right after it.
		s.consume(max(len(bytes.TrimRight(s.text, " \t"))-1, len(s.text)-readSize, 0))
		if !s.fill() {
			s.consume(len(s.text))
			return
		}
	}
	s.consume(find(s.text))
}

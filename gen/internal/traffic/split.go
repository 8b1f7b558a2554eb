package traffic

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/eventcontract/eventcontract/wire"
)

// place is a line and a byte column, both from 1.
type place struct{ line, column int }

// record is the text of one message, or else a fault in the batch around the messages.
type record struct {
	place
	text  []byte
	fault string
}

// splitter cuts a stream into messages. It follows only strings and brackets,
// and leaves every verdict on a message to the runtime.
//
// A message ends with the line on which its brackets balance, or at the comma
// after it in a batch. One that is cut short ends before a line that opens a
// bracket where JSON allows none and that is indented no deeper than its own
// first line. Well-formed text is therefore never cut, whatever its layout.
type splitter struct {
	emit    func(record)
	batches bool // whether an outermost array is a batch

	at     place // of the next byte
	indent int   // the column of the line's first token; 0 before that

	batch       place // the bracket of the open batch, if any
	batchIndent int
	afterComma  bool

	started bool // whether there has been a token
	message *message
}

// message is one that is being read.
type message struct {
	record
	indent            int
	open              []byte // the brackets that are not closed
	last              byte   // the last byte outside strings that is not white space
	inString, escaped bool
	tooLong           bool // even without the white space at its end
	seams             []seam
}

// seam is a line of a message that would be the next one if the message proves to be cut short.
type seam struct {
	place
	offset int
}

const (
	maxSeams = 16
	maxOpen  = 1 << 20 // far deeper than any message that passes
)

// keep is enough of a message for the runtime to see that it is too long.
var keep = wire.Limits{}.Bytes() + 1

// split reads r to its end. It calls idle whenever it may have to wait for
// more, and stops if that returns an error.
func split(r io.Reader, batches bool, emit func(record), idle func() error) error {
	s := splitter{emit: emit, batches: batches, at: place{1, 1}}
	lines := bufio.NewReaderSize(r, 64<<10)
	for {
		text, err := lines.ReadSlice('\n')
		// Peeking at what is buffered leaves text in place.
		if next, _ := lines.Peek(min(lines.Buffered(), 1)); !s.wholeLine(text, next) {
			s.scan(text)
		}
		if errors.Is(err, io.EOF) {
			s.finish()
			return nil
		}
		if err == nil || errors.Is(err, bufio.ErrBufferFull) {
			if err = nil; lines.Buffered() == 0 {
				err = idle()
			}
		}
		if err != nil {
			return err
		}
	}
}

// wholeLine is the quick way through JSON Lines: between "}" and "{" a message
// ends whether its brackets balance or not.
func (s *splitter) wholeLine(line, next []byte) bool {
	text := bytes.TrimRight(line, "\r\n")
	if s.message != nil || s.inBatch() || s.at.column > 1 || string(next) != "{" ||
		len(text) == 0 || text[0] != '{' || text[len(text)-1] != '}' || bytes.IndexByte(text, '\r') >= 0 {
		return false
	}
	s.emit(record{place: s.at, text: bytes.Clone(text)})
	s.at.line++
	return true
}

func (s *splitter) inBatch() bool { return s.batch.line > 0 }

func (s *splitter) scan(text []byte) {
	for _, c := range text {
		switch m := s.message; {
		case c == '\n':
			s.endLine()
			continue
		case m != nil && m.inString:
			m.inString, m.escaped = c != '"' || m.escaped, c == '\\' && !m.escaped
			m.add(c)
		case c != ' ' && c != '\t' && c != '\r':
			s.token(c)
		case c == '\r' && !s.inBatch() && (m == nil || len(m.open) == 0): // some files end their lines with this alone
			if s.indent = 0; m != nil {
				s.endMessage()
			}
		case m != nil:
			m.add(c)
		}
		s.at.column++
	}
}

func (s *splitter) endLine() {
	if m := s.message; m != nil {
		if !s.inBatch() && (len(m.open) == 0 || !opens(m.text[0])) {
			s.endMessage()
		} else {
			m.inString, m.escaped = false, false
			m.add('\n')
		}
	}
	s.at, s.indent = place{s.at.line + 1, 1}, 0
}

func opens(c byte) bool { return c == '{' || c == '[' }

// token takes a byte outside strings that is not white space.
func (s *splitter) token(c byte) {
	if s.indent == 0 {
		s.started = true
		if s.indent = s.at.column; s.message != nil && opens(c) && s.indent <= s.message.indent {
			s.outdented()
		}
	}
	m := s.message
	switch {
	case m == nil && !s.inBatch() && c == '[' && s.batches && s.at.column == s.indent:
		s.batch, s.batchIndent, s.afterComma = s.at, s.indent, false
	case s.inBatch() && (c == ',' || c == ']') && (m == nil || len(m.open) == 0):
		if m != nil {
			s.endMessage()
		} else if c == ',' || s.afterComma {
			s.emit(record{place: s.at, fault: "the batch has a comma too many"})
		}
		if s.afterComma = c == ','; c == ']' {
			s.batch = place{}
		}
	default:
		if m == nil {
			m = &message{record: record{place: s.at}, indent: s.indent}
			if !s.inBatch() && s.at.column > s.indent {
				m.fault = "text follows the batch"
			}
			s.message = m
		}
		m.token(c)
	}
}

// outdented handles a line that looks like the start of the next message.
func (s *splitter) outdented() {
	m := s.message
	if depth := len(m.open); depth > 0 && (m.last == ':' || m.last == '[' || m.last == ',' && m.open[depth-1] == '[') {
		if len(m.seams) < maxSeams && len(m.text) < keep {
			m.seams = append(m.seams, seam{s.at, len(m.text)})
		}
		return
	}
	whole := len(m.open) == 0
	s.endMessage()
	switch {
	case !s.inBatch():
	case s.indent <= s.batchIndent && (whole || m.line == s.batch.line):
		s.abandonBatch()
	case whole:
		s.emit(record{place: s.at, fault: "the batch has no comma before this event"})
	}
}

func (s *splitter) abandonBatch() {
	s.emit(record{place: s.batch, fault: "the batch that starts here is not closed"})
	s.batch = place{}
}

func (s *splitter) finish() {
	if !s.started {
		s.emit(record{place: place{1, 1}}) // for the runtime to refuse as empty
	}
	if s.message != nil {
		s.endMessage()
	}
	if s.inBatch() {
		s.abandonBatch()
	}
}

func (s *splitter) endMessage() {
	m := s.message
	s.message = nil
	if len(m.open) == 0 || m.tooLong {
		m.seams = nil
	}
	from := seam{m.place, 0}
	for _, to := range append(m.seams, seam{offset: len(m.text)}) {
		text := m.text[from.offset:to.offset]
		if !m.tooLong {
			text = bytes.TrimRight(text, " \t\r\n")
		}
		s.emit(record{from.place, text, m.fault})
		from = to
	}
}

func (m *message) token(c byte) {
	switch {
	case c == '"':
		m.inString = true
	case opens(c) && len(m.open) < maxOpen:
		m.open = append(m.open, c)
	case (c == '}' || c == ']') && len(m.open) > 0:
		m.open = m.open[:len(m.open)-1]
	}
	m.last = c
	m.add(c)
}

func (m *message) add(c byte) {
	if n := len(m.text); n < keep {
		if n == cap(m.text) {
			m.text = slices.Grow(m.text, min(max(n, 512), keep-n))
		}
		m.text = append(m.text, c)
	} else if c > ' ' {
		m.tooLong = true
	}
}

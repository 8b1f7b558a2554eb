package traffic

import (
	"bytes"
	"io"
)

// position is a line and a byte column, both counted from 1.
type position struct{ line, column int }

const (
	readSize = 256 << 10

	// maxRecordSize is twice the runtime's default limit on a message, which
	// leaves room for a wrapper and its escapes.
	maxRecordSize = 32 << 20
)

// input is the part of a stream that has been read but not yet consumed.
type input struct {
	source     io.Reader
	beforeRead func() error // called before each read, which may block

	text   []byte   // never overwritten, so records can refer to it
	at     position // of text[0]
	offset int64    // of text[0]
	err    error    // why there is no more to read
}

// fill reads more text and reports whether there was any. It reads nothing
// while the text is longer than maxRecordSize.
func (in *input) fill() bool {
	if in.err != nil || in.full() {
		return false
	}
	if in.err = in.beforeRead(); in.err != nil {
		return false
	}
	// Callers scan the text again after each fill. A long text therefore
	// doubles, which keeps the total work linear.
	size, want := len(in.text), 1
	if size >= readSize {
		want = min(size, maxRecordSize+1-size)
	}
	if cap(in.text)-size < want {
		in.text = append(make([]byte, 0, size+max(want, readSize)), in.text...)
	}
	for len(in.text) < size+want && in.err == nil {
		var n int
		n, in.err = in.source.Read(in.text[len(in.text):cap(in.text)])
		in.text = in.text[:len(in.text)+n]
	}
	return len(in.text) > size
}

func (in *input) full() bool { return len(in.text) > maxRecordSize }

// consume removes the first n bytes and returns them.
func (in *input) consume(n int) []byte {
	consumed := in.text[:n:n]
	in.text, in.offset = in.text[n:], in.offset+int64(n)
	if lines := bytes.Count(consumed, []byte("\n")); lines > 0 {
		in.at = position{in.at.line + lines, n - bytes.LastIndexByte(consumed, '\n')}
	} else {
		in.at.column += n
	}
	return consumed
}

const whiteSpace = " \t\r\n"

// skipSpace consumes white space and reports whether anything follows it.
func (in *input) skipSpace() bool {
	for {
		in.consume(len(in.text) - len(bytes.TrimLeft(in.text, whiteSpace)))
		if len(in.text) > 0 || !in.fill() {
			return len(in.text) > 0
		}
	}
}

// lookahead reads an input without consuming it.
type lookahead struct {
	in   *input
	read int
}

func (l *lookahead) Read(p []byte) (int, error) {
	if l.read == len(l.in.text) && !l.in.fill() {
		return 0, io.EOF
	}
	n := copy(p, l.in.text[l.read:])
	l.read += n
	return n, nil
}

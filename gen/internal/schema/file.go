package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize = 32 << 20
	maxDepth    = 512 // levels of JSON, so about half as many of schemas
)

// Error is a fault at a place in a file.
type Error struct {
	Pos     Pos
	Message string
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Message }

// Errorf returns an *Error.
func Errorf(pos Pos, format string, args ...any) error {
	return &Error{pos, fmt.Sprintf(format, args...)}
}

// File is a JSON file that remembers where each value stands.
type File struct {
	Path string // as the user would type it, with forward slashes
	Text []byte // UTF-8 with no byte order mark and no CRLF, however it was saved
	Root *Value
}

// ReadText reads a file as UTF-8 with no byte order mark and no CRLF.
func ReadText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer f.Close()
	saved, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err == nil && len(saved) > maxFileSize {
		err = fmt.Errorf("larger than the limit of %d MiB", maxFileSize>>20)
	}
	if err != nil {
		return nil, unreadable(path, err)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), nil
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", filepath.ToSlash(path), err)
}

// ReadFile reads and parses a JSON file.
func ReadFile(path string) (*File, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return ParseFile(filepath.ToSlash(path), text)
}

// ParseFile parses JSON text, and refuses duplicate member names.
func ParseFile(path string, text []byte) (*File, error) {
	p := parser{text: string(text), pos: Pos{path, 1, 1}}
	if err := p.checkSyntax(text); err != nil {
		return nil, err
	}
	root, err := p.value(0)
	if err != nil {
		return nil, err
	}
	return &File{Path: path, Text: text, Root: root}, nil
}

// parser builds Values from text that encoding/json has found well formed.
type parser struct {
	text   string
	offset int
	pos    Pos // of offset
}

func (p *parser) checkSyntax(text []byte) error {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		for i, r := range p.text {
			if r == 0 || r == utf8.RuneError && !strings.HasPrefix(p.text[i:], string(r)) {
				p.advance(i)
				return Errorf(p.pos, "the text is not UTF-8; save the file as UTF-8")
			}
		}
	}
	if json.Valid(text) {
		return nil
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return Errorf(p.pos, "the file is empty; it must hold JSON")
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	p.advance(int(syntax.Offset) - 1)
	cause, rest := syntax.Error(), p.text[p.offset:]
	switch r, _ := utf8.DecodeRuneInString(rest); {
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"):
		cause = "JSON has no comments"
	case (r == '}' || r == ']') && strings.HasSuffix(strings.TrimSpace(p.text[:p.offset]), ","):
		cause = fmt.Sprintf("remove the comma before %q", r)
	case r >= utf8.RuneSelf && r != utf8.RuneError:
		cause = fmt.Sprintf("unexpected character %q (%U)", r, r) // encoding/json would name its first byte
	}
	return Errorf(p.pos, "not JSON: %s", cause)
}

// advance moves on to offset end. Columns count characters.
func (p *parser) advance(end int) {
	for ; p.offset < end; p.offset++ {
		switch c := p.text[p.offset]; {
		case c == '\n':
			p.pos.Line, p.pos.Col = p.pos.Line+1, 1
		case utf8.RuneStart(c):
			p.pos.Col++
		}
	}
}

// next moves to the next value or closing bracket, and returns its first byte.
func (p *parser) next() byte {
	p.advance(len(p.text) - len(strings.TrimLeft(p.text[p.offset:], " \t\r\n,:")))
	return p.text[p.offset]
}

func (p *parser) value(depth int) (*Value, error) {
	first := p.next()
	v := &Value{Pos: p.pos, Offset: p.offset}
	end := p.offset + 1
	switch first {
	case '{', '[':
		if depth == maxDepth {
			return nil, Errorf(p.pos, "nested deeper than the limit of %d levels", maxDepth)
		}
		p.advance(end)
		for c := p.next(); c != '}' && c != ']'; c = p.next() {
			if err := p.element(v, first == '{', depth+1); err != nil {
				return nil, err
			}
		}
		end = p.offset + 1
	case '"':
		for ; p.text[end] != '"'; end++ {
			if p.text[end] == '\\' {
				end++
			}
		}
		end++
	default:
		for end < len(p.text) && !strings.ContainsRune(" \t\r\n,]}", rune(p.text[end])) {
			end++
		}
	}
	p.advance(end)
	v.Raw = p.text[v.Offset:end]
	return v, nil
}

// element adds the next item or member to parent.
func (p *parser) element(parent *Value, named bool, depth int) error {
	first, err := p.value(depth)
	if err != nil {
		return err
	}
	if !named {
		parent.Items = append(parent.Items, first)
		return nil
	}
	name, _ := first.Text()
	if earlier := parent.member(name); earlier != nil {
		return Errorf(first.Pos, "duplicate key %q, first seen on line %d; keep one", name, earlier.Pos.Line)
	}
	value, err := p.value(depth)
	if err != nil {
		return err
	}
	parent.add(Member{name, first.Pos, value})
	return nil
}

package jsonvalue

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/eventcontract/eventcontract/wire"
)

// cursor is an offset in a text, with its line and column.
type cursor struct {
	text   string
	offset int
	pos    Pos
}

func newCursor(path string, text []byte) *cursor {
	return &cursor{text: string(text), pos: Pos{path, 1, 1}}
}

// advance moves forward to the offset end.
func (c *cursor) advance(end int) {
	for ; c.offset < end; c.offset++ {
		switch b := c.text[c.offset]; {
		case b == '\n':
			c.pos.Line, c.pos.Col = c.pos.Line+1, 1
		case utf8.RuneStart(b):
			c.pos.Col++
		}
	}
}

// parseJSON lets encoding/json check the syntax, and then builds the tree from the well-formed text.
func parseJSON(path string, text []byte) (*Value, error) {
	c := newCursor(path, text)
	if !json.Valid(text) {
		return nil, c.syntaxError(json.Unmarshal(text, new(json.RawMessage)))
	}
	return c.value(0)
}

func (c *cursor) syntaxError(err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		c.advance(int(syntax.Offset) - 1)
	}
	cause, rest := err.Error(), c.text[c.offset:]
	switch r, _ := utf8.DecodeRuneInString(rest); {
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"):
		cause = "JSON has no comments"
	case (r == '}' || r == ']') && strings.HasSuffix(strings.TrimSpace(c.text[:c.offset]), ","):
		cause = fmt.Sprintf("remove the comma before %q", r)
	case r >= utf8.RuneSelf && r != utf8.RuneError:
		cause = fmt.Sprintf("unexpected character %q (%U)", r, r) // encoding/json names only its first byte.
	}
	return Errorf(c.pos, "not JSON: %s", cause)
}

// next moves to the next value or closing bracket, and returns its first byte.
func (c *cursor) next() byte {
	c.advance(len(c.text) - len(strings.TrimLeft(c.text[c.offset:], " \t\r\n,:")))
	return c.text[c.offset]
}

func (c *cursor) value(depth int) (v *Value, err error) {
	first := c.next()
	pos, start := c.pos, c.offset
	switch {
	case (first == '{' || first == '[') && depth == maxDepth:
		err = tooDeep(pos)
	case first == '{':
		v, err = c.object(depth + 1)
	case first == '[':
		v, err = c.array(depth + 1)
	case first == '"':
		v = c.quoted()
	default:
		v, err = c.literal()
	}
	if err != nil {
		return nil, err
	}
	v.Pos, v.offset, v.Raw = pos, start, c.text[start:c.offset]
	return v, nil
}

func (c *cursor) object(depth int) (*Value, error) {
	object := Object()
	for c.advance(c.offset + 1); c.next() != '}'; {
		pos := c.pos
		name := c.quoted().text
		value, err := c.value(depth)
		if err != nil {
			return nil, err
		}
		if err := object.addUnique(Member{name, pos, value}); err != nil {
			return nil, err
		}
	}
	c.advance(c.offset + 1)
	return object, nil
}

func (c *cursor) array(depth int) (*Value, error) {
	var items []*Value
	for c.advance(c.offset + 1); c.next() != ']'; {
		item, err := c.value(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	c.advance(c.offset + 1)
	return Array(items...), nil
}

func (c *cursor) quoted() *Value {
	end := c.offset + 1
	for ; c.text[end] != '"'; end++ {
		if c.text[end] == '\\' {
			end++
		}
	}
	v := scalar(wire.String, c.text[c.offset:end+1])
	if v.text = c.text[c.offset+1 : end]; strings.Contains(v.text, `\`) {
		_ = json.Unmarshal([]byte(v.Raw), &v.text) // The text is well formed.
	}
	c.advance(end + 1)
	return v
}

// literal parses a number, true, false or null.
func (c *cursor) literal() (*Value, error) {
	raw := c.text[c.offset:]
	if end := strings.IndexAny(raw, " \t\r\n,]}"); end >= 0 {
		raw = raw[:end]
	}
	if err := checkNumber(raw); err != nil {
		return nil, Errorf(c.pos, "%v", err)
	}
	c.advance(c.offset + len(raw))
	return scalar(wire.KindOf(raw), raw), nil
}

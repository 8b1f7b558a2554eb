package wire

import (
	"encoding/json"
	"iter"
	"math"
)

// Unknown holds the members of an object that its schema does not declare, as
// they were read. They are written again with the object.
type Unknown struct {
	// text is the members, joined by commas. If they have white space or deep
	// nesting, and so cannot be copied blindly, one byte that is not a quote
	// comes first.
	text string
}

func (u Unknown) members() (text string, plain bool) {
	if u.text == "" || u.text[0] == '"' {
		return u.text, true
	}
	return u.text[1:], false
}

// All yields each name with its JSON value, in the order of the message.
func (u Unknown) All() iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		u.each(func(r *Reader) bool { return yield(r.Name(), r.Raw()) })
	}
}

// Get returns the JSON value of a member. It takes time linear in all of them.
func (u Unknown) Get(name string) (value json.RawMessage, ok bool) {
	u.each(func(r *Reader) bool {
		if ok = r.Name() == name; ok {
			value = r.Raw()
		} else {
			r.skipped()
		}
		return !ok
	})
	return value, ok
}

// each has read take one member after another, until it returns false.
func (u Unknown) each(read func(*Reader) bool) {
	text, _ := u.members()
	r := NewStringReader("{"+text+"}", nil, Limits{MaxBytes: math.MaxInt, MaxDepth: math.MaxInt})
	defer r.Close()
	var o Cursor
	for r.Object(&o, MapShape); r.Next(&o) && read(r.Reader); {
	}
}

// OpenEnum is a value of an enum that readers leave open.
type OpenEnum interface{ Known() bool }

// Learned holds the undeclared enum values that a payload was read with. A
// writer passes those on, and refuses any other.
type Learned struct{ values *map[OpenEnum]bool } // a pointer keeps structs comparable

// Learn notes an undeclared value.
func (r *Reader) Learn(v OpenEnum) {
	if r.learned.values == nil {
		r.learned.values = &map[OpenEnum]bool{}
	}
	(*r.learned.values)[v] = true
}

// Learned returns all that Learn noted.
func (r *Reader) Learned() Learned { return r.learned }

// Recall lets the Writer pass on what a Reader learned.
func (w *Writer) Recall(l Learned) { w.learned = l }

// Undeclared refuses the enum value that is written next, unless it was read
// or the Writer follows the reader's rules.
func (w *Writer) Undeclared(v OpenEnum) {
	if w.strict && (w.learned.values == nil || !(*w.learned.values)[v]) {
		w.fail(errOpenEnum)
	}
}

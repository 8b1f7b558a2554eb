package schema

import (
	"bytes"
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Value is a JSON value in a File. Its methods treat nil as an absent value.
type Value struct {
	Pos     Pos
	Offset  int    // of Raw in the file's text
	Raw     string // as written
	Members []Member
	Items   []*Value

	index map[string]int // into Members, once they are too many to search
}

// Member is a member of an object. Pos is where its name stands.
type Member struct {
	Name  string
	Pos   Pos
	Value *Value
}

func (v *Value) add(m Member) {
	const searchable = 16
	v.Members = append(v.Members, m)
	if len(v.Members) == searchable {
		v.index = map[string]int{}
	}
	for i := len(v.index); v.index != nil && i < len(v.Members); i++ {
		v.index[v.Members[i].Name] = i
	}
}

func (v *Value) member(name string) *Member {
	if v == nil {
		return nil
	}
	i, found := v.index[name]
	if v.index == nil {
		i = slices.IndexFunc(v.Members, func(m Member) bool { return m.Name == name })
		found = i >= 0
	}
	if !found {
		return nil
	}
	return &v.Members[i]
}

// Get returns the value of a member, or nil.
func (v *Value) Get(name string) *Value {
	if m := v.member(name); m != nil {
		return m.Value
	}
	return nil
}

// Find follows a JSON Pointer as far as it leads, and reports whether that was all the way.
func (v *Value) Find(pointer string) (*Value, bool) {
	for _, token := range strings.Split(pointer, "/")[1:] {
		next := v.Get(unescapeToken.Replace(token))
		if i, err := strconv.Atoi(token); err == nil && v != nil && i >= 0 && i < len(v.Items) {
			next = v.Items[i]
		}
		if next == nil {
			return v, false
		}
		v = next
	}
	return v, v != nil
}

var unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")

// IsObject reports whether v is an object.
func (v *Value) IsObject() bool { return v != nil && v.Raw[0] == '{' }

func (v *Value) isArray() bool { return v != nil && v.Raw[0] == '[' }

func (v *Value) isTrue() bool { return v != nil && v.Raw == "true" }

func (v *Value) isNumber() bool {
	return v != nil && (v.Raw[0] == '-' || v.Raw[0] >= '0' && v.Raw[0] <= '9')
}

// Text returns the value of a string, and false for any other value.
func (v *Value) Text() (text string, ok bool) {
	if v == nil || v.Raw[0] != '"' {
		return "", false
	}
	if !strings.Contains(v.Raw, `\`) {
		return v.Raw[1 : len(v.Raw)-1], true
	}
	err := json.Unmarshal([]byte(v.Raw), &text)
	return text, err == nil
}

// Compact returns the value's text with no space between tokens.
func (v *Value) Compact() json.RawMessage {
	if v == nil {
		return nil
	}
	var b bytes.Buffer
	_ = json.Compact(&b, []byte(v.Raw)) // Raw is well formed
	return b.Bytes()
}

// canonical returns a text that two values share when JSON Schema holds them equal.
func (v *Value) canonical() string {
	if text, ok := v.Text(); ok {
		return strconv.Quote(text)
	}
	if v.isNumber() {
		if n, ok := new(big.Rat).SetString(v.Raw); ok {
			return n.RatString()
		}
	}
	var parts []string
	for _, m := range v.Members {
		parts = append(parts, strconv.Quote(m.Name)+m.Value.canonical())
	}
	slices.Sort(parts)
	for _, item := range v.Items {
		parts = append(parts, item.canonical())
	}
	return v.Raw[:1] + strings.Join(parts, ",") + ";"
}

// distinct returns an array's items without those that equal an earlier one.
func (v *Value) distinct() []*Value {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(v.Items), func(item *Value) bool {
		key := item.canonical()
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// Edit replaces one value of a file with other JSON text.
type Edit struct {
	Old *Value
	New []byte
}

// Removal returns the edit that takes a member, which must exist, out of an object.
func (v *Value) Removal(name string) Edit {
	end := func(part *Value) int { return part.Offset + len(part.Raw) - v.Offset }
	i := slices.IndexFunc(v.Members, func(m Member) bool { return m.Name == name })
	from, to := 1, end(v.Members[i].Value)
	if i > 0 {
		from = end(v.Members[i-1].Value)
	} else if len(v.Members) > 1 {
		to += strings.IndexByte(v.Raw[to:], ',') + 1
	}
	return Edit{Old: &Value{Offset: v.Offset + from, Raw: v.Raw[from:to]}}
}

// Edited returns the file's text with edits that do not overlap, and the rest as written.
func (f *File) Edited(edits ...Edit) []byte {
	slices.SortFunc(edits, func(a, b Edit) int { return a.Old.Offset - b.Old.Offset })
	var text []byte
	done := 0
	for _, e := range edits {
		text = append(append(text, f.Text[done:e.Old.Offset]...), e.New...)
		done = e.Old.Offset + len(e.Old.Raw)
	}
	return append(text, f.Text[done:]...)
}

// Quote returns s as a JSON string.
func Quote(s string) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return bytes.TrimSpace(b.Bytes())
}

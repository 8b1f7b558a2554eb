package emit

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// mayLoseText reports whether a type is float64 or one that x-go-type names, or
// slices and maps of it. The nearest struct keeps the text that such values lose.
func mayLoseText(t *golang.Type) bool {
	for seen := map[*golang.Type]bool{}; (t.Form == model.Slice || t.Form == model.Map) && !seen[t]; t = t.Elem.Type {
		seen[t] = true
	}
	return t.Form == model.Float || t.IsText()
}

// hasExactField reports whether a type has the hidden field for rounded numbers.
func hasExactField(t *golang.Type) bool {
	return t.Form >= model.Struct && slices.ContainsFunc(t.Parts(), mayLoseText)
}

// exactMember names a member of the receiver for wire.KeepExact and wire.UseExact.
type exactMember struct {
	key   string // a Go expression that tells it from the other members, or "" for a whole payload
	value expr
}

func newExactMember(key string, holder golang.Holder, value expr) exactMember {
	if holder == golang.ThreeState {
		value = value.field("Value")
	}
	return exactMember{key, value}
}

// keepExact surrounds the code that reads a member with the code that keeps its rounded numbers.
func (c *codec) keepExact(t *golang.Type, m exactMember, read func()) {
	if !mayLoseText(t) {
		read()
		return
	}
	if t.Form >= model.Slice {
		c.line("r.BeginExact()")
	}
	if read(); m.key == "" {
		c.line(`wire.KeepExact(r, nil, "", %s)`, m.value)
	} else {
		c.line("wire.KeepExact(r, &v.exact, %s, %s)", m.key, m.value)
	}
}

// useExact precedes the code that writes a member.
func (c *codec) useExact(t *golang.Type, m exactMember) {
	switch {
	case !mayLoseText(t):
	case m.key == "":
		c.line(`wire.UseExact(w, wire.ExactNumbers{}, "", %s)`, m.value)
	default:
		c.line("wire.UseExact(w, v.exact, %s, %s)", m.key, m.value)
	}
}

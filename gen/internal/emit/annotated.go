package emit

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/table"
	"github.com/eventcontract/eventcontract/wire"
)

// hasKey reports whether a type holds the members of x-key.
func hasKey(t *golang.Type) bool {
	return t.Key != nil || t.Form == model.Union && hasKey(t.Variants[0].Type)
}

// writeKey writes each value of x-key in a canonical form, which equal values share.
func (c *codec) writeKey(t *golang.Type, from expr) {
	switch {
	case t.Form == model.Struct:
		for _, f := range t.Key {
			c.useKeyText(f.Type, from, f.Member, f.Name)
			c.writeKey(f.Type, from.field(f.Name))
		}
	case t.Form == model.Union:
		for _, v := range t.Variants {
			c.block(func() {
				c.useKeyText(v.Type, from, v.Name, v.Name)
				c.writeKey(v.Type, held(v.Holder(), from.field(v.Name)))
			}, "if %s != nil", from.field(v.Name))
		}
	case t.Form == model.Time:
		c.line("w.String(%s().Format(time.RFC3339Nano))", from.field("UTC"))
	case slices.Contains(t.Formats, wire.UUID):
		c.line("w.LowerCase(%s)", stringOf(t, from))
	case t.IsText() && t.Form == model.Number:
		c.line("w.Canonical(func() {")
		c.writeText(t, from)
		c.line("})")
	case t.IsText():
		c.writeText(t, from)
	case t.Form == model.Number:
		c.line("w.Canonical(func() { w.Number(%s) })", from.basic(t))
	default:
		c.line("w.%s(%s)", scalarMethods[t.Form], from.basic(t))
	}
}

// useKeyText makes a member's original text part of the key, so that x-go-type changes no key.
func (c *codec) useKeyText(t *golang.Type, owner expr, member, field string) {
	if t.IsText() {
		c.line("wire.UseExact(w, %s, %s, %s)", owner.field("exact"), table.Quote(member), owner.field(field))
	}
}

func (c *codec) tenantsMethod(t *golang.Type) {
	c.block(func() {
		if t.Shared != nil {
			c.claims(t, golang.Direct, "*v")
		} else {
			c.claimsInline(t, "*v")
		}
		c.line("return claims")
	}, "\nfunc (v *%s) tenants%s(claims []string) []string", t.Name, t.CodecSuffix)
}

func (c *codec) claims(t *golang.Type, holder golang.Holder, from expr) {
	switch {
	case !c.holdsTenant[t]:
	case holder == golang.ThreeState:
		c.claims(t, golang.Pointer, from.field("Value"))
	case holder == golang.Pointer:
		c.block(func() { c.claims(t, golang.Direct, "*"+from) }, "if %s != nil", from)
	case c.hasMethods(t):
		c.line("claims = %s", c.call(t, "tenants", from, "claims"))
	default:
		c.claimsInline(t, from)
	}
}

func (c *codec) claimsInline(t *golang.Type, from expr) {
	switch t.Form {
	case model.String:
		c.line("claims = append(claims, %s)", stringOf(t, from))
	case model.Int:
		c.line("claims = append(claims, strconv.FormatInt(%s, 10))", from.basic(t))
	case model.Uint:
		c.line("claims = append(claims, strconv.FormatUint(%s, 10))", from)
	case model.Wrapper:
		c.claims(t.Elem.Type, t.Elem.Holder(false), from.field(golang.WrapperField))
	case model.Slice:
		c.claimsOfItems(t.Elem, from)
	case model.Map:
		c.claimsOfEntries(t.Elem, from)
	default:
		for _, f := range t.Fields {
			c.claims(f.Type, f.Holder(), from.field(f.Name))
		}
		for _, v := range t.Variants {
			c.claims(v.Type, v.Holder(), from.field(v.Name))
		}
		c.claimsOfEntries(t.Elem, from.field(golang.ExtraField))
	}
}

func (c *codec) claimsOfItems(u golang.Use, from expr) {
	c.depth++
	i := c.local("i")
	c.block(func() { c.claims(u.Type, u.Holder(false), from.operand()+"["+i+"]") }, "for %s := range %s", i, from)
	c.depth--
}

func (c *codec) claimsOfEntries(u golang.Use, from expr) {
	if !c.holdsTenant[u.Type] {
		return
	}
	// The loop copies each value, and Go may inline this short method into that of a recursive type.
	c.inOwnFrame(func() {
		c.block(func() { c.claims(u.Type, u.Holder(false), "item") }, "for _, item := range %s", from)
	})
}

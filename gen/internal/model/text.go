package model

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// IsText reports whether a String or a Number is held in the type that its
// schema names, which converts from and to the value's text.
func (t *Type) IsText() bool { return t.ExplicitType != "" && t.Form != Time }

// explicitType returns the outermost schema whose x-go-type is for values of one JSON type, or nil.
func explicitType(nodes []*schema.Node, kind wire.Kind) *schema.Node {
	if i := slices.IndexFunc(nodes, func(n *schema.Node) bool { return n.GoTypeKinds()&kind != 0 }); i >= 0 {
		return nodes[i]
	}
	return nil
}

// setExplicitStringType applies x-go-type to a string.
func (b *builder) setExplicitStringType(t *Type, s conjunction) {
	n := explicitType(s.nodes, wire.String)
	if n == nil {
		return
	}
	t.ExplicitType = n.GoType
	for _, other := range s.nodes {
		switch {
		case t.ExplicitType == schema.GoTime && other.Format != wire.NoFormat && other.Format != wire.DateTime && other.Format != wire.Date:
			b.fail(n.At("x-go-type"), `x-go-type time.Time needs the format "date-time" or "date", and not %q`, other.FormatName)
		case t.ExplicitType != schema.GoBytes, other.ContentEncoding == "", other.ContentEncoding == "base64":
		case other.ContentEncoding == "base64url":
			t.URLAlphabet = true
		default:
			b.fail(n.At("x-go-type"), `x-go-type []byte needs the contentEncoding "base64" or "base64url", and not %q`, other.ContentEncoding)
		}
	}
}

// textFit returns what a text must be for its type to read it, as far as that is known without the type.
func (t *Type) textFit() wire.Fit {
	switch {
	case t.ExplicitType == schema.GoBytes && t.URLAlphabet:
		return wire.FitBase64URL
	case t.ExplicitType == schema.GoBytes:
		return wire.FitBase64
	case t.ExplicitType == schema.GoTime && t.Formats == nil:
		return wire.FitDateTime
	}
	return 0
}

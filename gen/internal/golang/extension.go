package golang

import (
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/model"
)

const attributePrefix = "Attr"

// Extension is an extension attribute with the Go constant that holds its name.
type Extension struct {
	model.Attribute
	Constant string
}

// keepExtensionNames lists the extensions, and names those that have an x-go-name or a released name.
func (b *builder) keepExtensionNames(taken scope) {
	for _, a := range b.Envelope.Attributes {
		if !a.Extension {
			continue
		}
		e := Extension{Attribute: a}
		if a.ExplicitName != "" {
			if e.Constant = attributePrefix + a.ExplicitName; !taken.claim(e.Constant) {
				b.fail(a.Pos, "two attributes have the Go name %s; change an x-go-name", e.Constant)
			}
		}
		b.Extensions = append(b.Extensions, e)
	}
	for i, e := range b.Extensions {
		if name := b.released.Attributes[e.Name]; e.Constant == "" && taken.claim(name) {
			b.Extensions[i].Constant = name
		}
	}
}

// nameOtherExtensions names the rest, once every released name is taken.
func (b *builder) nameOtherExtensions(taken scope) {
	for i, e := range b.Extensions {
		if e.Constant != "" {
			continue
		}
		usual := attributePrefix + attributeWords(e.Name)
		name := taken.unused(usual)
		if b.Extensions[i].Constant, taken[name] = name, true; name != usual {
			b.warn(e.Pos, "%q is %s in Go, because %s would clash with another name; set x-go-name to choose a name", e.Name, name, usual)
		}
	}
}

// attributeWords splits off a final "id". Attribute names are all lower case,
// so that is the only word boundary that can be recognized.
func attributeWords(name string) string {
	if stem, ok := strings.CutSuffix(name, "id"); ok && len(stem) > 3 {
		return words(stem) + "ID"
	}
	return words(name)
}

package emit

import (
	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// boundRecursion starts the decoder of a recursive type with the code that bounds its stack.
// Encoding a value takes no more stack than decoding it did.
func (c *codec) boundRecursion(t *golang.Type) {
	if c.inRecursiveType {
		c.line("wire.BeginRecursive[%s](r)\ndefer wire.EndRecursive[%[1]s](r)", t.Name)
	}
}

// inOwnFrame prints code that copies an item, a variant or a map's value to the stack.
// A struct may be of any size, so a recursive type keeps such a copy out of its own frame.
func (c *codec) inOwnFrame(u golang.Use, body func()) {
	if !c.inRecursiveType || u.Type.Form < model.Struct || u.Holder(false) != golang.Direct {
		body()
		return
	}
	c.line("wire.InOwnFrame(func() {")
	body()
	c.line("})")
}

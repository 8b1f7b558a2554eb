package emit

import "github.com/eventcontract/eventcontract/gen/internal/golang"

// expr is an addressable Go expression.
type expr string

// operand returns the expression in a form that an index or selector may follow.
func (e expr) operand() expr {
	if e[0] == '*' {
		return "(" + e + ")"
	}
	return e
}

// receiver returns the expression to select a field or method from. Go
// dereferences one pointer by itself.
func (e expr) receiver() expr {
	if e[0] == '*' {
		return e[1:].operand()
	}
	return e
}

func (e expr) field(name string) expr { return e.receiver() + "." + expr(name) }

// address returns a pointer to the expression.
func (e expr) address() expr {
	if e[0] == '*' {
		return e[1:]
	}
	return "&" + e
}

// basic converts a value of a named scalar type to the built-in one.
func (e expr) basic(t *golang.Type) expr {
	if t.Name == "" {
		return e
	}
	return expr(t.Underlying()) + "(" + e + ")"
}

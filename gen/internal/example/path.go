package example

import "github.com/eventcontract/eventcontract/gen/internal/jsonvalue"

// path leads to a part of a value, by the indexes of members and items.
type path []int

// follow returns the part of v.
func (p path) follow(v *jsonvalue.Value) *jsonvalue.Value {
	for _, i := range p {
		v = v.Child(i)
	}
	return v
}

// replace returns a copy of v with another part.
func (p path) replace(v, part *jsonvalue.Value) *jsonvalue.Value {
	if len(p) == 0 {
		return part
	}
	return v.WithChild(p[0], p[1:].replace(v.Child(p[0]), part))
}

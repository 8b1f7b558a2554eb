package golang

import "github.com/eventcontract/eventcontract/gen/internal/model"

// maxInline is how many fields, at any depth, a struct within another may have.
// In a diamond of required members their number doubles with each level.
const maxInline = 2048

// breakValueCycles makes a pointer of each field by which a struct would contain
// itself, or grow too large for Go.
func breakValueCycles(types []*Type) {
	sizes := map[*Type]int{} // 0 while a type is being visited
	var size func(*Type) int
	size = func(t *Type) int {
		if n, seen := sizes[t]; seen {
			return n
		}
		sizes[t] = 0
		total := 1
		for _, f := range t.Fields {
			if total++; f.Type.Form != model.Struct || f.Holder() != Direct {
				continue
			}
			n := size(f.Type)
			if f.Indirect = n == 0 || n > maxInline; !f.Indirect {
				total += n
			}
		}
		sizes[t] = total
		return total
	}
	for _, t := range types {
		size(t)
	}
}

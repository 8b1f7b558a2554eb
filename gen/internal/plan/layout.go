package plan

import "slices"

// Reachable returns the types that root is made of, nearest first.
func Reachable(root *Type) []*Type {
	types, seen := []*Type{root}, map[*Type]bool{root: true}
	for i := 0; i < len(types); i++ {
		for _, t := range types[i].Parts() {
			if !seen[t] {
				types, seen[t] = append(types, t), true
			}
		}
	}
	return types
}

// Holding returns those of types that are wanted, or have such a part at any depth.
func Holding(types []*Type, wanted func(*Type) bool) map[*Type]bool {
	wholes, found := map[*Type][]*Type{}, map[*Type]bool{}
	for _, t := range types {
		for _, part := range t.Parts() {
			wholes[part] = append(wholes[part], t)
		}
	}
	for queue := slices.DeleteFunc(slices.Clone(types), func(t *Type) bool { return !wanted(t) }); len(queue) > 0; queue = queue[1:] {
		if t := queue[0]; !found[t] {
			found[t], queue = true, append(queue, wholes[t]...)
		}
	}
	return found
}

// maxInline is how many fields, at any depth, a struct within another may have.
// In a diamond of required members their number doubles with each level.
const maxInline = 2048

// indirect makes a pointer of each field by which a struct would contain
// itself, or grow too large for Go.
func indirect(types []*Type) {
	sizes := map[*Type]int{} // 0 while a type is being visited
	var size func(*Type) int
	size = func(t *Type) int {
		if n, seen := sizes[t]; seen {
			return n
		}
		sizes[t] = 0
		total := 1
		for _, f := range t.Fields {
			if total++; f.Type.Form != Struct || f.Holder() != Direct {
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

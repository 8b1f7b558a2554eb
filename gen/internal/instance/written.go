package instance

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// Declared returns the values in which, at any depth, an object that declares
// members has no others. With the place's own term, that is what a generated
// writer can write.
//
// An object that declares nothing can hold any member, but is taken not to hold
// those that another revision declares at the same place. That is what lets it
// gain its first optional member.
func (r *Reading) Declared(p, other Place) Term {
	nodes := p.Nodes()
	if len(nodes) == 0 || r.Kinds(r.Term(p.Sure...))&(wire.Object|wire.Array) == 0 {
		return True
	}
	key := [2]string{r.Key(p), r.Key(other)}
	if _, ok := r.declared[key]; !ok {
		r.declared[key] = r.lazy(func() Term {
			whole := other.Whole()
			var options []Term
			for _, v := range variants(p, r.hasVariantTypes) {
				options = append(options, r.declaredIn(v, whole))
			}
			return r.Or(options...)
		})
	}
	return r.declared[key]
}

func (r *Reading) declaredIn(v, other Variant) Term {
	valid := r.Term(v.Sure...)
	parts := []Term{valid}
	if r.Kinds(valid)&wire.Object != 0 {
		parts = append(parts, r.declaredMembers(v, other))
	}
	if r.Kinds(valid)&wire.Array != 0 {
		prefix := v.Prefix()
		item := func(i int) Term {
			if prefix > 0 { // the items of a tuple have no Go types of their own
				return r.Declared(Place{Maybe: v.Item(i).Nodes()}, other.Item(i))
			}
			return r.Declared(v.Item(i), other.Item(i))
		}
		for i := range prefix {
			parts = append(parts, r.item(i, item(i)))
		}
		parts = append(parts, r.itemsFrom(prefix, item(prefix)))
	}
	return r.And(parts...)
}

func (r *Reading) declaredMembers(v, other Variant) Term {
	names, entries := v.Names(), r.Entries(v)
	var parts []Term
	for _, name := range names {
		parts = append(parts, r.Member(name, r.Declared(v.Member(name), other.Member(name))))
	}
	undeclared := r.oneOfNames(names).Not()
	var schemas, otherSchemas []*schema.Node
	for _, e := range entries {
		schemas = append(schemas, e.Schema)
	}
	for _, e := range r.Entries(other) {
		otherSchemas = append(otherSchemas, e.Schema)
	}
	unknown := []Term{undeclared}
	for _, e := range entries {
		unknown = append(unknown, e.Names.Not())
		if e.sure { // other entries may be for the same names
			p := Place{[]*schema.Node{e.Schema}, slices.DeleteFunc(slices.Clone(schemas), func(n *schema.Node) bool { return n == e.Schema })}
			parts = append(parts, r.members(r.And(undeclared, e.Names), r.Declared(p, Place{Maybe: otherSchemas})))
		}
	}
	if !v.record {
		unknown = append(unknown, r.oneOfNames(other.Names()))
	}
	return r.And(append(parts, r.members(r.And(unknown...), False))...)
}

// hasVariantTypes reports whether a union surely has a Go type for each branch.
// Otherwise one struct may have the members of them all.
func (r *Reading) hasVariantTypes(sure, union []*schema.Node) bool {
	objects := func(union []*schema.Node) []*schema.Node {
		return slices.DeleteFunc(slices.Clone(union), func(n *schema.Node) bool { return r.Kinds(r.Term(n))&wire.Object == 0 })
	}
	if len(objects(union)) < 2 {
		return true
	}
	unions := 0
	for _, n := range sure {
		unions += min(len(objects(n.AnyOf))/2, 1) + min(len(objects(n.OneOf))/2, 1)
	}
	if unions > 2 {
		return false
	}
	outside := Variant{Place: At(sure...)}.Names()
	var branches []Variant
	for _, branch := range objects(union) {
		branches = append(branches, At(branch).Whole())
		if slices.ContainsFunc(branch.Declared(), func(p schema.Property) bool { return !slices.Contains(outside, p.Name) }) {
			return true
		}
	}
	return len(outside) == 0 || slices.ContainsFunc(outside, func(name string) bool { return isTag(name, branches) })
}

// isTag reports whether each branch lists values for a member, and no two the same one.
func isTag(name string, branches []Variant) bool {
	owners := map[string]int{}
	for i, branch := range branches {
		listed := false
		for _, n := range branch.Member(name).Whole().Nodes() {
			for _, value := range n.Enum {
				if owner, ok := owners[string(value)]; ok && owner != i {
					return false
				}
				owners[string(value)], listed = i, true
			}
		}
		if !listed {
			return false
		}
	}
	return true
}

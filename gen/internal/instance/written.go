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
// those that a later revision declares at the same place, other. That is what lets it
// gain its first optional member.
func (r *Reading) Declared(p, other Place) Term {
	nodes := p.Nodes()
	if len(nodes) == 0 || r.Kinds(r.Term(p.Sure...))&(wire.Object|wire.Array) == 0 {
		return True
	}
	p, other = p.Direct(), other.Direct()
	key := [2]string{r.Key(p), r.Key(other)}
	if _, ok := r.declared[key]; !ok {
		r.declared[key] = r.lazy(func() Term {
			whole := other.Whole()
			var options []Term
			for _, v := range variants(p, r.hasVariantTypes) {
				options = append(options, r.And(r.Term(v.Sure...), r.DeclaredIn(v, whole)))
			}
			return r.Or(options...)
		})
	}
	return r.declared[key]
}

// DeclaredIn is [Reading.Declared] for one variant.
func (r *Reading) DeclaredIn(v, other Variant) Term {
	valid := r.Term(v.Sure...)
	var parts []Term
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
	names, entries := append(v.Names(), v.testedNames()...), r.Entries(v)
	var parts []Term
	for _, name := range names {
		p := v.Member(name)
		if len(entries) > 0 && !v.lists(name) { // it may have no field, and go into the entries' map
			p = Place{Maybe: p.Nodes()}
		}
		parts = append(parts, r.Member(name, r.Declared(p, other.Member(name))))
	}
	var borrowed []string
	if v.record { // a map takes them as it takes any other
		var lent Term
		borrowed, lent = r.borrowedMembers(v, names, other)
		parts = append(parts, lent)
	}
	undeclared := r.oneOfNames(slices.Concat(names, borrowed)).Not()
	unknown := []Term{undeclared}
	for _, e := range entries {
		unknown = append(unknown, e.Names.Not())
		p := Place{Maybe: schemasOf(entries)} // several share one Go type, which may hold more than each declares
		if e.sure && len(entries) == 1 {
			p = At(e.Schema)
		}
		parts = append(parts, r.members(r.And(undeclared, e.Names), r.Declared(p, Place{Maybe: schemasOf(r.Entries(other))})))
	}
	if !v.record {
		// To forbid a member is not to declare it.
		gained := slices.DeleteFunc(other.Names(), func(name string) bool {
			return !slices.ContainsFunc(other.Member(name).Nodes(), func(n *schema.Node) bool { return r.Term(n) != False })
		})
		unknown = append(unknown, r.oneOfNames(gained))
	}
	return r.And(append(parts, r.members(r.And(unknown...), False))...)
}

// lists reports whether "properties" or "required" names a member.
func (v Variant) lists(name string) bool {
	return slices.ContainsFunc(v.Nodes(), func(n *schema.Node) bool { return n.Property(name) != nil || slices.Contains(n.Required, name) })
}

func schemasOf(entries []Entry) []*schema.Node {
	schemas := make([]*schema.Node, len(entries))
	for i, e := range entries {
		schemas[i] = e.Schema
	}
	return schemas
}

// testedNames returns the members that a variant's conditions depend on. A
// writer that could not write them would leave those conditions unexamined.
func (v Variant) testedNames() (names []string) {
	for _, n := range v.Nodes() {
		if n.If != nil {
			names = append(names, At(n.If).Whole().Names()...)
		}
		for _, d := range n.DependentRequired {
			names = append(names, d.Name)
		}
		for _, d := range n.DependentSchemas {
			names = append(names, d.Name)
		}
	}
	return names
}

// borrowedMembers returns the members that only other branches of an anyOf
// declare, and the objects that have one only if they satisfy such a branch too.
func (r *Reading) borrowedMembers(v Variant, own []string, other Variant) (names []string, lent Term) {
	lenders, entries := map[string][]Term{}, r.Entries(v)
	for _, branches := range v.anyOfs {
		for _, branch := range branches {
			if slices.Contains(v.Sure, branch) || r.Kinds(r.Term(branch))&wire.Object == 0 {
				continue
			}
			rival := At(branch).Whole()
			for _, name := range rival.Names() {
				if slices.Contains(own, name) || slices.ContainsFunc(entries, func(e Entry) bool { return r.Holds(e.Names, String(name)) }) {
					continue
				}
				if lenders[name] == nil {
					names, lenders[name] = append(names, name), []Term{r.Member(name, False)}
				}
				lenders[name] = append(lenders[name], r.And(r.Term(branch), r.Member(name, r.Declared(rival.Member(name), other.Member(name)))))
			}
		}
	}
	parts := make([]Term, len(names))
	for i, name := range names {
		parts[i] = r.Or(lenders[name]...)
	}
	return names, r.And(parts...)
}

// hasVariantTypes reports whether a union surely has a Go type for each branch.
// Otherwise one struct may have the members of them all.
func (r *Reading) hasVariantTypes(sure, branches []*schema.Node) bool {
	objects := func(branches []*schema.Node) []*schema.Node {
		return slices.DeleteFunc(slices.Clone(branches), func(n *schema.Node) bool { return r.Kinds(r.Term(n))&wire.Object == 0 })
	}
	if len(objects(branches)) < 2 {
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
	var wholes []Variant
	for _, branch := range objects(branches) {
		wholes = append(wholes, Variant{Place: At(append(branch.Conjuncts(), sure...)...)})
		if slices.ContainsFunc(branch.Declared(), func(p schema.Property) bool { return !slices.Contains(outside, p.Name) }) {
			return true
		}
	}
	return len(outside) == 0 || slices.ContainsFunc(outside, func(name string) bool { return isTag(name, wholes) })
}

// isTag reports whether each branch requires a member and lists strings for it, no two the same one.
func isTag(name string, branches []Variant) bool {
	taken := map[string]bool{}
	for _, branch := range branches {
		nodes := branch.Member(name).Whole().Sure
		listing := slices.IndexFunc(nodes, func(n *schema.Node) bool { return n.Enum != nil && !n.OpenEnum })
		if listing < 0 || !branch.Requires(name) {
			return false
		}
		for _, value := range nodes[listing].Enum {
			if taken[string(value)] || wire.KindOf(string(value)) != wire.String {
				return false
			}
			taken[string(value)] = true
		}
	}
	return true
}

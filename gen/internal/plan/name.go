package plan

import (
	"cmp"
	"slices"
)

// packageNames are what every generated package declares.
var packageNames = []string{"Type", "Data", "Event", "New", "Decode", "DecodeData", "Schema", "TestExamples"}

// scope is the names of one package.
type scope map[string]bool

// name gives a name to each type that needs one, and to each constant.
func (b *builder) name(types []*Type) {
	taken := scope{}
	for _, name := range packageNames {
		taken[name] = true
	}
	for _, a := range b.Profile.Attributes {
		taken[a.Constant] = true
	}
	b.Types = slices.DeleteFunc(slices.Clone(types), func(t *Type) bool { return t != b.Root && !needsName(t) })
	b.nameByHint(taken)
	for pending := b.Types; len(pending) > 0; {
		pending = b.nameByPath(pending, taken)
	}
	for _, t := range b.Types {
		b.nameConstants(t, taken)
	}
}

func needsName(t *Type) bool {
	if t.Form != Slice && t.Form != Map {
		return t.Form >= Struct || t.Enum != nil
	}
	// A slice or map that holds itself, with no struct between, cannot be spelled out.
	seen := map[*Type]bool{}
	for elem := t.Elem.Type; (elem.Form == Slice || elem.Form == Map) && !seen[elem]; elem = elem.Elem.Type {
		seen[elem] = true
	}
	return seen[t]
}

// nameByHint gives a wanted name to the one type with the best claim to it.
func (b *builder) nameByHint(taken scope) {
	rivals := map[string][]*Type{}
	for _, t := range b.Types {
		if t.site.rank != byPath {
			rivals[t.site.wanted()] = append(rivals[t.site.wanted()], t)
		}
	}
	for _, t := range b.Types {
		if t.site.rank == byPath {
			continue
		}
		name := t.site.wanted()
		beaten := slices.ContainsFunc(rivals[name], func(other *Type) bool { return other != t && other.site.rank >= t.site.rank })
		switch {
		case !beaten && !taken[name]:
			t.Name, taken[name] = name, true
		case t.site.rank == byAnnotation:
			b.fail(t.Pos, "the Go name %s is in use; choose another x-go-name", name)
		case beaten:
			b.warn(t.Pos, "this type is named after its place, because another wants the name %s too; x-go-name sets a name for good", name)
		case t.site.rank == byDefinition && rivals[name+"Value"] == nil && !taken[name+"Value"]:
			t.Name, taken[name+"Value"] = name+"Value", true
		}
	}
}

// nameByPath names the types whose namesakes have their names, and returns the others.
func (b *builder) nameByPath(types []*Type, taken scope) (pending []*Type) {
	var ready []*Type
	var stems, usual []string
	for _, t := range types {
		if t.Name != "" {
			continue
		}
		stem, ok := b.stem(t.site.namesake())
		if !ok {
			pending = append(pending, t)
			continue
		}
		if stem == "" && slices.Contains(packageNames, t.site.suffix) {
			stem = b.Root.Name
		}
		ready, stems, usual = append(ready, t), append(stems, stem), append(usual, stem+t.site.suffix)
	}
	count := tally(usual)
	for i, t := range ready {
		if (count[usual[i]] > 1 || taken[usual[i]]) && b.leaveHome(t) {
			b.warn(t.Pos, "this type is named after its first use, because %s would clash with another name", usual[i])
			pending, ready[i], usual[i] = append(pending, t), nil, ""
		}
	}
	count = tally(usual)
	for i, t := range ready {
		if t == nil {
			continue
		}
		if t.Name = usual[i]; count[t.Name] > 1 || taken[t.Name] {
			t.Name = taken.spare(cmp.Or(stems[i], b.Root.Name) + "_" + t.site.suffix)
			b.warn(t.Pos, "this type is %s in Go, because %s would clash with another name", t.Name, usual[i])
		}
		taken[t.Name] = true
	}
	return pending
}

// leaveHome has a type named after its parent after all, and reports whether that is a change.
func (b *builder) leaveHome(t *Type) bool {
	for t.site.home == nil && t.site.parent != b.Root && !needsName(t.site.parent) {
		t = t.site.parent
	}
	home := t.site.home
	t.site.home = nil
	return home != nil && t.site.parent != b.Root
}

// stem returns how the names of a type's parts start, once that is known.
func (b *builder) stem(t *Type) (string, bool) {
	switch {
	case t == b.top, t == b.Root && t.Form == Struct:
		return "", true
	case t.Name != "":
		return t.Name, true
	case needsName(t):
		return "", false
	case t.site.rank >= byDefinition:
		return t.site.wanted(), true
	}
	stem, ok := b.stem(t.site.namesake())
	return stem + t.site.suffix, ok
}

func (taken scope) spare(name string) string {
	for taken[name] {
		name += "_"
	}
	return name
}

func (b *builder) nameConstants(t *Type, taken scope) {
	labels := make([]label, len(t.Enum))
	for i, c := range t.Enum {
		labels[i] = label{text: c.Value, fixed: c.Name, pos: t.Pos}
	}
	for i, suffix := range b.distinct(labels, func(name string) string { return name }, "") {
		c := &t.Enum[i]
		if c.Name = t.Name + suffix; taken[c.Name] {
			c.Name = taken.spare(t.Name + "_" + suffix)
			b.warn(t.Pos, "%q is %s in Go, because %s would clash with another name", c.Value, c.Name, t.Name+suffix)
		}
		taken[c.Name] = true
	}
}

package golang

import (
	"cmp"
	"go/token"
	"slices"
)

// releasedType is a type of the latest release that stood where a type stands now.
type releasedType struct {
	name string
	*TypeNames
}

// matchRelease walks the payload and the released types together. A type may
// match several if definitions were merged, and several may match one.
func (b *builder) matchRelease() {
	type match struct {
		now *Type
		was string
	}
	seen := map[match]bool{}
	for queue := []match{{b.Root, rootName}}; len(queue) > 0; queue = queue[1:] {
		m := match{namedWithin(queue[0].now), queue[0].was}
		t, was := m.now, b.released.Types[m.was]
		if t == nil || was == nil || seen[m] {
			continue
		}
		seen[m], t.released = true, append(t.released, releasedType{m.was, was})
		for _, f := range t.Fields {
			f.label.released = cmp.Or(f.label.released, was.Fields[f.Member])
			queue = append(queue, match{f.Type, was.FieldTypes[f.Member]})
		}
		for i, old := range matchVariants(t.Variants, was.Variants) {
			v := t.Variants[i]
			v.label.released = cmp.Or(v.label.released, old.Name)
			queue = append(queue, match{v.Type, old.Type})
		}
		queue = append(queue, match{t.Elem.Type, was.ElemType})
	}
}

// matchVariants returns the released variant for each variant, or a zero one.
// They match if over half of the traits of one are traits of the other, and the
// closest pairs are matched first.
func matchVariants(variants []*Variant, released []VariantNames) []VariantNames {
	byTrait := map[string][]int{}
	for j, old := range released {
		for _, trait := range old.Traits {
			byTrait[trait] = append(byTrait[trait], j)
		}
	}
	type pair struct {
		now, old int
		distance int
	}
	var pairs []pair
	for i, v := range variants {
		inCommon := map[int]int{}
		for _, trait := range v.traits {
			for _, j := range byTrait[trait] {
				inCommon[j]++
			}
		}
		for j, n := range inCommon {
			if 2*n <= min(len(v.traits), len(released[j].Traits)) {
				continue
			}
			distance := 2 * (len(v.traits) + len(released[j].Traits) - 2*n)
			if cmp.Or(v.label.explicit, Identifier(v.label.text)) != released[j].Name {
				distance++
			}
			pairs = append(pairs, pair{i, j, distance})
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Or(a.distance-b.distance, a.now-b.now, a.old-b.old) })
	matches, used := make([]VariantNames, len(variants)), make([]bool, len(released))
	for _, p := range pairs {
		if matches[p.now].Name == "" && !used[p.old] {
			matches[p.now], used[p.old] = released[p.old], true
		}
	}
	return matches
}

// releasedDeclarations returns every name that the type had in the release.
func (t *Type) releasedDeclarations() (all []Declaration) {
	for _, was := range t.released {
		all = append(append(all, Declaration{was.name, was.Constants}), was.Aliases...)
	}
	return all
}

// keepReleased gives types and their constants the names that released returns,
// unless an x-go-name says otherwise. If two types had one name, it stays with
// the one whose schema suggests it, or else with the first.
func (taken scope) keepReleased(types []*Type, released func(*Type) []Declaration) {
	explicit := map[string]*Type{}
	for _, t := range types {
		if t.naming.rank == fromAnnotation {
			explicit[t.naming.hint] = t
		}
	}
	for _, suggestedOnly := range []bool{true, false} {
		for _, t := range types {
			declarations := released(t)
			if t.naming.rank == fromAnnotation && !slices.ContainsFunc(declarations, func(d Declaration) bool { return d.Name == t.naming.hint }) {
				continue
			}
			for _, d := range declarations {
				suggested := t.naming.rank != fromPath && d.Name == t.naming.preferred()
				if (suggested || !suggestedOnly) && (suggested || explicit[d.Name] == nil) {
					taken.keep(t, d, explicit)
				}
			}
		}
	}
}

// keep declares a released name, as the type's own if it has none yet and otherwise as an alias.
func (taken scope) keep(t *Type, d Declaration, explicit map[string]*Type) {
	own := t.Name == "" || t.Name == d.Name
	if t.Name != d.Name && !taken.claim(d.Name) {
		return
	}
	kept := Declaration{Name: d.Name, Constants: map[string]string{}}
	for i, c := range t.Enum {
		name := d.Constants[c.Value]
		renamed := own && c.ExplicitName != "" && name != d.Name+c.ExplicitName
		if renamed || explicit[name] != nil || own && c.Name != "" || !taken.claim(name) {
			continue
		}
		if kept.Constants[c.Value] = name; own {
			t.Enum[i].Name = name
		}
	}
	if own {
		t.Name = d.Name
	} else {
		t.Aliases = append(t.Aliases, kept)
	}
}

// claim reserves a released name, and reports whether it was free.
func (taken scope) claim(name string) bool {
	if taken[name] || !isExportedName(name) {
		return false
	}
	taken[name] = true
	return true
}

// isExportedName guards the generated source against a release.json that was tampered with.
func isExportedName(name string) bool { return token.IsIdentifier(name) && token.IsExported(name) }

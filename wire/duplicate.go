package wire

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

// seenName is a member name, by its offset in the text. The size limit keeps that within 32 bits.
type seenName struct{ hash, at uint32 }

// nameSet is one object's part of Reader.names.
type nameSet struct {
	base   int
	filter uint64 // one bit for each name, chosen by its hash
}

// maxLinearNames is the most names that are compared one by one as they arrive.
// A larger object is sorted when it ends. So is every object, once collisions of
// the fast hash have cost as much as reading the text, so that no choice of
// names takes quadratic time.
const maxLinearNames = 64

// add records a name, and reports whether it may be a duplicate.
func (set *nameSet) add(r *Reader, hash uint64, at int) bool {
	r.names = append(r.names, seenName{uint32(hash >> 32), uint32(at)})
	before := set.filter
	set.filter |= 1 << (hash >> 58)
	return set.filter == before
}

// isDuplicate refuses the latest name if it is one of those from base on.
func (r *Reader) isDuplicate(base int) bool {
	names := r.names[base:]
	if len(names) > maxLinearNames || r.fault != nil {
		return false
	}
	last := names[len(names)-1]
	for _, other := range names[:len(names)-1] {
		if other.hash != last.hash || r.collisionsLeft < 0 {
			continue
		}
		name := r.nameAt(last.at)
		if name == r.nameAt(other.at) {
			r.duplicate(last.at)
			return true
		}
		r.collisionsLeft -= len(name)
	}
	return false
}

// endNames ends the set of names that starts at base.
func (r *Reader) endNames(base int) {
	if len(r.names)-base > maxLinearNames || r.collisionsLeft < 0 {
		r.sortNames(base)
	}
	r.names = r.names[:base]
}

var hashSeed = maphash.MakeSeed()

// sortNames refuses the first duplicate among the names from base on.
func (r *Reader) sortNames(base int) {
	names := r.names[base:]
	if r.fault != nil {
		return
	}
	for i := range names {
		names[i].hash = uint32(maphash.String(hashSeed, r.nameAt(names[i].at)))
	}
	order := func(a, b seenName) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return strings.Compare(r.nameAt(a.at), r.nameAt(b.at))
	}
	slices.SortFunc(names, func(a, b seenName) int { return cmp.Or(order(a, b), cmp.Compare(a.at, b.at)) })
	first := uint32(len(r.text))
	for i := 1; i < len(names); i++ {
		if order(names[i-1], names[i]) == 0 {
			first = min(first, names[i].at)
		}
	}
	if int(first) < len(r.text) {
		r.duplicate(first)
	}
}

func (r *Reader) nameAt(at uint32) string { return unquote(r.text[at:quotedEnd(r.text, int(at))]) }

func (r *Reader) duplicate(at uint32) { r.stop(Malformed, quotedEnd(r.text, int(at)), errDuplicate) }

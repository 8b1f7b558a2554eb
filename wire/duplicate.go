package wire

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

// seenName is the name of a member, by its place in the text.
type seenName struct {
	hash uint64
	at   int
}

// nameSet is one object's part of Reader.names.
type nameSet struct {
	base   int
	filter uint64 // one bit for each name, chosen by its hash
}

// fewNames is the most names that are compared as they come. Larger objects
// are sorted at their end, and so are all once ties of the quick hash have cost
// as much as the text, so that no choice of names makes the work quadratic.
const fewNames = 64

// add notes a name, and reports whether it may be a repeat.
func (set *nameSet) add(r *Reader, hash uint64, at int) bool {
	r.names = append(r.names, seenName{hash, at})
	before := set.filter
	set.filter |= 1 << (hash >> 58)
	return set.filter == before
}

// repeats refuses the latest name if it is one of those from base on.
func (r *Reader) repeats(base int) bool {
	names := r.names[base:]
	if len(names) > fewNames || r.fault != nil {
		return false
	}
	last := names[len(names)-1]
	for _, other := range names[:len(names)-1] {
		if other.hash != last.hash || r.tied > len(r.text) {
			continue
		}
		name := r.nameAt(last.at)
		if name == r.nameAt(other.at) {
			r.duplicate(last.at)
			return true
		}
		r.tied += len(name)
	}
	return false
}

func (r *Reader) dropNames(base int) {
	if len(r.names)-base > fewNames || r.tied > len(r.text) {
		r.sortNames(r.names[base:])
	}
	r.names = r.names[:base]
}

var nameSeed = maphash.MakeSeed()

// sortNames refuses the first name that is a repeat.
func (r *Reader) sortNames(names []seenName) {
	if r.fault != nil {
		return
	}
	for i := range names {
		names[i].hash = maphash.String(nameSeed, r.nameAt(names[i].at))
	}
	order := func(a, b seenName) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return strings.Compare(r.nameAt(a.at), r.nameAt(b.at))
	}
	slices.SortFunc(names, func(a, b seenName) int { return cmp.Or(order(a, b), a.at-b.at) })
	first := len(r.text)
	for i := 1; i < len(names); i++ {
		if order(names[i-1], names[i]) == 0 {
			first = min(first, names[i].at)
		}
	}
	if first < len(r.text) {
		r.duplicate(first)
	}
}

func (r *Reader) nameAt(at int) string { return unquote(r.text[at:quotedEnd(r.text, at)]) }

func (r *Reader) duplicate(at int) { r.stop(Malformed, quotedEnd(r.text, at), errDuplicate) }

package wire

import (
	"cmp"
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
// are sorted at their end, so that no choice of names makes the work quadratic.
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
		if other.hash == last.hash && r.compareNames(other, last) == 0 {
			r.duplicate(last.at)
			return true
		}
	}
	return false
}

func (r *Reader) dropNames(base int) {
	if len(r.names)-base > fewNames {
		r.sortNames(r.names[base:])
	}
	r.names = r.names[:base]
}

func (r *Reader) sortNames(names []seenName) {
	slices.SortFunc(names, r.compareNames)
	for i := 1; i < len(names); i++ {
		if r.compareNames(names[i-1], names[i]) == 0 {
			r.duplicate(max(names[i-1].at, names[i].at))
			return
		}
	}
}

func (r *Reader) compareNames(a, b seenName) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return strings.Compare(unquote(r.text[a.at:quotedEnd(r.text, a.at)]), unquote(r.text[b.at:quotedEnd(r.text, b.at)]))
}

func (r *Reader) duplicate(at int) { r.stop(Malformed, quotedEnd(r.text, at), errDuplicate) }

package wire

import (
	"math/bits"
	"unsafe"
)

// nameTable finds the position of a string in a fixed list: the member names of
// an object, or the values of an enum.
type nameTable struct {
	entries []nameEntry // followed by a sentinel that matches nothing
	slots   []int32     // a hash table of positions, in which the sentinel marks a free slot
}

const notFound = -1

// nameEntry holds a name as it stands in compact JSON, quotes included, as
// masked words that can be compared with the text in a few instructions. A name
// that is too long for the words never matches that way, and is found by its hash.
type nameEntry struct {
	words, masks [3]uint64
	size         int
	bit          uint64 // 1 << its position, which is 0 from position 64 on
	name         string
	hash         uint64
}

// newNameTable indexes names, each of which is followed by suffix in the text.
func newNameTable(names []string, suffix string) nameTable {
	t := nameTable{entries: make([]nameEntry, len(names)+1), slots: make([]int32, 4<<bits.Len(uint(len(names))))}
	sentinel := int32(len(names))
	t.entries[sentinel].words[0] = 1
	for i := range t.slots {
		t.slots[i] = sentinel
	}
	for n, name := range names {
		t.entries[n] = newNameEntry(n, name, Quote(name)+suffix)
		slot := t.slot(t.entries[n].hash)
		for t.slots[slot] != sentinel {
			slot = (slot + 1) & (len(t.slots) - 1)
		}
		t.slots[slot] = int32(n)
	}
	return t
}

func newNameEntry(n int, name, text string) nameEntry {
	e := nameEntry{size: len(text), bit: 1 << n, name: name, hash: hashOf(name)}
	if e.size > 8*len(e.words) {
		e.words[0] = 1
		return e
	}
	for i, c := range []byte(text) {
		e.words[i/8] |= uint64(c) << (i % 8 * 8)
		e.masks[i/8] |= 0xFF << (i % 8 * 8)
	}
	return e
}

// differs returns 0 if the entry stands at i in padded text.
func (e *nameEntry) differs(text string, i int) uint64 {
	return (word(text, i)&e.masks[0] ^ e.words[0]) | (word(text, i+8)&e.masks[1] ^ e.words[1]) | (word(text, i+16)&e.masks[2] ^ e.words[2])
}

// isAt is a form of differs that is quicker when the entry is often not there.
func (e *nameEntry) isAt(text string, i int) bool {
	return word(text, i)&e.masks[0] == e.words[0] && (word(text, i+8)&e.masks[1]^e.words[1])|(word(text, i+16)&e.masks[2]^e.words[2]) == 0
}

// entry returns entries[n]. The caller makes sure that it exists.
func (t *nameTable) entry(n int) *nameEntry {
	return (*nameEntry)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.entries)), n*int(unsafe.Sizeof(nameEntry{}))))
}

func (t *nameTable) sentinel() int { return len(t.entries) - 1 }

func (t *nameTable) slot(hash uint64) int { return int(hash >> 32 * uint64(len(t.slots)) >> 32) }

// firstCandidate returns the first position that find would try.
func (t *nameTable) firstCandidate(hash uint64) int { return int(t.slots[t.slot(hash)]) }

func (t *nameTable) find(name string, hash uint64) int {
	for slot := t.slot(hash); int(t.slots[slot]) != t.sentinel(); slot = (slot + 1) & (len(t.slots) - 1) {
		if e := &t.entries[t.slots[slot]]; e.hash == hash && e.name == name {
			return int(t.slots[slot])
		}
	}
	return notFound
}

// hashMultiplier is odd and has well-mixed bits: it is 2^64 over the golden ratio.
const hashMultiplier = 0x9E3779B97F4A7C15

// scanName returns the first position from i on where padded text is not plain.
// If a closing quote stands there, the hash is [hashOf] the text before it.
func scanName(text string, i int) (end int, hash uint64) {
	for ; ; i += 8 {
		w := word(text, i)
		if m := notPlain(w); m != 0 {
			return i + bits.TrailingZeros64(m)>>3, (hash + w&(m^(m-1))) * hashMultiplier
		}
		hash = (hash + w) * hashMultiplier
	}
}

// hashOf hashes a name and a closing quote, a word at a time. Only the high
// bits of the hash depend on all of the name.
func hashOf(name string) (hash uint64) {
	i := 0
	for ; i+8 <= len(name); i += 8 {
		hash = (hash + word(name, i)) * hashMultiplier
	}
	return (hash + (lastBytes(name, i) | '"'<<((len(name)-i)*8))) * hashMultiplier
}

package wire

import "math/bits"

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

func (t *nameTable) slot(hash uint64) int { return int(hash>>32) & (len(t.slots) - 1) }

// firstCandidate returns the first position that find would try.
func (t *nameTable) firstCandidate(hash uint64) int { return int(t.slots[t.slot(hash)]) }

func (t *nameTable) find(name string, hash uint64) int {
	for slot := t.slot(hash); int(t.slots[slot]) != len(t.entries)-1; slot = (slot + 1) & (len(t.slots) - 1) {
		if e := &t.entries[t.slots[slot]]; e.hash == hash && e.name == name {
			return int(t.slots[slot])
		}
	}
	return notFound
}

// hashName hashes the length and both ends of a name. Eight bytes must be
// readable from the start of the name, even if it is shorter.
func hashName(name string) uint64 {
	h := word(name, 0)
	if n := len(name); n < 8 {
		h &= 1<<(n*8&63) - 1
	} else {
		h += bits.RotateLeft64(word(name, n-8), 29) + uint64(n)
	}
	return (h ^ h>>31) * 0x9E3779B97F4A7C15
}

// hashOf is hashName for any string.
func hashOf(name string) uint64 {
	if len(name) < 8 {
		var padded [8]byte
		return hashName(unsafeString(padded[:])[:copy(padded[:], name)])
	}
	return hashName(name)
}

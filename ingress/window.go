package ingress

import "hash/maphash"

// A window is the set of the most recently added keys. It is a ring buffer with
// hash chains that run from newer keys to older ones. A chain ends at the first
// overwritten entry, so eviction costs nothing, and a lookup usually costs one
// cache miss. A map would cost several, all under the inbox's lock.
type window struct {
	ring   []windowEntry // key number n is at (n-1) % len(ring)
	newest []int64       // by hash: a key's number, or 0; its length is a power of two
	added  int64         // the last key's number
}

type windowEntry struct {
	key     Key
	version int
	older   int64 // The number of the next key in the hash chain.
}

// windowSeed keeps a sender from choosing ids that share a chain.
var windowSeed = maphash.MakeSeed()

func (w *window) chain(key *Key) *int64 {
	return &w.newest[maphash.Bytes(windowSeed, key[:])&uint64(len(w.newest)-1)]
}

func (w *window) entry(number int64) *windowEntry { return &w.ring[(number-1)%int64(len(w.ring))] }

func (w *window) find(key *Key) *windowEntry {
	if w.added == 0 {
		return nil
	}
	for n := *w.chain(key); n > w.added-int64(len(w.ring)); n = w.entry(n).older {
		if w.entry(n).key == *key {
			return w.entry(n)
		}
	}
	return nil
}

func (w *window) add(key *Key, version, capacity int) {
	if len(w.ring) < capacity {
		w.grow()
	}
	w.added++
	*w.entry(w.added) = windowEntry{key: *key, version: version}
	w.link(w.added)
}

// grow makes room for one more key, and keeps most chains empty.
func (w *window) grow() {
	w.ring = append(w.ring, windowEntry{})
	if 2*len(w.ring) > len(w.newest) {
		w.newest = make([]int64, max(64, 2*len(w.newest)))
		for n := range w.added {
			w.link(n + 1)
		}
	}
}

func (w *window) link(number int64) {
	entry := w.entry(number)
	chain := w.chain(&entry.key)
	entry.older, *chain = *chain, number
}

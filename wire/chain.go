package wire

import "unicode/utf8"

// chain is the path through a DFA that the most ASCII characters take. It is the
// only path for a pattern such as ^[A-Z]{2}-[0-9]{6}$. On it, the state after each
// character is known in advance, so the look-ups need not wait for each other.
type chain struct {
	refused [256]uint64 // for each byte, a bit for each position where it leaves the chain
	lengths uint64      // bit n-1 is set if a match may end after n characters
}

const maxChain = 64

// newChain returns nil if no match ends within the chain.
func newChain(d *dfa) *chain {
	c := new(chain)
	for char := range c.refused {
		c.refused[char] = 1<<maxChain - 1
	}
	for position, state := 0, uint16(d.start); position < maxChain; position++ {
		successor := d.mainSuccessor(state)
		if successor == 0 {
			break
		}
		for char := range utf8.RuneSelf {
			if d.next[state+d.ascii[char]] == successor {
				c.refused[char] &^= 1 << position
			}
		}
		state = successor
		c.lengths |= uint64(d.next[state]) << position
	}
	if c.lengths == 0 {
		return nil
	}
	return c
}

// mainSuccessor returns the state that the most ASCII characters lead to, or 0
// if all of them lead to "no match".
func (d *dfa) mainSuccessor(state uint16) (successor uint16) {
	counts := map[uint16]int{}
	for _, column := range d.ascii {
		if next := d.next[state+column]; next != 0 {
			if counts[next]++; counts[next] > counts[successor] {
				successor = next
			}
		}
	}
	return successor
}

// accepts reports whether s follows the chain to a match. It uses the Shift-Or algorithm.
func (c *chain) accepts(s string) bool {
	last := uint(len(s) - 1)
	if last >= maxChain || c.lengths>>last&1 == 0 {
		return false
	}
	var state uint64
	i := 0
	for ; i+4 <= len(s); i += 4 {
		a := c.refused[byteAt(s, i)]<<1 | c.refused[byteAt(s, i+1)]
		b := c.refused[byteAt(s, i+2)]<<1 | c.refused[byteAt(s, i+3)]
		state = state<<4 | a<<2 | b
	}
	for ; i < len(s); i++ {
		state = state<<1 | c.refused[s[i]]
	}
	return state>>last&1 == 0
}

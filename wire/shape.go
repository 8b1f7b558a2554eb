package wire

import (
	"math/bits"
)

// UnknownMemberPolicy says what [Reader.Next] does with members that a shape does not name.
type UnknownMemberPolicy uint8

// The ways to treat a member that is not declared.
const (
	KeepUnknown   UnknownMemberPolicy = iota // gather it in Cursor.Unknown
	RefuseUnknown                            // refuse the object
	ReportUnknown                            // stop at it, with Cursor.Member set to UnknownMember
)

// UnknownMember is the [Cursor.Member] of a member that the shape does not name.
const UnknownMember = -1

// Shape lists the declared members of an object, for [Reader.Object].
type Shape struct {
	members   []member // and one more that matches nothing
	slots     []int32  // a hash table of member numbers; that last one marks a free slot
	required  uint64   // of the first 64 members
	alsoNeeds []int    // the required members after those
	policy    UnknownMemberPolicy
}

// member holds a name as it stands in compact JSON, from its opening quote to
// its colon, as masked words. A longer name than they hold matches nothing.
type member struct {
	words, masks [3]uint64
	size         int
	bit          uint64 // in Cursor.seen; 0 from member 64 on
	name         string
	hash         uint64
}

// differs is 0 if the member's name stands at i in padded text.
func (m *member) differs(text string, i int) uint64 {
	return (word(text, i)&m.masks[0] ^ m.words[0]) | (word(text, i+8)&m.masks[1] ^ m.words[1]) | (word(text, i+16)&m.masks[2] ^ m.words[2])
}

func newMember(n int, name string) member {
	quoted := Quote(name) + ":"
	m := member{size: len(quoted), bit: 1 << n, name: name, hash: hashOf(name)}
	if m.size > 8*len(m.words) {
		m.words[0] = 1
		return m
	}
	for i, c := range []byte(quoted) {
		m.words[i/8] |= uint64(c) << (i % 8 * 8)
		m.masks[i/8] |= 0xFF << (i % 8 * 8)
	}
	return m
}

// NewShape numbers the members from 0, in the order that they usually come in.
// Each name follows a mark: "!" for a required member and "?" for any other.
func NewShape(policy UnknownMemberPolicy, marked ...string) *Shape {
	s := &Shape{
		members: make([]member, len(marked)+1),
		slots:   make([]int32, 4<<bits.Len(uint(len(marked)))),
		policy:  policy,
	}
	free := int32(len(marked))
	s.members[free].words[0] = 1
	for i := range s.slots {
		s.slots[i] = free
	}
	for n, name := range marked {
		s.members[n] = newMember(n, name[1:])
		switch {
		case name[0] == '!' && n < 64:
			s.required |= 1 << n
		case name[0] == '!':
			s.alsoNeeds = append(s.alsoNeeds, n)
		}
		slot := s.slot(s.members[n].hash)
		for s.slots[slot] != free {
			slot = (slot + 1) & (len(s.slots) - 1)
		}
		s.slots[slot] = int32(n)
	}
	return s
}

// MapShape is the shape of an object that declares no member.
var MapShape = NewShape(ReportUnknown)

func (s *Shape) slot(hash uint64) int { return int(hash>>32) & (len(s.slots) - 1) }

// likely returns the first member that find would try.
func (s *Shape) likely(hash uint64) int { return int(s.slots[s.slot(hash)]) }

func (s *Shape) find(name string, hash uint64) int {
	for slot := s.slot(hash); int(s.slots[slot]) != len(s.members)-1; slot = (slot + 1) & (len(s.slots) - 1) {
		if m := &s.members[s.slots[slot]]; m.hash == hash && m.name == name {
			return int(s.slots[slot])
		}
	}
	return UnknownMember
}

// Declares reports whether name is one of the shape's members.
func (s *Shape) Declares(name string) bool { return s.find(name, hashOf(name)) != UnknownMember }

// hashName hashes the length and both ends of a name, after whose start eight
// bytes must be readable.
func hashName(name string) uint64 {
	h := word(name, 0)
	if n := len(name); n < 8 {
		h &= 1<<(n*8&63) - 1
	} else {
		h += bits.RotateLeft64(word(name, n-8), 29) + uint64(n)
	}
	return (h ^ h>>31) * 0x9E3779B97F4A7C15
}

func hashOf(name string) uint64 {
	if len(name) < 8 {
		var padded [8]byte
		return hashName(view(padded[:])[:copy(padded[:], name)])
	}
	return hashName(name)
}

package wire

import "unsafe"

// Cursor is the state of one object that is being read. The zero value stands before the object.
type Cursor struct {
	// Member is the index in [Shape.Members] of the member that [Reader.Next]
	// stopped at, or [UnknownMember].
	Member int

	guess   int    // the member that is likely to come next
	seen    uint64 // a bit for each of the first 64 members
	keyEnd  int    // of the text that Peek returned
	entered bool
	extra   cursorExtra
}

// cursorExtra is the state that only objects with unknown or very many members need.
type cursorExtra struct {
	names     nameSet
	from, to  int      // the latest run of unknown members
	irregular bool     // whether any of them has white space or deep nesting
	base      int      // where the earlier runs start in Reader.runs
	seen      []uint64 // a bit for each member from index 64 on
}

// maxAbsent is how many optional members Next tries in turn before it looks a name up.
const maxAbsent = 2

// Next moves to the value of an object's next member, which the caller must
// read. The first call enters the object. At its end, Next checks that the
// required members were there, and returns false.
func (r *Reader) Next(o *Cursor, shape *Shape) bool {
	s, text, i := shape.cache.Load(), r.text, r.pos
	switch c := byteAt(text, i); {
	case !o.entered:
		if c != '{' || r.depthLeft == 0 || s == nil {
			return r.next(o, shape)
		}
	case c == '}' && s.required&^o.seen|o.extra.names.filter|uint64(len(s.requiredRest)) == 0:
		r.pos = i + 1
		r.depthLeft++
		return false
	case c != ',':
		return r.next(o, shape)
	}
	// Members usually come in the declared order, with some optional ones absent.
	n := o.guess
	m := s.entry(n)
	for !m.isAt(text, i+1) {
		if m.bit&s.optional == 0 || n == o.guess+maxAbsent {
			return r.next(o, shape)
		}
		n++
		m = s.entry(n)
	}
	if i += 1 + m.size; m.bit&^o.seen == 0 || byteAt(text, i) <= ' ' {
		return r.next(o, shape)
	}
	if !o.entered {
		o.entered = true
		r.depthLeft--
	}
	r.pos, o.Member, o.guess = i, n, n+1
	o.seen |= m.bit
	return true
}

// Peek returns the next size bytes, which may not be more than [MaxPeek]. If they
// are a comma, a member's quoted name and a colon, [Reader.Enter] can move past
// them. That is a shortcut for Next, which compiles to a few instructions.
func (r *Reader) Peek(o *Cursor, size int) string {
	next := stringAt(unsafe.Add(unsafe.Pointer(unsafe.StringData(r.text)), r.pos), size)
	o.keyEnd = r.pos + size
	return next
}

// The limits of [Reader.Peek] and [Reader.Enter].
const (
	MaxPeek        = padding - 1
	MaxEnterMember = 63
)

// Enter moves to the value of member n, whose key Peek has returned. If it returns false
// it has changed nothing, and Next must be called instead.
func (r *Reader) Enter(o *Cursor, n int) bool {
	if o.seen&(1<<n) != 0 || byteAt(r.text, o.keyEnd) <= ' ' {
		return false
	}
	r.pos, o.guess = o.keyEnd, n+1
	o.seen |= 1 << n
	return true
}

// next is the general case of Next: members in any order, with any white space.
func (r *Reader) next(o *Cursor, shape *Shape) bool {
	s, text := shape.index(), r.text
	for i := r.pos; ; i = r.pos {
		first := !o.entered
		if first {
			if byteAt(text, i) != '{' || r.depthLeft == 0 {
				r.Refuse()
				return false
			}
			o.entered = true
			r.depthLeft--
		} else if i = skipSpace(text, i); byteAt(text, i) != ',' {
			return r.leave(o, s, i, true)
		}
		if i = skipSpace(text, i+1); byteAt(text, i) != '"' {
			return r.leave(o, s, i, first)
		}

		n, start := o.guess, i
		if m := s.entry(n); m.isAt(text, i) {
			i += m.size
		} else {
			end, hash := scanName(text, i+1)
			if i = end + 2; !endsName(text, end) {
				n, hash, i = r.findIrregularName(o, s, start)
			} else if n = s.firstCandidate(hash); n == s.sentinel() {
				n = notFound
			} else if s.entry(n).differs(text, start) != 0 {
				n = s.find(between(text, start+1, end), hash)
			}
			if n == notFound {
				if r.unknownMember(o, s.policy, hash, start, i) {
					return true
				}
				continue
			}
		}

		if bit := uint64(1) << n; bit&^o.seen != 0 {
			o.seen |= bit
		} else if n < 64 || !o.extra.markSeen(n) {
			r.stop(Malformed, i, errDuplicate)
			return false
		}
		if byteAt(text, i) == ' ' {
			i++
		}
		r.pos, o.Member, o.guess = skipSpace(text, i), n, n+1
		return true
	}
}

// findIrregularName looks up a name that is not plain or not directly followed
// by its colon. It also returns its hash and the position after the colon.
func (r *Reader) findIrregularName(o *Cursor, s *shapeIndex, start int) (n int, hash uint64, next int) {
	r.irregular = false
	name, next := r.memberName(start)
	hash, o.extra.irregular = hashOf(name), o.extra.irregular || r.irregular
	return s.find(name, hash), hash, next
}

// unknownMember handles a member that the shape does not declare, given where it
// starts and where its colon ends. It reports whether the caller is to read it.
func (r *Reader) unknownMember(o *Cursor, policy UnknownMemberPolicy, hash uint64, start, i int) bool {
	if o.extra.names.filter == 0 {
		o.extra.names.base = len(r.names)
	}
	if o.extra.names.add(r, hash, start) && r.isDuplicate(o.extra.names.base) || r.fault != nil {
		return false
	}
	r.irregular = false
	r.pos, r.name, o.Member = r.space(i), start, UnknownMember
	switch policy {
	case KeepUnknown:
		r.KeepMember(o)
	case RefuseUnknown:
		r.Refuse()
	case ReportUnknown:
		return true
	}
	return false
}

// Name returns the name of the member that Next reported as [UnknownMember].
func (r *Reader) Name() string {
	value := r.pos
	r.pos = r.name
	name := r.String()
	r.pos = value
	return name
}

// shallowDepth is how many levels an unknown member may have and still be copied
// to a writer without a count of its depth.
const shallowDepth = 16

// KeepMember adds the member that Next reported as [UnknownMember] to the unknown ones.
func (r *Reader) KeepMember(o *Cursor) {
	c, start := &o.extra, r.name
	r.pos = r.skip(r.pos)
	c.irregular = c.irregular || r.irregular
	switch {
	case c.to == 0:
		c.base, c.from = len(r.runs), start
	case start == c.to+1:
	case skipSpace(r.text, c.to+1) == start:
		c.irregular = true
	default:
		r.runs, c.from = append(r.runs, [2]int{c.from, c.to}), start
	}
	c.to = r.pos
}

func (c *cursorExtra) markSeen(n int) (first bool) {
	if c.has(n) {
		return false
	}
	for len(c.seen) < n/64 {
		c.seen = append(c.seen, 0)
	}
	c.seen[n/64-1] |= 1 << (n % 64)
	return true
}

func (c *cursorExtra) has(n int) bool { return len(c.seen) >= n/64 && c.seen[n/64-1]&(1<<(n%64)) != 0 }

// leave ends the object at i, or refuses it.
func (r *Reader) leave(o *Cursor, s *shapeIndex, i int, mayEnd bool) bool {
	if r.text[i] != '}' || !mayEnd {
		r.Refuse()
		return false
	}
	r.pos = i + 1
	r.depthLeft++
	if o.extra.names.filter != 0 {
		r.endNames(o.extra.names.base)
	}
	r.Check(s.required&^o.seen == 0)
	for _, n := range s.requiredRest {
		r.Check(o.extra.has(n))
	}
	return false
}

// Unknown returns the members that were kept, once Next has returned false.
func (r *Reader) Unknown(o *Cursor) Unknown {
	if o.extra.to == 0 {
		return Unknown{}
	}
	return r.gather(&o.extra)
}

func (r *Reader) gather(c *cursorExtra) Unknown {
	if r.fault != nil {
		return Unknown{}
	}
	runs := append(r.runs, [2]int{c.from, c.to})
	r.runs, runs = runs[:c.base], runs[c.base:]
	size := 0
	for _, run := range runs {
		size += 1 + run[1] - run[0]
	}
	var text string
	if len(runs) == 1 {
		text = r.copyString(r.text[c.from-1 : c.to])
	} else {
		joined := r.reserve(size)
		for _, run := range runs {
			joined = append(append(joined, ','), r.text[run[0]:run[1]]...)
		}
		text = r.commit(joined)
	}
	if !c.irregular {
		text = text[1:]
	}
	return Unknown{text}
}

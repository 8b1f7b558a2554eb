package wire

import "unsafe"

// Cursor is the state of one object that is being read.
type Cursor struct {
	// Member is the index in [Shape.Members] of the member that [Reader.Next]
	// stopped at, or [UnknownMember].
	Member int

	shape     *shapeIndex
	guess     int    // the member that is likely to come next
	separator byte   // what precedes the next member
	seen      uint64 // a bit for each of the first 64 members
	extra     cursorExtra
}

// cursorExtra is the state that only objects with unknown or very many members need.
type cursorExtra struct {
	names     nameSet
	from, to  int      // the latest run of unknown members
	irregular bool     // whether any of them has white space or deep nesting
	base      int      // where the earlier runs start in Reader.runs
	seen      []uint64 // a bit for each member from index 64 on
}

// Object enters an object. The caller must call [Reader.Next] until it returns
// false, and read one value after each true.
func (r *Reader) Object(o *Cursor, shape *Shape) {
	o.shape, o.separator = shape.index(), '{'
	if r.depthLeft--; r.depthLeft < 0 {
		r.pos = r.end() // where Next refuses
	}
}

// maxAbsent is how many optional members Next tries in turn before it looks a name up.
const maxAbsent = 2

// Next moves to the value of the next member. At the end of the object it
// checks that the required members were there, and returns false.
func (r *Reader) Next(o *Cursor) bool {
	text, i := r.text, r.pos
	if c := byteAt(text, i); c == o.separator {
		// Members usually come in the declared order, with some optional ones absent.
		for n, last := o.guess, o.guess+maxAbsent; ; n++ {
			m := &o.shape.entries[n]
			if m.differs(text, i+1) == 0 {
				if i += 1 + m.size; m.bit&^o.seen == 0 || byteAt(text, i) <= ' ' {
					break
				}
				r.pos, o.Member, o.guess, o.seen, o.separator = i, n, n+1, o.seen|m.bit, ','
				return true
			}
			if m.bit&o.shape.optional == 0 || n == last {
				break
			}
		}
	} else if c == '}' && o.separator == ',' && o.shape.required&^o.seen|o.extra.names.filter == 0 && o.shape.requiredRest == nil {
		r.pos = i + 1
		r.depthLeft++
		return false
	}
	return r.next(o)
}

// Follows reports whether key, which is a comma followed by a quoted name and a
// colon of at most [MaxKeySize] bytes, comes next. With [Reader.Enter] it is a
// shortcut for Next: both are inlined, and a constant key compiles to a few instructions.
func (r *Reader) Follows(key string) bool {
	at, last := unsafe.Add(unsafe.Pointer(unsafe.StringData(r.text)), r.pos), len(key)-8
	if uint(last) > 8 {
		return unsafe.String((*byte)(at), len(key)) == key
	}
	want := unsafe.Pointer(unsafe.StringData(key))
	return *(*[8]byte)(at) == *(*[8]byte)(want) && *(*[8]byte)(unsafe.Add(at, last)) == *(*[8]byte)(unsafe.Add(want, last))
}

// The limits of [Reader.Follows] and [Reader.Enter].
const (
	MaxKeySize     = 8 * len(nameEntry{}.words)
	MaxEnterMember = 63
)

// Enter moves to the value of member n, whose key follows. If it returns false
// it has changed nothing, and Next must be called instead.
func (r *Reader) Enter(o *Cursor, n int) bool {
	value := r.pos + 1 + o.shape.entries[n].size
	if o.seen&(1<<n) != 0 || byteAt(r.text, value) <= ' ' {
		return false
	}
	r.pos, o.guess = value, n+1
	o.seen |= 1 << n
	return true
}

// next is the general case of Next: members in any order, with any white space.
func (r *Reader) next(o *Cursor) bool {
	text := r.text
	for i := r.pos; ; i = r.pos {
		if i = skipSpace(text, i); byteAt(text, i) != o.separator {
			return r.leave(o, i, o.separator == ',')
		}
		if i = skipSpace(text, i+1); byteAt(text, i) != '"' {
			return r.leave(o, i, o.separator == '{')
		}
		o.separator = ','

		n, start := o.guess, i
		if m := &o.shape.entries[n]; word(text, i)&m.masks[0] == m.words[0] && m.differs(text, i) == 0 {
			i += m.size
		} else {
			end, hash := scanName(text, i+1)
			name := between(text, i+1, end)
			if i = end + 2; !endsName(text, end) {
				r.irregular = false
				name, i = r.memberName(start)
				hash, o.extra.irregular = hashOf(name), o.extra.irregular || r.irregular
			}
			n = o.shape.find(name, hash)
			if n == notFound {
				if r.unknownMember(o, hash, start, i) {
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

// unknownMember handles a member that the shape does not declare, given where it
// starts and where its colon ends. It reports whether the caller is to read it.
func (r *Reader) unknownMember(o *Cursor, hash uint64, start, i int) bool {
	if o.extra.names.filter == 0 {
		o.extra.names.base = len(r.names)
	}
	if o.extra.names.add(r, hash, start) && r.isDuplicate(o.extra.names.base) || r.fault != nil {
		return false
	}
	r.irregular = false
	r.pos, r.name, o.Member = r.space(i), start, UnknownMember
	switch o.shape.policy {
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
	r.deepBelow = r.depthLeft - shallowDepth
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
func (r *Reader) leave(o *Cursor, i int, mayEnd bool) bool {
	if r.text[i] != '}' || !mayEnd {
		r.Refuse()
		return false
	}
	r.pos = i + 1
	r.depthLeft++
	if o.extra.names.filter != 0 {
		r.endNames(o.extra.names.base)
	}
	r.Check(o.shape.required&^o.seen == 0)
	for _, n := range o.shape.requiredRest {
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

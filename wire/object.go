package wire

import "slices"

// Cursor is the state of one object that is being read.
type Cursor struct {
	// Member is the number, in the shape, of the member that Next stopped at.
	Member int

	shape     *Shape
	guess     int  // the member that is likely to come next
	separator byte // what comes before the next member
	seen      uint64
	rare      rareCursor
}

// rareCursor is what only objects with unknown or very many members need.
type rareCursor struct {
	names    nameSet
	from, to int      // the latest run of unknown members
	loose    bool     // some of them have white space or deep nesting
	earlier  []byte   // the runs before it, joined, after one spare byte
	seen     []uint64 // members from number 64 on
}

// Object enters an object. The caller must call [Reader.Next] until it returns
// false, and read one value after each true.
func (r *Reader) Object(o *Cursor, shape *Shape) {
	o.shape, o.separator = shape, '{'
	r.enter('{')
}

// Next moves to the value of the next member. At the end of the object it
// checks that the required members were there, and returns false.
func (r *Reader) Next(o *Cursor) bool {
	text := r.text
	for i := r.pos; ; {
		if text[i] != o.separator {
			if i = skipSpace(text, i); text[i] != o.separator {
				return r.leave(o, i)
			}
		}
		if i++; text[i] != '"' {
			if i = skipSpace(text, i); text[i] != '"' {
				if o.separator == '{' {
					return r.leave(o, i)
				}
				r.unexpected(i)
				return false
			}
		}
		o.separator = ','

		n := o.guess
		m := &o.shape.members[n]
		if (word(text, i)&m.masks[0]^m.words[0])|(word(text, i+8)&m.masks[1]^m.words[1]) == 0 &&
			(len(m.quoted) <= 16 || text[i:min(i+len(m.quoted), len(text))] == m.quoted) {
			i += len(m.quoted)
		} else if n, i = r.lookUp(o, i); n == Other {
			if o.shape.strangers == Keep || r.fault != nil {
				continue
			}
			o.Member = Other
			return true
		}

		if bit := uint64(1) << n; o.seen&bit == 0 && bit != 0 {
			o.seen |= bit
		} else if n < 64 || !o.rare.see(n) {
			r.stop(Malformed, i, errDuplicate)
			return false
		}
		if text[i] <= ' ' {
			i = skipSpace(text, i)
		}
		r.pos, o.Member, o.guess = i, n, n+1
		return true
	}
}

// lookUp reads the name at i and returns its number, with the position after
// the colon. A member to keep is read whole.
func (r *Reader) lookUp(o *Cursor, i int) (n, next int) {
	r.loose = false
	name, next := r.memberName(i)
	hash := hashName(name)
	if n = o.shape.find(name, hash); n != Other {
		return n, next
	}
	if o.rare.names.filter == 0 {
		o.rare.names.base = len(r.names)
	}
	o.rare.names.filter = r.addName(o.rare.names, hash, i)
	if r.fault != nil {
		return Other, r.pos
	}
	r.pos = r.space(next)
	switch o.shape.strangers {
	case Keep:
		r.keepMember(o, i)
	case Refuse:
		r.Refuse()
	case Ask:
		r.name = name
		o.rare.from = i
	}
	return Other, r.pos
}

// Name returns the name of the member that Next reported as [Other].
func (r *Reader) Name() string { return r.name }

// Keep adds the member that Next reported as [Other] to the unknown ones.
func (r *Reader) Keep(o *Cursor) {
	start := o.rare.from
	o.rare.from = o.rare.to
	r.keepMember(o, start)
	o.rare.flush(r.text)
}

// shallow is how many levels an unknown member may have and still be copied
// to a writer without a count of its depth.
const shallow = 16

func (r *Reader) keepMember(o *Cursor, start int) {
	r.floor = r.room - shallow
	r.pos = r.skip(r.pos)
	c := &o.rare
	c.loose = c.loose || r.loose
	if start != c.to+1 || c.from == c.to {
		if c.from != c.to && skipSpace(r.text, c.to+1) == start {
			c.loose = true
		} else {
			c.flush(r.text)
			c.from = start
		}
	}
	c.to = r.pos
}

func (c *rareCursor) flush(text string) {
	if c.from != c.to {
		c.earlier = append(append(slices.Grow(c.earlier, 64+c.to-c.from), ','), text[c.from:c.to]...)
		c.from = c.to
	}
}

func (c *rareCursor) see(n int) (first bool) {
	if c.has(n) {
		return false
	}
	for len(c.seen) < n/64 {
		c.seen = append(c.seen, 0)
	}
	c.seen[n/64-1] |= 1 << (n % 64)
	return true
}

func (c *rareCursor) has(n int) bool { return len(c.seen) >= n/64 && c.seen[n/64-1]&(1<<(n%64)) != 0 }

func (r *Reader) leave(o *Cursor, i int) bool {
	if r.text[i] != '}' {
		r.unexpected(i)
		return false
	}
	r.pos = i + 1
	r.room++
	if o.rare.names.filter != 0 {
		r.dropNames(o.rare.names.base)
	}
	r.Check(o.shape.required&^o.seen == 0)
	for _, n := range o.shape.alsoNeeds {
		r.Check(o.rare.has(n))
	}
	return false
}

// Unknown returns the members that were kept, once Next has returned false.
func (r *Reader) Unknown(o *Cursor) Unknown {
	if o.rare.to == 0 {
		return Unknown{}
	}
	return r.gather(o)
}

func (r *Reader) gather(o *Cursor) Unknown {
	if r.fault != nil {
		return Unknown{}
	}
	c := &o.rare
	var text string
	if c.earlier == nil {
		text = r.text[c.from-1 : c.to]
	} else {
		if o.shape.strangers == Keep {
			c.flush(r.text)
		}
		text = view(c.earlier)
	}
	if !c.loose {
		text = text[1:]
	}
	return Unknown{text}
}

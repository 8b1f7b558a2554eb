package wire

import "encoding/json"

// Unknown writes the members that were kept when the object was read.
func (w *Writer) Unknown(u Unknown) {
	if u.text != "" {
		w.unknown(u)
	}
}

func (w *Writer) unknown(u Unknown) {
	text, plain := u.members()
	if plain && w.depthLeft >= shallowDepth {
		w.put(text)
		w.buf = append(w.buf, ',')
		return
	}
	start := len(w.buf)
	w.buf = append(append(append(w.buf, '{'), text...), '}')
	w.depthLeft++
	if w.verify(start) {
		w.buf = append(append(w.buf[:start], w.buf[start+1:len(w.buf)-1]...), ',')
	}
	w.depthLeft--
}

// Raw writes JSON text, which it checks as a Reader would.
func (w *Writer) Raw(text json.RawMessage) {
	if len(text) == 0 {
		w.Missing()
		return
	}
	start := len(w.buf)
	w.put(unsafeString(text))
	if w.verify(start) {
		w.buf = append(w.buf, ',')
	}
}

// verify checks and compacts the value from start on, or else puts null there.
func (w *Writer) verify(start int) bool {
	r := &w.raw
	r.fill(unsafeString(w.buf[start:]))
	r.limits, r.depthLeft, r.pos, r.irregular = w.limits, w.depthLeft, 0, false
	if r.pos = r.space(r.skip(r.space(0))); r.pos < r.end() {
		r.stop(Malformed, r.pos, errTrailing)
	}
	fault := r.fault
	switch {
	case fault != nil:
		w.buf = w.buf[:start]
		if fault.Class == TooLarge {
			w.exceed(fault.problem)
		}
		w.unwritable(fault.problem)
	case r.irregular:
		w.buf = appendCompact(w.buf[:start], r.text[:r.pos])
	}
	r.resetText()
	return fault == nil
}

// Canonical has write write one value, and puts that value in the form of
// [AppendCanonical]. Strings, integers and booleans already have that form.
func (w *Writer) Canonical(write func()) {
	start := len(w.buf)
	if write(); w.fault == nil {
		value := AppendCanonical(nil, w.buf[start:len(w.buf)-1])
		w.buf = append(append(w.buf[:start], value...), ',')
	}
}

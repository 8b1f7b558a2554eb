package eventcontract

import "github.com/eventcontract/eventcontract/wire"

// Payload is the Data type of a generated package.
type Payload[T any] interface {
	// EventCodec returns the type's contract, whatever the receiver holds.
	EventCodec() *Codec[T]
}

// Codec ties a [Spec] to a Go type. It is for generated code.
type Codec[T any] struct {
	Spec
	Read    func(*wire.Reader) T
	Write   func(*wire.Writer, T)
	Key     func(*wire.Writer, T) // writes the values of x-key; nil if there is none
	Tenants func(T) []string      // the members marked x-tenant; nil if there is none
}

func codecOf[T Payload[T]]() *Codec[T] {
	var zero T
	return zero.EventCodec()
}

// SpecOf returns the contract of the events that carry T.
func SpecOf[T Payload[T]]() *Spec { return &codecOf[T]().Spec }

// Unmarshal reads text into *v, which it leaves alone if the rule refuses the
// text. It is for generated code.
func Unmarshal[T any](s *Spec, rule wire.Ref, text []byte, v *T, decode func(*T, *wire.Reader)) error {
	value, err := readValue(s, rule, text, Limits{}, func(r *wire.Reader) (value T) {
		decode(&value, r)
		return value
	})
	if err == nil {
		*v = value
	}
	return err
}

func readValue[T any](s *Spec, rule wire.Ref, text []byte, limits Limits, read func(*wire.Reader) T) (T, error) {
	r := wire.NewReader(text, s.Rules, wire.Limits(limits))
	if value := read(r.Reader); r.Close() == nil {
		return value, nil
	}
	whole, err := wellFormed(text, wire.Limits(limits), s.showDeclared)
	if err != nil {
		var zero T
		return zero, err
	}
	return readWellFormed(s, rule, whole, limits, read)
}

func readWellFormed[T any](s *Spec, rule wire.Ref, text string, limits Limits, read func(*wire.Reader) T) (T, error) {
	r := wire.NewStringReader(text, s.Rules, wire.Limits(limits))
	value := read(r.Reader)
	if fault := r.Close(); fault != nil {
		var zero T
		return zero, s.explainData(rule, text, fault)
	}
	return value, nil
}

// Marshal writes a value of a rule, by the reader's rules. It is for generated code.
func Marshal(s *Spec, rule wire.Ref, encode func(*wire.Writer)) ([]byte, error) {
	w := wire.NewWriter(s.Rules, wire.Limits{}, false)
	defer w.Close()
	encode(w.Writer)
	text, fault := w.Finish()
	switch {
	case fault == nil:
		return clone(text), nil
	case fault.IsSchemaViolation():
		return nil, s.explainData(rule, string(text), fault)
	}
	return nil, faultError(fault, StagePayload, string(text), s.showDeclared)
}

// writeEvent appends an event whose envelope has been checked, and whose
// payload member is written by data. It returns dst itself with any error.
func (s *Spec) writeEvent(dst []byte, e *Envelope, timeText string, limits Limits, strict bool, data func(*wire.Writer)) ([]byte, error) {
	w := wire.NewWriter(s.Rules, wire.Limits(limits), strict)
	defer w.Close()
	w.Object()
	e.write(w.Writer, timeText)
	payloadAt := w.Len() + len(memberKeys[memberData])
	data(w.Writer)
	w.EndObject()
	out, fault := w.Finish()
	if fault != nil {
		return dst, s.explainWritten(e, string(out), payloadAt, fault)
	}
	if !holdsJSON(e.DataContentType) {
		if err := e.explain(string(out)); err != nil {
			return dst, err
		}
	}
	if dst == nil {
		return clone(out), nil
	}
	return append(dst, out...), nil
}

func (s *Spec) explainWritten(e *Envelope, text string, payloadAt int, fault *wire.Fault) error {
	if fault.Offset < payloadAt {
		return faultError(fault, StageEnvelope, text, e.showAttribute)
	}
	payload := text[payloadAt : len(text)-1]
	if fault.Offset -= payloadAt; fault.IsSchemaViolation() {
		return underData(s.explainData(s.Payload, payload, fault))
	}
	return underData(faultError(fault, StagePayload, payload, s.showDeclared))
}

// clone is quicker than bytes.Clone, which goes through append.
func clone(text []byte) []byte {
	out := make([]byte, len(text))
	copy(out, text)
	return out
}

package eventcontract

import (
	"slices"
	"strings"
	"sync"

	"github.com/eventcontract/eventcontract/wire"
)

// Spec is the contract of one event type, apart from its Go types. The
// generator fills it in; programs only read it.
type Spec struct {
	Type        string // the type attribute
	Name        string // the event's name, which all its versions share
	ContentType string // what New sets, if not application/json

	Rules   wire.Rules
	Payload wire.Ref
	Profile wire.Ref // 0 if the type has none

	Declared []string // the attributes that the profile names
	ReadOnly []string // those of them that no writer may write
	Tenant   []string // those of them that assert a tenant

	once     sync.Once
	gate     *gate
	profile  []ruleIn
	withheld []int // the members of the Envelope that a writer is not free to write
}

// permission is whether a writer may write an attribute.
type permission uint8

const (
	allowed    permission = iota
	passedOnly            // only as it was read
	forbidden
)

// prepared returns the gate, which it builds on first use.
func (s *Spec) prepared() *gate {
	s.once.Do(s.prepare)
	return s.gate
}

func (s *Spec) prepare() {
	if s.Profile != 0 {
		s.profile = ruleIn{s.Rules, s.Profile}.flatten()
	}
	s.gate = newGate(s.Type, s.profile)
	for n, name := range memberNames {
		// Of the attributes that New sets, only one marked read-only is withheld.
		if p := s.permission(name); p == forbidden || p == passedOnly && (n == memberSubject || n == memberDataSchema) {
			s.withheld = append(s.withheld, n)
		}
	}
}

func (s *Spec) permission(name string) permission {
	if slices.Contains(s.ReadOnly, name) {
		return forbidden
	}
	if s.Profile == 0 || slices.Contains(s.Declared, name) ||
		slices.ContainsFunc(s.profile, func(r ruleIn) bool { return r.matching(name) != nil }) {
		return allowed
	}
	return passedOnly
}

// admits is the quick way through checkEnvelope.
func (s *Spec) admits(e *Envelope) bool {
	return s.prepared().admits(e) && e.Type == s.Type
}

// checkEnvelope applies CloudEvents, the type and the profile, as a reader does.
func (s *Spec) checkEnvelope(e *Envelope, timeText string, limits Limits) error {
	if s.admits(e) {
		return nil
	}
	if err := e.conforms(limits); err != nil {
		return err
	}
	if e.Type != s.Type {
		return &Error{Stage: StageEnvelope, unknownType: true, Violations: []Violation{{
			Pointer: "/type", Rule: "const", Detail: "unknown type " + printable(e.Type, 200) + ", expected " + s.Type,
		}}}
	}
	text, err := s.gate.abridged(e).text(timeText, nil, limits)
	if err != nil {
		return err
	}
	return refuse(StageEnvelope, s.Rules.Explain(s.Profile, text, e.showAttribute, nil)...)
}

// respell finds a spelling of the time with which a profile takes an envelope
// that it has refused: the one that was read, or a fraction of a usual length.
func (s *Spec) respell(e *Envelope, strict bool, limits Limits) (timeText string, ok bool) {
	if !s.prepared().shut {
		return "", false
	}
	var candidates []string
	if read, _ := e.passed.get(memberNames[memberTime]); !strict || strings.HasSuffix(read.text, "Z") {
		candidates = append(candidates, read.text)
	}
	for _, zeros := range []string{"000", "000000", "0000000", "000000000"} {
		candidates = append(candidates, e.Time.Format("2006-01-02T15:04:05."+zeros+"Z07:00"))
	}
	for _, text := range candidates {
		if e.spelling(text) != "" && s.checkEnvelope(e, text, limits) == nil {
			return text, true
		}
	}
	return "", false
}

// restricted calls yield for the attributes of e that a writer is not free to write.
func (s *Spec) restricted(e *Envelope, yield func(attribute)) {
	for _, n := range s.withheld {
		if field := e.field(n); field != nil && *field != "" {
			yield(attribute{memberNames[n], String(*field)})
		} else if n == memberTime && hasTime(e.Time) {
			yield(attribute{name: memberNames[n]})
		}
	}
	for i := range e.extensions {
		if s.permission(e.extensions[i].name) != allowed {
			yield(e.extensions[i])
		}
	}
}

// notePassed records the undeclared attributes that e was read with, and the
// text of its time if the profile may insist on a spelling.
func (s *Spec) notePassed(e *Envelope, timeText string) {
	e.passed = nil
	s.restricted(e, func(a attribute) {
		if e.passed == nil {
			e.passed = e.extensions
		}
		if _, known := e.passed.search(a.name); !known {
			e.passed = e.passed.with(a.name, a.value)
		}
	})
	if s.gate.shut {
		e.passed = e.passed.with(memberNames[memberTime], String(timeText))
	}
}

// checkWriter refuses the attributes that a reader takes but a writer must not add.
func (s *Spec) checkWriter(e *Envelope) error {
	var violations []Violation
	s.restricted(e, func(a attribute) {
		v := Violation{Rule: "readOnly", Detail: "is never written on this type"}
		if s.permission(a.name) == passedOnly {
			if read, ok := e.passed.get(a.name); ok && read == a.value {
				return
			}
			v = Violation{Rule: "undeclared", Detail: "is not declared in this type's envelope profile"}
		}
		if len(violations) < wire.MaxViolations {
			v.Pointer = "/" + printable(a.name, 64)
			violations = append(violations, v)
		}
	})
	return refuse(StageEnvelope, violations...)
}

// Check gives the verdict of [As] by interpreting the rules, with no Go types.
func (s *Spec) Check(m Message) error {
	if err := s.checkMessage(&m); err != nil {
		return err
	}
	return underData(s.explainData(s.Payload, *m.data, nil))
}

// CheckData is [Spec.Check] for a bare payload.
func (s *Spec) CheckData(payload []byte) error {
	text, err := wellFormed(payload, wire.Limits{}, s.showDeclared)
	if err != nil {
		return err
	}
	return s.explainData(s.Payload, text, nil)
}

func (s *Spec) checkMessage(m *Message) error {
	if !s.admits(&m.Envelope) {
		if err := s.checkEnvelope(&m.Envelope, m.spelling(m.timeText), m.limits); err != nil {
			return err
		}
	}
	if m.data != nil {
		return nil
	}
	missing := Violation{Pointer: "/data", Rule: "required", Detail: "is missing"}
	if m.base64 != nil {
		missing.Detail += ": the payload came as bytes, not as JSON"
	}
	return refuse(StagePayload, missing)
}

func (s *Spec) showDeclared(_ int, name string) bool { return s.Rules.Declares(name) }

// explainData judges well-formed text by a rule. A codec's fault in that text
// is the answer where the rule has none, as for a number too large for Go.
func (s *Spec) explainData(rule wire.Ref, text string, fault *wire.Fault) error {
	if err := refuse(StagePayload, s.Rules.Explain(rule, text, s.showDeclared, nil)...); err != nil || fault == nil {
		return err
	}
	return faultError(fault, StagePayload, text, s.showDeclared)
}

// Retype restores the integers and booleans among extensions that came as
// text, such as from HTTP headers, where the profile allows no such string.
func (s *Spec) Retype(e *Envelope) {
	s.prepared()
	e.extensions = slices.Clone(e.extensions)
	for i, x := range e.extensions {
		var typed Value
		if n, ok := x.value.Int(); ok {
			typed = Int(n)
		} else if b, ok := x.value.Bool(); ok {
			typed = Bool(b)
		} else {
			continue
		}
		if a := newAttributeGate(s.profile, x.name); !a.passes(x.value) && a.passes(typed) {
			e.extensions[i].value = typed
		}
	}
}

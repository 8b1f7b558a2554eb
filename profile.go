package eventcontract

import (
	"slices"

	"github.com/eventcontract/eventcontract/internal/contract"
	"github.com/eventcontract/eventcontract/wire"
)

// eventType is a Spec with what is derived from it on first use.
type eventType struct {
	*contract.Spec
	profile    []schema // the profile and all that it includes through allOf
	fast       *fastPath
	restricted []int // the members of the Envelope that a writer may not write freely
	backtracks bool  // some pattern needs a budget
}

func compile(spec *contract.Spec) *eventType {
	t := &eventType{Spec: spec, backtracks: spec.Rules.Backtracks()}
	if spec.Profile != 0 {
		t.profile = schema{spec.Rules, spec.Profile}.parts()
	}
	t.fast = newFastPath(spec.Type, t.profile)
	for member, name := range memberNames {
		if member != memberData && member != memberDataBase64 && spec.Permission(name) != contract.Allowed {
			t.restricted = append(t.restricted, member)
		}
	}
	spec.Compiled.Store(t)
	return t
}

// validator reads or writes one event. Its envelope and its payload share one
// budget for backtracking patterns.
type validator struct {
	*eventType
	payload contract.Validator
}

func newValidator(spec *contract.Spec, limits Limits) (v validator) {
	var ok bool
	if v.eventType, ok = spec.Compiled.Load().(*eventType); !ok {
		v.eventType = compile(spec)
	}
	v.payload.Rules, v.payload.Root, v.payload.Limits = spec.Rules, spec.Payload, wire.Limits(limits)
	if v.backtracks {
		v.payload.Budget = new(wire.Budget)
	}
	return v
}

func (v *validator) limits() Limits { return Limits(v.payload.Limits) }

// acceptsFast reports whether e is known to pass [validator.checkEnvelope].
func (t *eventType) acceptsFast(e *Envelope) bool { return e.Type == t.Type && t.fast.accepts(e) }

// checkEnvelope applies the reader's rules: CloudEvents, the type and the profile.
// If timeText is not empty, the profile sees it in place of e.Time.
func (v *validator) checkEnvelope(e *Envelope, timeText string) error {
	if v.acceptsFast(e) {
		return nil
	}
	if err := e.checkCloudEvents(v.limits()); err != nil {
		return err
	}
	if e.Type != v.Type {
		return unknownTypeError(e.Type, v.Type)
	}
	text, err := v.fast.withoutValidExtensions(e).toJSON(timeText, nil, v.limits())
	if err != nil {
		return err
	}
	class, found := v.Rules.Explain(v.Profile, text, e.showAttribute, wire.ExplainOptions{Limits: v.payload.Limits, Budget: v.payload.Budget})
	return refuse(envelopeStage(class), publicViolations(found)...)
}

// restrictedCore yields the core attributes of e that a writer may not write freely.
func (t *eventType) restrictedCore(e *Envelope, yield func(attribute)) {
	for _, member := range t.restricted {
		if field := e.field(member); field != nil && *field != "" {
			yield(attribute{memberNames[member], String(*field)})
		} else if member == memberTime && hasTime(e.Time) {
			yield(attribute{name: memberNames[member]})
		}
	}
}

// recordDecoded remembers what Encode may pass on: the undeclared attributes
// of e, and the text of its time if the profile may require that form.
func (t *eventType) recordDecoded(e *Envelope, timeText string) {
	e.decoded = nil
	for i := 0; i < len(e.extensions) && t.Profile != 0; i++ {
		if !slices.Contains(t.Declared, e.extensions[i].name) {
			e.decoded = e.extensions // The declared ones do no harm, and sharing the list is free.
			break
		}
	}
	t.restrictedCore(e, func(a attribute) {
		if e.decoded == nil {
			e.decoded = e.extensions
		}
		e.decoded = e.decoded.with(a.name, a.value)
	})
	if t.fast.mayConstrainTime {
		e.decoded = e.decoded.with(memberNames[memberTime], String(timeText))
	}
}

// checkPermissions refuses the attributes that a reader accepts but a writer must not add.
func (t *eventType) checkPermissions(e *Envelope) error {
	var violations []Violation
	check := func(a attribute) {
		switch permission := t.Permission(a.name); {
		case permission == contract.Allowed || len(violations) == wire.MaxViolations:
		case permission == contract.ReadOnly:
			violations = append(violations, attributeViolation(a.name, "readOnly", "is never written on this type"))
		default:
			if decoded, ok := e.decoded.get(a.name); !ok || decoded != a.value {
				violations = append(violations, attributeViolation(a.name, "undeclared", "is not declared in this type's envelope profile"))
			}
		}
	}
	t.restrictedCore(e, check)
	for _, a := range e.extensions {
		check(a)
	}
	return refuse(StageEnvelope, violations...)
}

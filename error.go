package eventcontract

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/internal/contract"
	"github.com/eventcontract/eventcontract/wire"
)

// ErrUnknownType matches, with [errors.Is], the error for a valid CloudEvent
// whose type is not the one that was asked for.
var ErrUnknownType = errors.New("eventcontract: unknown event type")

// Stage names the check that refused a message. Package ingress adds the stages
// that only a consumer has.
type Stage string

// The stages, in the order in which they apply.
const (
	StageLimit    Stage = "limit"    // size, nesting and memory
	StageSyntax   Stage = "syntax"   // JSON, UTF-8 and duplicate member names
	StageEnvelope Stage = "envelope" // the rules of CloudEvents, then the type, then its profile
	StagePayload  Stage = "payload"  // the payload's schema
)

// String returns the stage's name.
func (s Stage) String() string { return string(s) }

// Violation is one broken rule.
type Violation struct {
	// Pointer is a JSON Pointer to the value. A member name that the schema does
	// not declare may be data, so it shows as "*".
	Pointer string `json:"pointer"`
	// Rule is the schema keyword, or else a short name such as "duplicate".
	Rule string `json:"rule"`
	// Detail says what the rule requires. It never quotes a payload.
	Detail string `json:"detail"`
}

// Error says why a message or a value was refused. It holds no payload value,
// and no payload member name that the schema does not declare. It can be
// marshalled as JSON and read back, and then matches the same errors as before.
type Error struct {
	Stage      Stage
	Violations []Violation // at most 16
}

// Is reports whether target is [ErrUnknownType] and the event had another type.
func (e *Error) Is(target error) bool {
	return target == ErrUnknownType && e.Stage == StageEnvelope &&
		slices.ContainsFunc(e.Violations, func(v Violation) bool {
			return v.Pointer == "/type" && strings.HasPrefix(v.Detail, unknownTypePrefix)
		})
}

const unknownTypePrefix = "unknown type "

func unknownTypeError(got, want string) error {
	return refuse(StageEnvelope, Violation{Pointer: "/type", Rule: "const", Detail: unknownTypePrefix + printable(got, 200) + ", expected " + want})
}

// Error lists the violations on one line of at most 1 KiB.
func (e *Error) Error() string {
	text := "eventcontract: " + printable(string(e.Stage), 40)
	separator := ": "
	for i, v := range e.Violations {
		next := separator
		if v.Pointer != "" {
			next += printable(v.Pointer, 400) + ": "
		}
		next += printable(v.Detail, 400) + " (" + printable(v.Rule, 40) + ")"
		if len(text)+len(next) > 1000 {
			return text + fmt.Sprintf("; and %d more", len(e.Violations)-i)
		}
		text, separator = text+next, "; "
	}
	return text
}

// printable returns s with unprintable characters escaped, cut to about size bytes.
func printable(s string, size int) string {
	if len(s) <= size && !strings.ContainsFunc(s, func(char rune) bool { return char < ' ' || char > '~' }) {
		return s
	}
	var out strings.Builder
	for _, char := range s {
		switch {
		case out.Len() >= size:
			return out.String() + "..."
		case strconv.IsPrint(char):
			out.WriteRune(char)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRune(char), "'"))
		}
	}
	return out.String()
}

// refuse returns an *Error, or nil if there are no violations.
func refuse(stage Stage, violations ...Violation) error {
	if len(violations) == 0 {
		return nil
	}
	return &Error{Stage: stage, Violations: violations}
}

func publicViolations(found []wire.Violation) []Violation {
	violations := make([]Violation, len(found))
	for i, v := range found {
		violations[i] = Violation(v)
	}
	return violations
}

// envelopeStage returns the stage for violations that were found among the attributes.
func envelopeStage(class wire.FaultClass) Stage {
	if class == wire.TooLarge {
		return StageLimit
	}
	return StageEnvelope
}

func init() {
	stages := [...]Stage{wire.TooLarge: StageLimit, wire.Malformed: StageSyntax, wire.Invalid: StagePayload}
	contract.NewError = func(class wire.FaultClass, violations ...wire.Violation) error {
		return refuse(stages[class], publicViolations(violations)...)
	}
}

// faultError returns the error for a fault among the attributes in text.
func (e *Envelope) faultError(fault *wire.Fault, text []byte) error {
	if fault.Class == wire.Invalid {
		return refuse(StageEnvelope, Violation(fault.ViolationIn(text, e.showAttribute)))
	}
	return contract.FaultError(fault, text, e.showAttribute)
}

// underData makes the pointers of a payload's error relative to the event.
func underData(err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Stage != StageLimit {
		for i := range refusal.Violations {
			refusal.Violations[i].Pointer = "/data" + refusal.Violations[i].Pointer
		}
	}
	return err
}

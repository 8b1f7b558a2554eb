package eventcontract

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

// ErrUnknownType matches, with [errors.Is], the refusal of a well-formed
// CloudEvent that has another type than the one asked for.
var ErrUnknownType = errors.New("eventcontract: unknown event type")

// Stage is the check that refused a message. They run in this order.
type Stage uint8

// The stages.
const (
	StageLimit    Stage = iota + 1 // size and nesting
	StageSyntax                    // JSON, UTF-8 and duplicate names
	StageEnvelope                  // CloudEvents, the type and its profile
	StagePayload                   // the payload's schema
)

var stageNames = [...]string{StageLimit: "limit", StageSyntax: "syntax", StageEnvelope: "envelope", StagePayload: "payload"}

func (s Stage) String() string {
	if s == 0 || int(s) >= len(stageNames) {
		return "stage " + strconv.Itoa(int(s))
	}
	return stageNames[s]
}

// MarshalText returns the stage's name.
func (s Stage) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Violation is one broken rule: where, as a JSON Pointer, and which.
type Violation = wire.Violation

// Error is the refusal of a message or a value. It holds no payload value, and
// no payload member name that the schema does not declare.
type Error struct {
	Stage      Stage
	Violations []Violation // up to 16

	unknownType bool
}

// Is reports whether the error is an [ErrUnknownType].
func (e *Error) Is(target error) bool { return e.unknownType && target == ErrUnknownType }

// Error names the violations, on one line of at most 1 KiB.
func (e *Error) Error() string {
	text := "eventcontract: " + e.Stage.String()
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

// printable returns s with anything unprintable escaped, cut to about size bytes.
func printable(s string, size int) string {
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

func refuse(stage Stage, violations ...Violation) error {
	if len(violations) == 0 {
		return nil
	}
	return &Error{Stage: stage, Violations: violations}
}

// faultError describes a fault in text; one against the contract belongs to stage.
func faultError(fault *wire.Fault, stage Stage, text string, show wire.NameFilter) error {
	switch fault.Class {
	case wire.TooLarge:
		stage = StageLimit
	case wire.Malformed:
		stage = StageSyntax
	}
	return refuse(stage, fault.Violation(text, show))
}

// underData moves the pointers of a payload's refusal below /data.
func underData(err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Stage != StageLimit {
		for i := range refusal.Violations {
			refusal.Violations[i].Pointer = "/data" + refusal.Violations[i].Pointer
		}
	}
	return err
}

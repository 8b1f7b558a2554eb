package ingress

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/eventcontract/eventcontract"
)

// A Quarantine keeps the messages that a consumer refuses.
type Quarantine interface {
	// Put returns nil only once r is safely kept, because the message is then
	// acknowledged. It may keep r's slices, and it can be given a message twice.
	// Its error counts as an outage ([ErrUnavailable]) unless it is [Permanent].
	Put(ctx context.Context, r Rejected) error
}

// QuarantineFunc adapts a function to the [Quarantine] interface.
type QuarantineFunc func(ctx context.Context, r Rejected) error

// Put calls f.
func (f QuarantineFunc) Put(ctx context.Context, r Rejected) error { return f(ctx, r) }

// A Stage is the step at which a message was refused. Quarantines store its text.
type Stage = eventcontract.Stage

// The stages, in the order in which they run.
const (
	StageLimit     Stage = eventcontract.StageLimit    // too large or too deep
	StageSyntax    Stage = eventcontract.StageSyntax   // not JSON
	StageEnvelope  Stage = eventcontract.StageEnvelope // violates the CloudEvents rules or, after routing, the profile
	StageAuthorize Stage = "authorize"                 // refused by the Authorize hook
	StageRouting   Stage = "routing"                   // no handler has its type
	StagePayload   Stage = eventcontract.StagePayload  // violates the payload's schema
	StageTenant    Stage = "tenant"                    // claims a tenant that was not verified
	StageHandler   Stage = "handler"                   // the handler's error was permanent, or its last attempt failed
)

// A Refusal says why a message was refused. Delivering it again to the same consumer will not help.
type Refusal struct {
	Stage      Stage
	Violations []eventcontract.Violation
	// HandlerError describes the failure at [StageHandler]. It is safe to log:
	// it has the error's text if that is [Safe], and otherwise only its type.
	HandlerError string

	cause error
}

func refuse(stage Stage, pointer, rule, detail string, cause error) *Refusal {
	violation := eventcontract.Violation{Pointer: pointer, Rule: rule, Detail: detail}
	return &Refusal{Stage: stage, Violations: []eventcontract.Violation{violation}, cause: cause}
}

// refusalOf converts a decoding error to a refusal.
func refusalOf(err error) error {
	if e, ok := errors.AsType[*eventcontract.Error](err); ok {
		return &Refusal{Stage: e.Stage, Violations: e.Violations, cause: e}
	}
	return err
}

// Error names the stage and as many violations as fit in 1 KiB, or the handler's error.
func (r *Refusal) Error() string {
	if r.HandlerError != "" {
		return "refused at stage " + string(r.Stage) + ": " + r.HandlerError
	}
	lead := new(eventcontract.Error).Error()
	list := strings.TrimPrefix((&eventcontract.Error{Violations: r.Violations}).Error(), lead)
	return "refused at stage " + string(r.Stage) + list
}

// Unwrap leads to the [eventcontract.Error], to [eventcontract.ErrUnknownType]
// or to the handler's error. A refusal read back from storage has no cause.
func (r *Refusal) Unwrap() error { return r.cause }

// Rejected is a refused message with all that is needed to receive it again.
// Formatting and logging leave out the body, Reason and ClaimedTenant. JSON
// marshalling keeps them.
type Rejected struct {
	Identity
	Refusal
	Delivery
	// Consumer is the name of the consumer that refused it.
	Consumer string
	// Reason is the whole text of the error at [StageHandler], cut to 16 KiB. It
	// may quote the payload.
	Reason string
	// ClaimedTenant is the tenant claim that [Config.AcceptTenant] accepted, if any.
	ClaimedTenant string
}

const maxReason = 16 << 10

// LogValue implements [slog.LogValuer].
func (r Rejected) LogValue() slog.Value {
	attrs := append(textAttrs("consumer", r.Consumer), r.Identity.attrs()...)
	attrs = append(attrs, slog.String("reason", r.Error()))
	return slog.GroupValue(append(attrs, r.Delivery.attrs()...)...)
}

// Format implements [fmt.Formatter], so that no verb prints the body.
func (r Rejected) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprint(f, r.LogValue())
}

package ingress

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// An Outcome is what became of a delivery.
type Outcome uint8

// Every outcome but Retry means that the message can be acknowledged.
const (
	// Retry comes with an error: the message must be delivered again.
	Retry Outcome = iota
	// Handled means that the handler succeeded and the keys are recorded.
	Handled
	// DuplicateDelivery means that an event with this source and id was handled before.
	DuplicateDelivery
	// DuplicateFact means that another event with this business key was handled before.
	DuplicateFact
	// Quarantined means that the message was refused and the quarantine has it.
	Quarantined
)

// String returns the outcome in words, fit for a metric's label.
func (o Outcome) String() string {
	switch o {
	case Retry:
		return "retry"
	case Handled:
		return "handled"
	case DuplicateDelivery:
		return "duplicate (delivery key)"
	case DuplicateFact:
		return "duplicate (business key)"
	case Quarantined:
		return "quarantined"
	}
	return "Outcome(" + strconv.Itoa(int(o)) + ")"
}

// MarshalText returns [Outcome.String], so that JSON logs show words too.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// Identity names an event in logs and in the quarantine. Each field is
// printable text of at most 256 bytes, and empty if the envelope could not be read.
type Identity struct {
	ID, Source, Type string
}

func (i Identity) safe() Identity {
	return Identity{ID: safeText(i.ID), Source: safeText(i.Source), Type: safeText(i.Type)}
}

func (i Identity) attrs() []slog.Attr {
	return textAttrs("id", i.ID, "source", i.Source, "type", i.Type)
}

// A Report is the full account of one delivery, for metrics and for transports.
// It holds no payload.
type Report struct {
	Identity
	// Consumer is the consumer's name.
	Consumer string
	// Tenant is the tenant that the transport verified.
	Tenant  string
	Outcome Outcome
	// Refusal says why the message was refused. If it is set and Outcome is
	// Retry, the quarantine failed or is absent.
	Refusal *Refusal
	// Err is set when Outcome is Retry.
	Err error
	// Elapsed is the time in all stages, and InHandler the handler's part of
	// it, which is measured only for a consumer that has an observer.
	Elapsed, InHandler time.Duration
}

// publish gives a finished report to the log and the observer.
func (c *Consumer) publish(ctx context.Context, r *Report) {
	level := slog.LevelDebug
	if r.Outcome == Retry || r.Outcome == Quarantined {
		level = slog.LevelWarn
	}
	if c.config.Logger.Enabled(ctx, level) {
		attrs := append(textAttrs("consumer", r.Consumer, "tenant", r.Tenant, "outcome", r.Outcome.String()), r.attrs()...)
		if r.Refusal != nil {
			attrs = append(attrs, slog.String("stage", string(r.Refusal.Stage)))
		}
		if r.Err != nil {
			attrs = append(attrs, slog.String("error", r.Err.Error()))
		}
		c.config.Logger.LogAttrs(ctx, level, "ingress: delivery", attrs...)
	}
	if c.config.Observe == nil {
		return
	}
	err := guard("the observer", func() error {
		r.Identity = r.safe()
		c.config.Observe(ctx, *r)
		return nil
	})
	if err != nil {
		c.config.Logger.ErrorContext(ctx, err.Error(), "consumer", r.Consumer)
	}
}

// textAttrs makes attributes of names and values in turn, leaving out empty values.
func textAttrs(pairs ...string) []slog.Attr {
	var attrs []slog.Attr
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			attrs = append(attrs, slog.String(pairs[i], safeText(pairs[i+1])))
		}
	}
	return attrs
}

const maxSafeText = 256

// safeText returns a short, printable copy of s. It is a copy because a decoded
// string is a slice of its whole message, and would keep that in memory.
func safeText(s string) string {
	const cut = "..."
	printable := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s[:min(len(s), maxSafeText+1)])
	if len(printable) > maxSafeText {
		return strings.ToValidUTF8(printable[:maxSafeText-len(cut)], "") + cut
	}
	return strings.Clone(printable)
}

package ingress

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/eventcontract/eventcontract/ingress/internal/errtext"
)

// deduplicate runs the handler unless the inbox has the event. If the inbox has
// only an older version of it, the route's upgrade handler runs instead.
func (a *attempt) deduplicate(ctx context.Context) (Outcome, error) {
	fact, hasFact, err := a.event.AppendKey(a.factBuffer[:0])
	if err != nil {
		return Retry, refusalOf(err)
	}
	id, route := &a.report.Identity, a.route

	// Inboxes store these keys, so the way that they are made must never change.
	keys := Keys{Consumer: a.config.Name, Version: route.version}
	if a.delivery.Bare == nil {
		keys.Delivery = a.key("delivery", nil, id.ID)
	}
	if hasFact {
		keys.Business = a.key("business", fact, route.name)
	}

	a.watchdog.add(a)
	defer a.watchdog.remove(a)
	outcome, err := a.once(ctx, keys)
	if err != nil || outcome == Handled || !hasFact {
		return outcome, err
	}
	older, err := a.olderVersionHandled(ctx, &keys, outcome)
	switch {
	case err != nil:
		return Retry, err
	case !older:
		return outcome, nil
	case !route.hasUpgrade:
		a.skippedVersion = true
		return outcome, nil
	}

	// An upgrade has keys of its own, so that it also happens exactly once.
	keys.Business = a.key("upgrade business", fact, id.Type)
	if a.delivery.Bare == nil {
		keys.Delivery = a.key("upgrade delivery", nil, id.Type, id.ID)
	}
	a.upgrading = true
	return a.once(ctx, keys)
}

// key returns a key that is scoped by the consumer, the tenant and the source.
// The fact, which is nil for a delivery key, is the last of its fields.
func (a *attempt) key(kind string, fact []byte, fields ...string) Key {
	input := make([]byte, 0, 256)
	input = appendFields(input, kind, a.config.Name, a.delivery.Tenant, a.report.Source)
	input = appendFields(input, fields...)
	if fact != nil {
		input = appendField(input, fact)
	}
	return sha256.Sum256(appendFields(input, a.acceptedClaims...))
}

// olderVersionHandled reports whether a duplicate's fact was, or may have been,
// handled as an older major version.
func (a *attempt) olderVersionHandled(ctx context.Context, keys *Keys, duplicate Outcome) (bool, error) {
	if keys.Version == 0 {
		return false, nil
	}
	if inbox, ok := a.config.Inbox.(VersionedInbox); ok {
		version, known, err := inbox.HandledVersion(ctx, keys.Business)
		if err != nil {
			return false, asOutage(err)
		}
		if known {
			return version < keys.Version, nil
		}
	}
	return duplicate == DuplicateFact && (keys.Version > 1 || a.route.hasUpgrade), nil
}

func (a *attempt) callHandler(ctx context.Context) error {
	if a.config.Observe != nil || a.config.Wrap != nil {
		defer func(start time.Time) { a.report.InHandler = time.Since(start) }(time.Now())
	}
	a.handlerStarted.Store(true)
	a.handlerErr = a.protect("the handler", func() error { return a.event.run(ctx, a.upgrading) })
	return a.handlerErr
}

// once calls the handler through the inbox, and classifies what went wrong.
func (a *attempt) once(ctx context.Context, keys Keys) (Outcome, error) {
	outcome, err := a.config.Inbox.Once(ctx, keys, a.handle)
	switch {
	case errtext.IsPermanent(a.handlerErr):
		return Retry, a.refuseFailure("permanent", "the handler returned a permanent error", a.handlerErr)
	case a.handlerErr != nil && classOf(a.handlerErr) == nil && classOf(err) != nil:
		// The inbox can tell that the handler failed because the database did.
		cause := errors.Unwrap(a.handlerErr)
		return Retry, &redactedError{
			text:  a.handlerErr.Error() + "; " + errtext.Describe(err, false),
			class: classOf(err),
			cause: func() error { return cause },
		}
	case a.handlerErr != nil:
		return Retry, a.handlerErr
	case err == nil && outcome == Retry:
		return Retry, errors.New("ingress: the inbox gave neither an outcome nor an error")
	case err == nil:
		return outcome, nil
	case a.handlerStarted.Load():
		// A deferred constraint or trigger can quote what the handler wrote.
		return Retry, a.redact("the inbox's commit", err)
	default:
		return Retry, asOutage(err)
	}
}

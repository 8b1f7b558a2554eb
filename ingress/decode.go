package ingress

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eventcontract/eventcontract"
)

// maxAttributes bounds the envelope in binary mode, where the size limit covers only the body.
const maxAttributes = 256

// decode runs the stages up to and including the payload.
func (a *attempt) decode(ctx context.Context) (call, error) {
	d := &a.delivery
	if d.Bare != nil {
		return a.decodeBare(ctx)
	}
	binary := len(d.Attributes) > 0
	if !binary && a.config.Authorize == nil {
		// Nothing has to see the envelope first, so one pass can accept the
		// event. Only the stages in turn, below, can refuse it.
		if route, ok := a.likelyRoute(d.Body); ok {
			if event, err := route.decoder.fromEvent(a.config.Limits, d.Body); err == nil {
				return event, nil
			}
		}
	}
	m, err := a.message()
	if err != nil {
		return nil, refusalOf(err)
	}
	if err := a.authorize(ctx, &m.Envelope); err != nil {
		return nil, err
	}
	route, ok := a.routes[m.Type]
	if !ok {
		return nil, refuse(StageRouting, "/type", "unknown-type", "has no handler", eventcontract.ErrUnknownType)
	}
	if binary {
		route.spec.Retype(&m.Envelope)
	}
	return route.decoder.fromMessage(m)
}

// likelyRoute guesses the type from the text, without parsing it.
func (c *Consumer) likelyRoute(text []byte) (route Route, found bool) {
	for !found && len(text) > 0 {
		var value []byte
		_, text, _ = bytes.Cut(text, []byte(`type"`))
		_, text, _ = bytes.Cut(text, []byte(`"`))
		value, text, _ = bytes.Cut(text, []byte(`"`))
		route, found = c.routes[string(value)]
	}
	return route, found
}

// message applies the limits, the syntax and the CloudEvents rules.
func (a *attempt) message() (eventcontract.Message, error) {
	attributes, limits := a.delivery.Attributes, a.config.Limits
	if len(attributes) == 0 {
		return limits.Parse(a.delivery.Body)
	}
	if len(attributes) > maxAttributes {
		return eventcontract.Message{}, refuse(StageLimit, "", "attributes", fmt.Sprintf("more than %d attributes", maxAttributes), nil)
	}
	var envelope eventcontract.Envelope
	for i, attribute := range attributes {
		if slices.ContainsFunc(attributes[:i], func(earlier Attribute) bool { return earlier.Name == attribute.Name }) {
			return eventcontract.Message{}, refuse(StageEnvelope, "/"+safeText(attribute.Name), "duplicate", "is given twice", nil)
		}
		if err := envelope.SetAttribute(attribute.Name, eventcontract.String(attribute.Value)); err != nil {
			return eventcontract.Message{}, err
		}
	}
	return limits.NewMessage(envelope, a.delivery.Body)
}

// decodeBare returns a plain error for a fault in the caller's configuration:
// the payload is not to blame, and is not quarantined.
func (a *attempt) decodeBare(ctx context.Context) (call, error) {
	bare := a.delivery.Bare
	route, ok := a.routes[bare.Type]
	switch {
	case len(a.delivery.Attributes) > 0:
		return nil, errors.New("ingress: a delivery cannot have both Bare and Attributes")
	case bare.Source == "":
		return nil, errors.New("ingress: Bare.Source is empty: set it to the source of this environment's events")
	case !ok:
		return nil, fmt.Errorf("ingress: Bare.Type %q has no handler", safeText(bare.Type))
	case !route.decoder.hasKey():
		return nil, fmt.Errorf("ingress: %s has no x-key, so its bare payloads cannot be de-duplicated", bare.Type)
	}
	envelope := eventcontract.Envelope{SpecVersion: "1.0", ID: "bare", Source: bare.Source, Type: bare.Type}
	if _, err := eventcontract.NewMessage(envelope, nil); err != nil {
		return nil, fmt.Errorf("ingress: Bare.Source: %w", err)
	}
	envelope.ID = ""
	if err := a.authorize(ctx, &envelope); err != nil {
		return nil, err
	}
	return route.decoder.fromPayload(a.config.Limits, bare.Source, a.delivery.Body)
}

// authorize notes the event's identity, which is known from here on, and asks the hook.
func (a *attempt) authorize(ctx context.Context, e *eventcontract.Envelope) error {
	a.report.Identity = identityOf(e)
	if a.config.Authorize == nil {
		return nil
	}
	var allowed bool
	err := guard("the Authorize hook", func() (err error) {
		allowed, err = a.config.Authorize(ctx, a.delivery.Sender, *e)
		return err
	})
	if err == nil && !allowed {
		return refuse(StageAuthorize, "", "unauthorized", "the sender may not send this event", nil)
	}
	return err
}

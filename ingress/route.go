package ingress

import (
	"context"
	"time"

	"github.com/eventcontract/eventcontract"
)

// A Route joins one event type to its handler. [On] makes one.
type Route struct {
	spec    *eventcontract.Spec
	decoder decoder
}

// On routes the events of exactly T's type to a handler, which may be called
// from several goroutines. If it returns an error or panics, the message is to
// be delivered again, unless the error is [Permanent].
func On[T eventcontract.Payload[T]](handle func(context.Context, eventcontract.Event[T]) error) Route {
	if handle == nil {
		return Route{}
	}
	return Route{spec: eventcontract.SpecOf[T](), decoder: handler[T](handle)}
}

// A decoder makes calls of one handler, from each form that a message comes in.
type decoder interface {
	fromEvent(limits eventcontract.Limits, body []byte) (call, error)
	fromMessage(m eventcontract.Message) (call, error)
	fromPayload(limits eventcontract.Limits, source string, body []byte) (call, error)
	hasKey() bool
}

// A call is a valid event and the handler that it is for.
type call interface {
	TenantClaims() []string
	AppendKey(dst []byte) ([]byte, bool)
	identity() Identity
	run(ctx context.Context) error
}

type handler[T eventcontract.Payload[T]] func(context.Context, eventcontract.Event[T]) error

func (h handler[T]) fromEvent(limits eventcontract.Limits, body []byte) (call, error) {
	return h.bind(eventcontract.DecodeWithin[T](limits, body))
}

func (h handler[T]) fromMessage(m eventcontract.Message) (call, error) {
	return h.bind(eventcontract.As[T](m))
}

func (h handler[T]) fromPayload(limits eventcontract.Limits, source string, body []byte) (call, error) {
	data, err := eventcontract.DecodeDataWithin[T](limits, body)
	e := eventcontract.New(source, data)
	e.Time = time.Time{}
	return h.bind(e, err)
}

func (handler[T]) hasKey() bool {
	var zero T
	return zero.EventCodec().Key != nil
}

func (h handler[T]) bind(e eventcontract.Event[T], err error) (call, error) {
	if err != nil {
		return nil, refusalOf(err)
	}
	return &typedCall[T]{Event: e, handle: h}, nil
}

type typedCall[T eventcontract.Payload[T]] struct {
	eventcontract.Event[T]
	handle handler[T]
}

func (c *typedCall[T]) identity() Identity            { return identityOf(&c.Envelope) }
func (c *typedCall[T]) run(ctx context.Context) error { return c.handle(ctx, c.Event) }

func identityOf(e *eventcontract.Envelope) Identity {
	return Identity{ID: e.ID, Source: e.Source, Type: e.Type}
}

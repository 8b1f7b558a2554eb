// Package cesdk joins typed events to the CloudEvents SDK for Go, and so to its
// Kafka, NATS and HTTP bindings. It also has an HTTP handler for a consumer.
//
// The SDK never parses JSON here, and no text of its errors is passed on if it
// can quote a value. Its own events print their payloads: do not log them.
package cesdk

import (
	"context"
	"net/url"
	"strings"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/cloudevents/sdk-go/v2/types"

	"github.com/eventcontract/eventcontract"
)

// ToSDK returns an event for an SDK client to send. It validates by the
// writer's rules, and holds exactly what Encode would write.
func ToSDK[T eventcontract.Payload[T]](e eventcontract.Event[T]) (event.Event, error) {
	encoded, err := e.Encode()
	if err != nil {
		return event.Event{}, err
	}
	m, err := encodedLimits.Parse(encoded)
	if err != nil {
		return event.Event{}, err
	}
	// The SDK's setters trim values, and its SetData would make bytes data_base64.
	c := &event.EventContextV1{ID: m.ID, Type: m.Type, Source: types.URIRef{URL: exactURL(m.Source)}}
	if m.DataContentType != "" {
		c.DataContentType = &m.DataContentType
	}
	if m.Subject != "" {
		c.Subject = &m.Subject
	}
	if m.DataSchema != "" {
		c.DataSchema = &types.URI{URL: exactURL(m.DataSchema)}
	}
	if m.HasTime() {
		c.Time = &types.Timestamp{Time: m.Time}
	}
	for name, value := range m.Extensions() {
		if c.Extensions == nil {
			c.Extensions = map[string]any{}
		}
		c.Extensions[name] = nativeValue(value)
	}
	return event.Event{Context: c, DataEncoded: m.Body()}, nil
}

// encodedLimits are the widest: Encode has applied the event's own.
var encodedLimits = eventcontract.Limits{MaxBytes: 1 << 30, MaxDepth: 10_000}

// FromSDK validates an SDK event as one whose payload is T. For a message that
// has just arrived, use [Decode], which keeps the SDK's parser out.
func FromSDK[T eventcontract.Payload[T]](e event.Event) (eventcontract.Event[T], error) {
	return Decode[T](context.Background(), binding.ToMessage(&e))
}

// exactURL returns a URL that prints as text does. Parsing alone may respell
// it, and a source that is spelled differently is another source.
func exactURL(text string) url.URL {
	if parsed, err := url.Parse(text); err == nil && parsed.String() == text {
		return *parsed
	}
	if scheme, rest, ok := strings.Cut(text, ":"); ok {
		return url.URL{Scheme: scheme, Opaque: rest}
	}
	return url.URL{Opaque: text}
}

func nativeValue(v eventcontract.Value) any {
	if n, _ := v.Int(); v.Kind() == eventcontract.KindInt {
		return n
	}
	if b, _ := v.Bool(); v.Kind() == eventcontract.KindBool {
		return b
	}
	return v.String()
}

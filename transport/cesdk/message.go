package cesdk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/binding/format"
	"github.com/cloudevents/sdk-go/v2/binding/spec"
	"github.com/cloudevents/sdk-go/v2/types"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/wire"
)

// Decode validates a message from any SDK binding as an event whose payload is
// T, within the default limits and, in binary mode, 256 attributes. The caller
// still finishes the message.
func Decode[T eventcontract.Payload[T]](ctx context.Context, m binding.MessageReader) (eventcontract.Event[T], error) {
	var none eventcontract.Event[T]
	p, err := read(ctx, m, eventcontract.Limits{})
	if err != nil {
		return none, err
	}
	if len(p.attributes) == 0 {
		return eventcontract.Decode[T](p.body)
	}
	attributes := make([]eventcontract.Attribute, len(p.attributes))
	for i, a := range p.attributes {
		attributes[i] = eventcontract.Attribute{Name: a.name, Value: a.value.String(), Kind: a.value.Kind()}
	}
	return eventcontract.DecodeBinary[T](eventcontract.Limits{}, attributes, p.body)
}

// Receive gives a message from any SDK binding to a consumer, as
// [ingress.Consumer.Receive] does. The caller still finishes the message, with
// the error. One that the binding cannot read, or a stream past the consumer's
// size limit, is an error and is not quarantined, since it was not read whole.
func Receive(ctx context.Context, c *ingress.Consumer, m binding.MessageReader, from Peer) (ingress.Outcome, error) {
	p, err := read(ctx, m, c.Limits())
	if err != nil {
		return ingress.Retry, err
	}
	d := ingress.Delivery{Body: p.body, Sender: from.Sender, Tenant: from.Tenant}
	for _, a := range p.attributes {
		d.Attributes = append(d.Attributes, ingress.Attribute{Name: a.name, Value: a.value.String()})
	}
	return c.Receive(ctx, d)
}

// A Peer is whom a message is verified to come from.
type Peer struct {
	Sender, Tenant string
}

// parts collects a message. It has attributes only in binary mode.
type parts struct {
	maxBytes   int
	attributes []attribute
	body       []byte
}

type attribute struct {
	name  string
	value eventcontract.Value
}

func read(ctx context.Context, m binding.MessageReader, limits eventcontract.Limits) (p *parts, err error) {
	defer func() {
		if recover() != nil { // The SDK panics on an event with no attributes, and on a header named "Ce-".
			err = refusal(eventcontract.StageEnvelope, "", "binding", "the SDK cannot read the message's attributes")
		}
	}()
	p = &parts{maxBytes: limits.WithDefaults().MaxBytes}
	switch m.ReadEncoding() {
	case binding.EncodingStructured:
		err = m.ReadStructured(ctx, p)
	case binding.EncodingBinary, binding.EncodingEvent:
		err = m.ReadBinary(ctx, p)
	case binding.EncodingBatch:
		err = refusal(eventcontract.StageEnvelope, "", "binding", "the message is a batch, not one event")
	default:
		err = binding.ErrNotBinary
	}
	// The SDK holds and writes the time 0001-01-01T00:00:00Z, but leaves it out when it lists attributes.
	if e, ok := m.(*binding.EventMessage); ok && err == nil {
		if held := e.Context.AsV1().Time; held != nil && held.IsZero() {
			err = p.SetExtension("time", held)
		}
	}
	if errors.Is(err, binding.ErrNotBinary) {
		err = refusal(eventcontract.StageEnvelope, "", "binding", "the message has neither a CloudEvents content type nor a known specversion")
	}
	return p, err
}

func refusal(stage eventcontract.Stage, pointer, rule, detail string) error {
	return &eventcontract.Error{Stage: stage, Violations: []eventcontract.Violation{{Pointer: pointer, Rule: rule, Detail: detail}}}
}

// SetStructuredEvent takes any format: one that is not JSON is refused as such, and can be quarantined.
func (p *parts) SetStructuredEvent(_ context.Context, _ format.Format, body io.Reader) error {
	return p.SetData(body)
}

func (p *parts) SetData(body io.Reader) error {
	if buffer, ok := body.(*bytes.Buffer); ok {
		p.body = buffer.Bytes()
		return nil
	}
	limit := p.maxBytes
	if held, ok := body.(*bytes.Reader); ok {
		limit = held.Len() // It is in memory already, so a quarantine can have it whole.
	}
	var err error
	if p.body, err = io.ReadAll(io.LimitReader(body, int64(limit)+1)); err != nil {
		return fmt.Errorf("cesdk: read the body: %w", err)
	}
	if len(p.body) > limit {
		return refusal(eventcontract.StageLimit, "", "size", fmt.Sprintf("the message is larger than %d bytes", limit))
	}
	return nil
}

func (p *parts) SetAttribute(a spec.Attribute, value any) error {
	return p.SetExtension(a.Name(), value)
}

func (p *parts) SetExtension(name string, value any) error {
	if value == nil {
		return nil
	}
	v, ok := valueOf(value)
	if !ok {
		return refusal(eventcontract.StageEnvelope, "/"+name, "type", "is of no CloudEvents type")
	}
	p.attributes = append(p.attributes, attribute{name, v})
	return nil
}

func (*parts) Start(context.Context) error { return nil }
func (*parts) End(context.Context) error   { return nil }

func valueOf(value any) (eventcontract.Value, bool) {
	valid, err := types.Validate(value)
	switch v := valid.(type) {
	case bool:
		return eventcontract.Bool(v), true
	case int32:
		given := reflect.Indirect(reflect.ValueOf(value)) // Validate would drop a fraction.
		return eventcontract.Int(v), !given.CanFloat() || given.Float() == float64(v)
	case types.Timestamp:
		text, ok := wire.AppendDateTime(nil, v.Time) // Format would drop the offset.
		return eventcontract.String(string(text)), ok
	}
	text, formatErr := types.Format(valid)
	return eventcontract.String(text), err == nil && formatErr == nil
}

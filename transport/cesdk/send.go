package cesdk

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/binding/format"
	"github.com/cloudevents/sdk-go/v2/binding/spec"
	"github.com/cloudevents/sdk-go/v2/protocol"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/transport/internal/encoded"
)

// Send sends an event that is already encoded, such as one from an outbox,
// through an SDK protocol. It is sent byte for byte, in structured mode.
//
// If the body is not a CloudEvent, or an HTTP receiver refuses the event itself
// (400, 413, 415 or 422), the error is marked [ingress.Permanent]. After any
// other error, send it again.
func Send(ctx context.Context, sender protocol.Sender, body []byte) error {
	m, err := encoded.Parse(body)
	if err != nil {
		return err
	}
	// With either of these set by the caller, the SDK would parse the event and encode it again.
	ctx = binding.WithSkipDirectBinaryEncoding(binding.WithSkipDirectStructuredEncoding(ctx, false), false)
	result := sender.Send(ctx, &encodedMessage{envelope: &m.Envelope, body: body})
	if protocol.IsACK(result) {
		// kafka_sarama reports success if its client is closed during the send, as happens at shutdown.
		return ctx.Err()
	}
	var response *cehttp.Result
	if !protocol.ResultAs(result, &response) {
		return ingress.Safe(fmt.Errorf("cesdk: send a %s event: %w", m.Type, result))
	}
	// The SDK's error includes the response's body, which may quote the event.
	err = ingress.Safe(fmt.Errorf("cesdk: send a %s event: HTTP status %d", m.Type, response.StatusCode))
	switch response.StatusCode {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return ingress.Permanent(err)
	}
	return err
}

// An encodedMessage is a structured message that reports binary encoding.
// Given a structured one, a binding that reads an attribute while it sends, as
// kafka_sarama does for the partition key, would have the SDK encode it again.
type encodedMessage struct {
	envelope *eventcontract.Envelope
	body     []byte
}

func (*encodedMessage) ReadEncoding() binding.Encoding { return binding.EncodingBinary }

func (m *encodedMessage) ReadStructured(ctx context.Context, w binding.StructuredWriter) error {
	return w.SetStructuredEvent(ctx, format.JSON, bytes.NewReader(m.body))
}

func (m *encodedMessage) ReadBinary(ctx context.Context, w binding.BinaryWriter) error {
	if structured, ok := w.(binding.StructuredWriter); ok {
		return m.ReadStructured(ctx, structured)
	}
	return binding.ErrNotBinary
}

func (m *encodedMessage) GetAttribute(kind spec.Kind) (spec.Attribute, any) {
	attribute := spec.V1.AttributeFromKind(kind)
	return attribute, attribute.Get(sdkContext(m.envelope))
}

func (m *encodedMessage) GetExtension(name string) any {
	if value, ok := m.envelope.Extension(name); ok {
		return nativeValue(value)
	}
	return nil
}

func (*encodedMessage) Finish(error) error { return nil }

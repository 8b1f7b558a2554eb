package cesdk

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/protocol"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/transport/internal/encoded"
)

// Send sends an event that is already encoded, such as one from an outbox,
// through an SDK protocol. It is sent byte for byte, in structured mode.
//
// If the body is not a CloudEvent, is too large for Kafka or NATS, or an HTTP
// receiver refuses the event itself (400, 413, 415 or 422), the error is marked
// [ingress.Permanent]. After any other error, send it again. Send refuses
// kafka_confluent, which reports success before the broker has the record.
func Send(ctx context.Context, sender protocol.Sender, body []byte) error {
	if isFrom("kafka_confluent", sender) {
		return ingress.Safe(errors.New("cesdk: kafka_confluent does not wait for the broker, so an event could be lost: send with kafka_sarama, or with the Kafka client and a delivery channel"))
	}
	m, err := encoded.Parse(body)
	if err != nil {
		return err
	}
	// With either of these set by the caller, the SDK would parse the event and encode it again.
	ctx = binding.WithSkipDirectBinaryEncoding(binding.WithSkipDirectStructuredEncoding(ctx, false), false)
	message := &encodedMessage{envelope: &m.Envelope, body: body}
	result := sender.Send(ctx, message)
	if protocol.IsACK(result) {
		if !message.droppedBySarama(sender) {
			return ctx.Err() // A wrapper may hide a client that was closed during shutdown.
		}
		result = errors.New("the Kafka client is closed")
	}
	permanent := exceedsSizeLimit(result)
	if retried, ok := errors.AsType[*cehttp.RetriesResult](result); ok {
		result = retried.Result // It has no Unwrap method.
	}
	if response, ok := errors.AsType[*cehttp.Result](result); ok {
		// The SDK's error includes the response's body, which may quote the event.
		result, permanent = fmt.Errorf("HTTP status %d", response.StatusCode), slices.Contains(permanentStatuses, response.StatusCode)
	}
	err = ingress.Safe(fmt.Errorf("cesdk: send a %s event: %w", m.Type, result))
	if permanent {
		return ingress.Permanent(err)
	}
	return err
}

var permanentStatuses = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity}

// exceedsSizeLimit recognizes the clients' errors by their text, so that this
// module need not import them. If a text changes, the send is only retried.
func exceedsSizeLimit(err error) bool {
	return slices.ContainsFunc([]string{
		"larger than configured Producer.MaxMessageBytes", // sarama
		"Message was too large",                           // Kafka's MESSAGE_TOO_LARGE
		"maximum payload exceeded",                        // nats.go
		"message size exceeds maximum allowed",            // a JetStream stream
	}, func(text string) bool { return strings.Contains(err.Error(), text) })
}

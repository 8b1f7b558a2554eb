// Package servicebus publishes and consumes typed events on Azure Service Bus,
// through the official azservicebus client.
//
// It is tested with that client against an AMQP server that follows
// Microsoft's documentation. It has not been run against Azure itself.
package servicebus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/eventcontract/eventcontract"
)

// Publish validates an event and sends it in structured mode. After an error,
// publish the same event again: its id lets consumers drop a second copy.
func Publish[T eventcontract.Payload[T]](ctx context.Context, sender *azservicebus.Sender, e eventcontract.Event[T]) error {
	m, err := NewMessage(e)
	if err != nil {
		return err
	}
	switch err := sender.SendMessage(ctx, m, nil); {
	case errors.Is(err, azservicebus.ErrMessageTooLarge):
		return fmt.Errorf("servicebus: %v is %d bytes, more than the queue takes (256 KB on the Standard tier, 1 MB by default on Premium): %w", e, len(m.Body), err)
	case err != nil:
		return fmt.Errorf("servicebus: publish %v: %w", e, err)
	}
	return nil
}

// NewMessage returns the message that [Publish] would send, to batch it,
// schedule it or add properties. Its MessageID is a digest of the source and
// the id, because the broker detects duplicates by MessageID alone and takes
// only 128 characters.
func NewMessage[T eventcontract.Payload[T]](e eventcontract.Event[T]) (*azservicebus.Message, error) {
	body, err := e.Encode()
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(e.Source + " " + e.ID)) // A source holds no space.
	return &azservicebus.Message{
		Body:        body,
		ContentType: new("application/cloudevents+json; charset=utf-8"),
		MessageID:   new(hex.EncodeToString(digest[:])),
	}, nil
}

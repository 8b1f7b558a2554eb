package cesdk

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/protocol"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
)

var (
	errNoStoreOffset = errors.New("kafka_confluent stores offsets before records are handled: set enable.auto.offset.store to false, and set ConsumeConfig.StoreOffset")
	errNotHandled    = errors.New("cesdk: the message was not handled")
)

// isFrom reports whether v points to a type of the named binding's package.
func isFrom(pkg string, v any) bool {
	return strings.HasPrefix(reflect.TypeOf(v).String(), "*"+pkg+".")
}

// checkReceiver refuses a receiver that would acknowledge messages that are not handled.
func checkReceiver(receiver protocol.Receiver, config *ConsumeConfig) error {
	switch _, isHTTP := receiver.(*cehttp.Protocol); {
	case isHTTP:
		return errors.New("the SDK's HTTP protocol answers success to every request: use NewHandler")
	case isFrom("kafka_confluent", receiver) && config.StoreOffset == nil:
		return errNoStoreOffset
	case lacksManualAck(receiver):
		return errAutoAck
	}
	return nil
}

// checkMessage refuses a message that cannot be acknowledged on its own. It
// finds what a wrapper or the broker's settings hide from checkReceiver.
func (s *subscription) checkMessage(m *message) error {
	if m.jetStream && s.ackPolicy == "" {
		s.ackPolicy = m.ackPolicy()
	}
	switch {
	case s.ackPolicy == "AckAll":
		return errAckAll
	case s.ackPolicy == "AckNone": // Such a consumer never redelivers, like NATS without JetStream.
		m.jetStream = false
	case s.StoreOffset == nil && isFrom("kafka_confluent", binding.UnwrapMessage(m.Message)):
		return errNoStoreOffset
	case s.StoreOffset != nil && m.partition.topic == "":
		return errors.New("ConsumeConfig.StoreOffset is set, but the binding does not give a message's partition and offset")
	}
	return nil
}

// acknowledge tells the broker that a message need not be delivered again.
func (s *subscription) acknowledge(ctx context.Context, m *message) {
	err := m.Finish(nil)
	switch {
	case m.jetStream:
		err = errors.Join(err, m.ack())
	case s.StoreOffset != nil:
		err = errors.Join(err, s.StoreOffset(m.partition.topic, m.partition.number, m.offset+1))
	}
	if errors.Is(err, errAutoAck) {
		s.fail(errAutoAck)
	} else if err != nil {
		s.Logger.WarnContext(ctx, "cesdk: could not acknowledge a message, so it may be delivered again", "error", err)
	}
}

// giveBack leaves a message to be delivered again after Consume has stopped.
// One that NATS will not deliver again gets a last attempt instead.
func (s *subscription) giveBack(ctx context.Context, m *message) {
	// If a negative acknowledgement fails for another reason, the message still returns, only later.
	if m.nats.IsValid() && (!m.jetStream || errors.Is(m.nak(), errAutoAck)) {
		err := context.Canceled
		if s.handlers.Acquire(ctx) {
			err = s.deliver(ctx, m, true)
		}
		if err != nil {
			s.Logger.ErrorContext(ctx, "cesdk: a message is lost, because NATS will not deliver it again", "error", err)
		}
	}
	_ = m.Finish(errNotHandled)
}

package cesdk

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/cloudevents/sdk-go/v2/protocol"

	"github.com/eventcontract/eventcontract/transport/internal/flow"
)

// checkAcknowledgement refuses a receiver that would acknowledge messages before they are handled.
func checkAcknowledgement(receiver protocol.Receiver, config *ConsumeConfig) error {
	v := reflect.ValueOf(receiver)
	if field(v, "kafkaConfigMap").IsValid() && config.StoreOffset == nil {
		return errors.New("kafka_confluent stores offsets before records are handled: set enable.auto.offset.store to false, and set ConsumeConfig.StoreOffset")
	}
	for _, options := range []reflect.Value{field(v, "SubOpt"), field(v, "Consumer", "SubOpt")} {
		if options.Kind() == reflect.Slice && !hasManualAck(options) {
			return errors.New("nats_jetstream acknowledges messages before they are handled: add nats.ManualAck() to the subscription's options")
		}
	}
	return nil
}

func hasManualAck(options reflect.Value) bool {
	for _, option := range options.Seq2() {
		if isManualAck(option.Elem()) {
			return true
		}
	}
	return false
}

// isManualAck applies a nats.SubOpt, which is a function, to empty settings and
// looks at the flag that nats.ManualAck sets.
func isManualAck(option reflect.Value) bool {
	defer func() { _ = recover() }() // Most other options panic on empty settings.
	settings := reflect.New(option.Type().In(0).Elem())
	flag := field(settings, "mack")
	if flag.Kind() != reflect.Bool {
		return true // This version of nats.go cannot be checked.
	}
	option.Call([]reflect.Value{settings})
	return flag.Bool()
}

// The binding for JetStream ignores Finish, so these call the message's own methods.
// The names are constants, which lets the linker still remove unused methods.

func (r *record) ack() error        { return callMethod(r.nats.MethodByName("Ack")) }
func (r *record) nak() error        { return callMethod(r.nats.MethodByName("Nak")) }
func (r *record) inProgress() error { return callMethod(r.nats.MethodByName("InProgress")) }

func callMethod(method reflect.Value) error {
	err, _ := reflect.TypeAssert[error](method.Call(nil)[0])
	return err
}

// keepInProgress stops JetStream from redelivering the message until ctx ends.
func (r *record) keepInProgress(ctx context.Context) {
	for flow.Sleep(ctx, time.Second) {
		_ = r.inProgress() // After a failure, the inbox drops the redelivered copy.
	}
}

// acknowledge tells the broker that a message need not be delivered again.
func (s *subscription) acknowledge(ctx context.Context, m *message) {
	err := m.Finish(nil)
	switch {
	case m.jetStream:
		err = errors.Join(err, m.ack())
	case m.partition.topic != "" && s.StoreOffset != nil:
		err = errors.Join(err, s.StoreOffset(m.partition.topic, m.partition.number, m.offset+1))
	}
	if err != nil {
		s.Logger.WarnContext(ctx, "cesdk: could not acknowledge a message, so it may be delivered again", "error", err)
	}
}

var errNotHandled = errors.New("cesdk: the message was not handled")

// giveBack leaves a message to be delivered again after Consume has stopped.
// Core NATS never delivers again, so its messages get a last attempt instead.
func (s *subscription) giveBack(ctx context.Context, m *message) {
	switch {
	case m.jetStream:
		_ = m.nak() // An unacknowledged message returns in any case, only later.
	case m.nats.IsValid():
		if err := s.consumer.DeliverLast(ctx, m.delivery).Err; err != nil {
			s.Logger.ErrorContext(ctx, "cesdk: a message is lost, because NATS without JetStream does not redeliver", "error", err)
		}
	}
	_ = m.Finish(errNotHandled)
}

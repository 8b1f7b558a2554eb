package cesdk

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/protocol"

	"github.com/eventcontract/eventcontract/transport/internal/flow"
	"github.com/eventcontract/eventcontract/transport/internal/inspect"
)

// The binding nats_jetstream/v2 ignores Finish, so this file calls the methods of nats.Msg.

var (
	errAutoAck = errors.New("nats_jetstream acknowledges messages before they are handled: add nats.ManualAck() to the subscription's options")
	errAckAll  = errors.New("the JetStream consumer has the policy AckAll, which would acknowledge messages that wait for a retry: create it with AckExplicit")
)

func (r *record) ack() error { return acknowledgeWith(r.nats.MethodByName("Ack")) }
func (r *record) nak() error { return acknowledgeWith(r.nats.MethodByName("Nak")) }

// acknowledgeWith returns errAutoAck if the client has already acknowledged the message.
func acknowledgeWith(method reflect.Value) error {
	_, err := inspect.Call(method)
	if err != nil && strings.Contains(err.Error(), "already acknowledged") {
		return errAutoAck
	}
	return err
}

// reportProgress stops JetStream from redelivering a message. Call the function
// that it returns before you acknowledge the message.
func (s *subscription) reportProgress(ctx context.Context, m *message) (stop func()) {
	if !m.jetStream {
		return func() {}
	}
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for flow.Sleep(ctx, time.Second) {
			// After any other failure, the inbox drops the redelivered copy.
			if err := acknowledgeWith(m.nats.MethodByName("InProgress")); errors.Is(err, errAutoAck) && ctx.Err() == nil {
				s.fail(err)
			}
		}
	}()
	return stop
}

// ackPolicy asks the server for the policy of the consumer that delivered the
// message, such as "AckExplicit". It returns "unknown" if the server does not say.
func (r *record) ackPolicy() string {
	if subscription := inspect.Field(r.nats, "Sub"); subscription.IsValid() {
		info, _ := inspect.Call(subscription.MethodByName("ConsumerInfo"))
		if policy := inspect.Field(info, "Config", "AckPolicy"); policy.IsValid() {
			return fmt.Sprint(policy)
		}
	}
	return "unknown"
}

// lacksManualAck reports whether receiver is a JetStream subscription without
// nats.ManualAck. Where this cannot be seen, as behind a wrapper, the first
// acknowledgement reveals it.
func lacksManualAck(receiver protocol.Receiver) bool {
	v := reflect.ValueOf(receiver)
	options := inspect.Field(v, "SubOpt")
	if !options.IsValid() {
		options = inspect.Field(v, "Consumer", "SubOpt")
	}
	if options.Kind() != reflect.Slice {
		return false
	}
	for _, option := range options.Seq2() {
		if mayBeManualAck(option) {
			return false
		}
	}
	return true
}

// mayBeManualAck applies a nats.SubOpt, which is a function, to empty settings
// and looks at the flag that nats.ManualAck sets.
func mayBeManualAck(option reflect.Value) bool {
	defer func() { _ = recover() }() // Most other options panic on empty settings.
	settings := reflect.New(option.Elem().Type().In(0).Elem())
	flag := inspect.Field(settings, "mack")
	if flag.Kind() != reflect.Bool {
		return true // This version of nats.go cannot be checked in advance.
	}
	option.Elem().Call([]reflect.Value{settings})
	return flag.Bool()
}

// Package kafka_confluent stands in for the SDK's binding of that name, which
// needs cgo. The other bindings are tested in integration/.
package kafka_confluent

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/cloudevents/sdk-go/v2/binding"
)

// Protocol, like the real one, blocks until each polled record is taken.
type Protocol struct {
	// Polled counts the records that have been offered to Receive.
	Polled atomic.Int32

	records  []binding.Message
	incoming chan binding.Message
}

// New returns a protocol that receives the given records.
func New(records ...binding.Message) *Protocol {
	return &Protocol{records: records, incoming: make(chan binding.Message)}
}

// OpenInbound implements protocol.Opener.
func (p *Protocol) OpenInbound(ctx context.Context) error {
	defer close(p.incoming)
	for _, record := range p.records {
		if ctx.Err() == nil {
			p.Polled.Add(1)
			p.incoming <- record
		}
	}
	<-ctx.Done()
	return ctx.Err()
}

// Receive implements protocol.Receiver.
func (p *Protocol) Receive(ctx context.Context) (binding.Message, error) {
	select {
	case m, ok := <-p.incoming:
		if ok {
			return m, nil
		}
	case <-ctx.Done():
	}
	return nil, io.EOF
}

// Send reports success without hearing from a broker.
func (*Protocol) Send(context.Context, binding.Message, ...binding.Transformer) error { return nil }

// Message has the same unexported fields as the real one.
type Message struct {
	binding.MessageReader
	internal   *struct{ Value []byte }
	properties map[string][]byte
}

// NewMessage returns a record with the given value and headers.
func NewMessage(value []byte, headers map[string][]byte) *Message {
	return &Message{internal: &struct{ Value []byte }{value}, properties: headers}
}

// Finish does nothing.
func (*Message) Finish(error) error { return nil }

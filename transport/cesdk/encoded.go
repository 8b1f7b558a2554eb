package cesdk

import (
	"bytes"
	"context"
	"math"
	"reflect"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/binding/format"
	"github.com/cloudevents/sdk-go/v2/binding/spec"
	"github.com/cloudevents/sdk-go/v2/protocol"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/transport/internal/inspect"
)

// An encodedMessage is a structured message that reports binary encoding.
// Given a structured one, a binding that reads an attribute while it sends, as
// kafka_sarama does for the partition key, would have the SDK encode it again.
type encodedMessage struct {
	envelope *eventcontract.Envelope
	body     []byte
	offset   reflect.Value // the Offset of the sarama.ProducerMessage that it was written to, if any
}

func (*encodedMessage) ReadEncoding() binding.Encoding { return binding.EncodingBinary }

func (m *encodedMessage) ReadStructured(ctx context.Context, w binding.StructuredWriter) error {
	if offset := inspect.Field(reflect.ValueOf(w), "Offset"); isFrom("kafka_sarama", w) && offset.CanSet() && offset.CanInt() {
		offset.SetInt(noOffset)
		m.offset = offset
	}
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

// noOffset marks a record until sarama replaces it with the offset from the broker.
const noOffset = math.MinInt64

// droppedBySarama reports whether Kafka gave the message no offset, although the
// producer waits for one. kafka_sarama reports success once its client is closed.
func (m *encodedMessage) droppedBySarama(sender protocol.Sender) bool {
	if !m.offset.IsValid() || m.offset.Int() != noOffset {
		return false
	}
	v := reflect.ValueOf(sender)
	if inner := inspect.Field(v, "Sender"); inner.IsValid() {
		v = inner
	}
	acks := inspect.Field(v, "syncProducer", "producer", "conf", "Producer", "RequiredAcks")
	return acks.CanInt() && acks.Int() != 0
}

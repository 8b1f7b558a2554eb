package cesdk

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/cloudevents/sdk-go/v2/binding"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/transport/internal/inspect"
)

// The SDK's Kafka and NATS bindings give no access, through binding.Message, to
// a record with no content type or with an unknown specversion, or to JetStream
// acknowledgements. This file reads their message structs by field name instead,
// so that the module need not require every Kafka and NATS client.

// A record is a received message.
type record struct {
	body       []byte
	attributes []ingress.Attribute // empty in structured mode

	partition partition     // zero unless the message is from Kafka
	offset    int64         // within the partition
	nats      reflect.Value // a *nats.Msg, if the message is from NATS
	jetStream bool          // whether that message awaits an acknowledgement
}

type partition struct {
	topic  string
	number int32
}

// brokerRecord reads a message of the bindings kafka_sarama, kafka_confluent,
// nats or nats_jetstream/v2. It returns false for any other.
func brokerRecord(m binding.MessageReader) (*record, bool) {
	if message, ok := m.(binding.Message); ok {
		m = binding.UnwrapMessage(message)
	}
	v := reflect.ValueOf(m)
	if body, headers := inspect.Field(v, "Value"), inspect.Field(v, "Headers"); inspect.Is[[]byte](body) && inspect.Is[map[string][]byte](headers) {
		return kafkaRecord(body, headers), true
	}
	if body, headers := inspect.Field(v, "internal", "Value"), inspect.Field(v, "properties"); inspect.Is[[]byte](body) && inspect.Is[map[string][]byte](headers) {
		return kafkaRecord(body, headers), true
	}
	if body, headers := inspect.Field(v, "Msg", "Data"), inspect.Field(v, "Msg", "Header"); inspect.Is[[]byte](body) && inspect.Is[map[string][]string](headers) {
		return natsRecord(inspect.Field(v, "Msg"), body, headers), true
	}
	return nil, false
}

func kafkaRecord(body, headers reflect.Value) *record {
	r, envelope := &record{body: body.Bytes()}, headerReader{prefix: "ce_"}
	for key, value := range headers.Seq2() {
		// The bindings add the record's position and key as extensions. They are
		// not part of the event, and a key need not be valid text.
		switch name, text := key.String(), string(value.Bytes()); name {
		case "ce_kafkatopic":
			r.partition.topic = text
		case "ce_kafkapartition":
			number, _ := strconv.ParseInt(text, 10, 32)
			r.partition.number = int32(number)
		case "ce_kafkaoffset":
			r.offset, _ = strconv.ParseInt(text, 10, 64)
		case "ce_kafkamessagekey":
		default:
			envelope.add(name, text)
		}
	}
	r.attributes = envelope.result()
	return r
}

func natsRecord(msg, body, headers reflect.Value) *record {
	envelope := headerReader{prefix: "ce-"}
	for key, values := range headers.Seq2() {
		for _, value := range values.Seq2() {
			envelope.add(strings.ToLower(key.String()), value.String())
		}
	}
	jetStream := strings.HasPrefix(inspect.Field(msg, "Reply").String(), "$JS.ACK.")
	return &record{body: body.Bytes(), attributes: envelope.result(), nats: msg, jetStream: jetStream}
}

// A headerReader collects the attributes among a record's headers.
type headerReader struct {
	prefix             string
	attributes         []ingress.Attribute
	structured, binary bool
}

// add takes a header whose name is in lower case.
func (h *headerReader) add(header, value string) {
	name, isAttribute := strings.CutPrefix(header, h.prefix)
	if header == "content-type" && value != "" {
		name, isAttribute = "datacontenttype", true
		h.structured = h.structured || isEventFormat(mediaTypeOf(value))
	}
	if isAttribute {
		h.binary = h.binary || name == "specversion"
		h.attributes = append(h.attributes, ingress.Attribute{Name: name, Value: value})
	}
}

// result returns the attributes of a binary-mode record. A record with neither
// a CloudEvents content type nor a specversion header is read as structured.
func (h *headerReader) result() []ingress.Attribute {
	if h.structured || !h.binary {
		return nil
	}
	return sortAttributes(h.attributes)
}

//go:build unix

package measure

import (
	"bytes"
	"encoding/json"

	"buf.build/go/protovalidate"
	"github.com/bytedance/sonic"
	"github.com/go-faster/jx"
	goccy "github.com/goccy/go-json"
	segmentio "github.com/segmentio/encoding/json"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/eventcontract/eventcontract"
)

// Library is one way to read and write the events of one schema.
type Library struct {
	// convert turns a JSON event into the library's own format. It is nil for JSON libraries.
	convert func(message []byte) ([]byte, error)
	decode  func(message []byte) error
	// prepareEncode decodes a message and returns a function that encodes the result.
	prepareEncode func(message []byte) (func() ([]byte, error), error)
}

// The libraries, in the order of the tables' columns.
const (
	ours = iota
	ogen
	protobufValidated
	protobuf
	goccyJSON // From here on, they are JSON libraries that validate nothing.
)

var libraryNames = []string{"eventcontract", "ogen", "protovalidate", "protobuf-go", "goccy", "sonic", "segmentio", "encoding/json"}

// Schema is all the code under test for one event type.
type Schema struct {
	libraries []*Library // by column; the protobuf ones may be nil
	calls     func(messages [][]byte) ([]comparison, error)
}

// NewSchema takes our payload type T, the plain struct for the libraries that
// validate nothing, ogen's code, and a function that returns an empty protobuf
// message. That function is nil if the schema has no protobuf form.
func NewSchema[T eventcontract.Payload[T], Plain any](ogen *Library, newProto func() proto.Message) Schema {
	unchecked := func(unmarshal func([]byte, any) error, marshal func(any) ([]byte, error)) *Library {
		return newLibrary(func(message []byte) (*Plain, error) {
			event := new(Plain)
			return event, unmarshal(message, event)
		}, func(event **Plain) ([]byte, error) { return marshal(*event) })
	}
	return Schema{calls: compareCalls[T], libraries: []*Library{
		newLibrary(eventcontract.Decode[T], func(e *eventcontract.Event[T]) ([]byte, error) { return e.Encode() }),
		ogen,
		protobufLibrary(newProto, func(m proto.Message) error { return protovalidate.Validate(m) }),
		protobufLibrary(newProto, func(proto.Message) error { return nil }),
		unchecked(goccy.Unmarshal, goccy.Marshal),
		unchecked(sonic.Unmarshal, sonic.Marshal),
		unchecked(segmentio.Unmarshal, segmentio.Marshal),
		unchecked(json.Unmarshal, json.Marshal),
	}}
}

func newLibrary[T any](decode func([]byte) (T, error), encode func(*T) ([]byte, error)) *Library {
	return &Library{
		decode: func(message []byte) error {
			_, err := decode(message)
			return err
		},
		prepareEncode: func(message []byte) (func() ([]byte, error), error) {
			event, err := decode(message)
			return func() ([]byte, error) { return encode(&event) }, err
		},
	}
}

// Ogen wraps ogen's code. It gets pooled buffers, which makes it faster than
// its own MarshalJSON and UnmarshalJSON.
func Ogen[T any](decode func(*jx.Decoder) (T, error), encode func(*T, *jx.Encoder) error) *Library {
	return newLibrary(func(message []byte) (T, error) {
		d := jx.GetDecoder()
		defer jx.PutDecoder(d)
		d.ResetBytes(message)
		return decode(d)
	}, func(event *T) ([]byte, error) {
		e := jx.GetEncoder()
		defer jx.PutEncoder(e)
		err := encode(event, e)
		return bytes.Clone(e.Bytes()), err
	})
}

// protobufLibrary reads and writes the binary format.
func protobufLibrary(newMessage func() proto.Message, validate func(proto.Message) error) *Library {
	if newMessage == nil {
		return nil
	}
	library := newLibrary(func(encoded []byte) (proto.Message, error) {
		m := newMessage()
		if err := proto.Unmarshal(encoded, m); err != nil {
			return nil, err
		}
		return m, validate(m)
	}, func(m *proto.Message) ([]byte, error) {
		if err := validate(*m); err != nil {
			return nil, err
		}
		return proto.Marshal(*m)
	})
	library.convert = func(message []byte) ([]byte, error) {
		m := newMessage()
		if err := protojson.Unmarshal(message, m); err != nil {
			return nil, err
		}
		return proto.Marshal(m)
	}
	return library
}

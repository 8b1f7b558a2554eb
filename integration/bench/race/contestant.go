//go:build unix

package race

import (
	"bytes"
	"encoding/json"

	"github.com/bytedance/sonic"
	"github.com/go-faster/jx"
	goccy "github.com/goccy/go-json"
	segmentio "github.com/segmentio/encoding/json"
)

// Contestant is one library's way to read and write the events of one schema.
type Contestant struct {
	decode func(message []byte) error
	// encoder decodes the message once and returns a function that writes the result.
	encoder func(message []byte) (func() ([]byte, error), error)
}

// The columns of the tables. From firstUnchecked on they validate nothing.
var names = []string{"ours", "ogen", "goccy", "sonic", "segmentio", "encoding/json"}

const (
	ours = iota
	ogen
	firstUnchecked
)

// Codec makes a contestant of a decoder and an encoder.
func Codec[T any](decode func([]byte) (T, error), encode func(*T) ([]byte, error)) Contestant {
	return Contestant{
		decode: func(message []byte) error {
			_, err := decode(message)
			return err
		},
		encoder: func(message []byte) (func() ([]byte, error), error) {
			event, err := decode(message)
			return func() ([]byte, error) { return encode(&event) }, err
		},
	}
}

// Ogen makes a contestant of ogen's code. It gets pooled buffers, which makes
// it faster than its own MarshalJSON and UnmarshalJSON.
func Ogen[T any](decode func(*jx.Decoder) (T, error), encode func(*T, *jx.Encoder) error) Contestant {
	return Codec(func(message []byte) (T, error) {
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

// Field returns all the contestants. Those that validate nothing use the plain struct T.
func Field[T any](ours, ogen Contestant) []Contestant {
	unchecked := func(unmarshal func([]byte, any) error, marshal func(any) ([]byte, error)) Contestant {
		return Codec(func(message []byte) (*T, error) {
			event := new(T)
			return event, unmarshal(message, event)
		}, func(event **T) ([]byte, error) { return marshal(*event) })
	}
	return []Contestant{
		ours, ogen,
		unchecked(goccy.Unmarshal, goccy.Marshal),
		unchecked(sonic.Unmarshal, sonic.Marshal),
		unchecked(segmentio.Unmarshal, segmentio.Marshal),
		unchecked(json.Unmarshal, json.Marshal),
	}
}

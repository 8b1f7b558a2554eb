package eventcontract

import (
	"encoding/json"
	"iter"

	"github.com/eventcontract/eventcontract/eventimpl"
)

// Payload is the constraint that the Data type of every generated package
// satisfies. Use it to write functions that take any [Event].
type Payload[T any] interface {
	// EventCodec is for this module's own use.
	EventCodec() *eventimpl.Codec[T]
}

// UnknownMembers holds the members of an object that its schema does not
// declare. They are written again with the object. Every generated struct that
// keeps such members has a method that returns them.
type UnknownMembers interface {
	// Get returns the JSON value of one member. It takes time linear in the size
	// of all the members, so call All to read many of them.
	Get(name string) (value json.RawMessage, ok bool)
	// All yields each name with its JSON value, in the order of the message.
	All() iter.Seq2[string, json.RawMessage]
}

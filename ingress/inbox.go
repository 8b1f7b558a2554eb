package ingress

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
)

// An Inbox remembers which events have been handled.
type Inbox interface {
	// Once calls handle unless one of the keys is recorded, and records them if
	// and only if handle returns nil. While another call holds one of the keys,
	// it waits for that call's result. It returns Handled, DuplicateDelivery
	// (which wins if both keys match) or DuplicateFact; or Retry and an error.
	// It must let go of the keys even if handle does not return.
	Once(ctx context.Context, keys Keys, handle func(context.Context) error) (Outcome, error)
}

// A Key is a SHA-256 digest. The zero Key means that there is none.
// The same event has the same keys in every release.
type Key [sha256.Size]byte

// Keys identify an event. Each is scoped by the consumer's name and the
// verified tenant, and at least one is set.
type Keys struct {
	// Consumer is the consumer's name, for an inbox that prunes by consumer.
	Consumer string
	// Delivery stands for the source and id. A bare payload has none.
	Delivery Key
	// Business stands for the source, the event's name without its version, and
	// the x-key members. A payload with no x-key has none.
	Business Key
}

// keyOf hashes fields, each after its length, so that no two lists of fields give the same input.
func keyOf(fields ...string) Key {
	input := make([]byte, 0, 256)
	for _, field := range fields {
		input = append(binary.AppendUvarint(input, uint64(len(field))), field...)
	}
	return sha256.Sum256(input)
}

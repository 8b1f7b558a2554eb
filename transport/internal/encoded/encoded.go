// Package encoded reads the envelope of an outgoing event that is already encoded.
package encoded

import (
	"fmt"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
)

// limits are the widest possible, because Encode has already applied the event's own.
var limits = eventcontract.Limits{MaxBytes: 1 << 30, MaxDepth: 10_000}

// Parse checks that body is a CloudEvent. Its error is marked [ingress.Permanent].
func Parse(body []byte) (eventcontract.Message, error) {
	m, err := limits.Parse(body)
	if err != nil {
		return m, ingress.Permanent(ingress.Safe(fmt.Errorf("the body to send is not a CloudEvent: %w", err)))
	}
	return m, nil
}

package contract

import (
	"fmt"

	"github.com/eventcontract/eventcontract/wire"
)

// Package eventcontract declares the public Error and Message types, so that
// its documentation shows them whole. It imports this package, so it hands over
// the two operations that need those types when it is initialised.
var (
	// NewError returns an *eventcontract.Error. The class selects its stage.
	NewError = func(_ wire.FaultClass, violations ...wire.Violation) error {
		return fmt.Errorf("refused: %v", violations)
	}
	// CheckMessage implements [Spec.Check].
	CheckMessage func(*Spec, Message) error
)

// Message is an eventcontract.Message.
type Message interface{ Body() []byte }

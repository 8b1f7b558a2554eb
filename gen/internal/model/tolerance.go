package model

import "github.com/eventcontract/eventcontract/gen/internal/schema"

// Tolerance says which constraints of a payload's schema bind only writers.
type Tolerance struct {
	Members    bool // readers keep members that a closed object does not declare
	EnumValues bool // readers keep values that an enum does not list
}

func readerSchema(in Input) (*schema.Node, error) { return in.Payload.Root, nil }

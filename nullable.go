package eventcontract

import (
	"encoding/json"
	"errors"
	"reflect"
)

// Nullable is a member that may be absent, null or set. The zero value is
// absent. Encoding refuses one that has both fields set.
type Nullable[T any] struct {
	Value *T
	Null  bool
}

// Some returns a Nullable that is set.
func Some[T any](v T) Nullable[T] { return Nullable[T]{Value: &v} }

// Null returns a Nullable that is null.
func Null[T any]() Nullable[T] { return Nullable[T]{Null: true} }

// Get returns the value, if it is set.
func (n Nullable[T]) Get() (v T, ok bool) {
	if n.Value == nil {
		return v, false
	}
	return *n.Value, true
}

// IsZero reports whether the member is absent.
func (n Nullable[T]) IsZero() bool { return n.Value == nil && !n.Null }

// MarshalJSON writes the value or null. A struct of your own keeps absence
// apart from null with the tag option omitzero.
func (n Nullable[T]) MarshalJSON() ([]byte, error) {
	if n.Value != nil && n.Null {
		return nil, refuse(StagePayload, Violation{Rule: "oneOf", Detail: "a Nullable cannot be both null and set"})
	}
	text, err := json.Marshal(n.Value)
	return text, n.refusal(err)
}

// UnmarshalJSON reads a value or null.
func (n *Nullable[T]) UnmarshalJSON(text []byte) error {
	var value *T
	if err := json.Unmarshal(text, &value); err != nil {
		return n.refusal(err)
	}
	*n = Nullable[T]{Value: value, Null: value == nil}
	return nil
}

// refusal replaces an error of encoding/json or time, which may quote the value.
func (Nullable[T]) refusal(err error) error {
	if err == nil {
		return nil
	}
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	return refuse(StagePayload, Violation{Rule: "type", Detail: "must be null or a valid " + reflect.TypeFor[T]().String()})
}

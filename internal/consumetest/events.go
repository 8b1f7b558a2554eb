// Package consumetest holds what the tests of the consumer, its stores and its transports share.
package consumetest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
)

const (
	// Source is the source of the test events.
	Source = "https://api.sandbox.example/screener"
	// Secret is in every test payload, and must appear nowhere else.
	Secret = "Ingrid-Sorensen"
)

// Quiet is a logger that writes nothing.
var Quiet = slog.New(slog.DiscardHandler)

// EventID returns the id of the nth emission.
func EventID(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

// Payload returns a screening's payload.
func Payload(screening int) []byte {
	return fmt.Appendf(nil, `{"id":%d,"patient":%q}`, screening, Secret)
}

// Screening returns an emission of a screening in structured mode.
func Screening(emission, screening int) []byte {
	return fmt.Appendf(nil, `{"specversion":"1.0","id":%q,"source":%q,"type":%q,"time":"2026-03-17T09:41:26Z","datacontenttype":"application/json","data":%s}`,
		EventID(emission), Source, completedv1.Type, Payload(screening))
}

// Attributes returns the envelope of [Screening] in binary mode, by name.
func Attributes(emission int) []ingress.Attribute {
	return []ingress.Attribute{
		{Name: "datacontenttype", Value: "application/json"},
		{Name: "id", Value: EventID(emission)},
		{Name: "source", Value: Source},
		{Name: "specversion", Value: "1.0"},
		{Name: "time", Value: "2026-03-17T09:41:26Z"},
		{Name: "type", Value: completedv1.Type},
	}
}

// Edit replaces the first old in a message, which must have one.
func Edit(message []byte, old, replacement string) []byte {
	if !bytes.Contains(message, []byte(old)) {
		panic("consumetest: no " + old + " in the message")
	}
	return bytes.Replace(message, []byte(old), []byte(replacement), 1)
}

// Invalid returns an emission whose payload breaks the schema.
func Invalid(emission int) []byte {
	return Edit(Screening(emission, 0), `"id":0`, `"id":"`+Secret+`"`)
}

// NewConsumer returns a consumer of screenings, by default named crm and quiet.
func NewConsumer(t testing.TB, config ingress.Config, handle func(context.Context, completedv1.Event) error, more ...ingress.Route) *ingress.Consumer {
	t.Helper()
	config.Name, config.Logger = cmp.Or(config.Name, "crm"), cmp.Or(config.Logger, Quiet)
	c, err := ingress.New(config, append(more, ingress.On(handle))...)
	require.NoError(t, err)
	return c
}

// Accept is a handler that succeeds.
func Accept(context.Context, completedv1.Event) error { return nil }

// Expect delivers a message and requires an outcome that is not an error.
func Expect(t testing.TB, c *ingress.Consumer, want ingress.Outcome, d ingress.Delivery) {
	t.Helper()
	got, err := c.Receive(t.Context(), d)
	require.NoError(t, err)
	require.Equal(t, want.String(), got.String())
}

// A Recorder keeps values from any goroutine. Its Add method serves as a handler or a quarantine.
type Recorder[T any] struct {
	mu     sync.Mutex
	values []T
}

// Add keeps a value.
func (r *Recorder[T]) Add(_ context.Context, value T) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.values = append(r.values, value)
	return nil
}

// All returns the values so far.
func (r *Recorder[T]) All() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.values)
}

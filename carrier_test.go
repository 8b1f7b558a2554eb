package eventcontract_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
)

// textMapCarrier is OpenTelemetry's propagation.TextMapCarrier.
type textMapCarrier interface {
	Get(key string) string
	Set(key, value string)
	Keys() []string
}

func TestTheCarrierReadsAndWritesExtensions(t *testing.T) {
	e, err := completedv1.Decode(with(`"tracestate":"old","hops":3`))
	require.NoError(t, err)
	original := e

	var carrier textMapCarrier = e.Carrier()
	assert.Equal(t, "3", carrier.Get("hops"))
	assert.Empty(t, carrier.Get("traceparent"))
	carrier.Set("Traceparent", "00-new")
	carrier.Set("tracestate", "")

	assert.Equal(t, []string{"hops", "traceparent"}, carrier.Keys())
	assert.JSONEq(t, `{"hops":3,"traceparent":"00-new"}`, extensions(t, e.Envelope))
	assert.JSONEq(t, `{"hops":3,"tracestate":"old"}`, extensions(t, original.Envelope))
}

package main

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/metric/noop"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/eventcontract/eventcontract/integration/examples/telemetry"
)

func Example() {
	main()
	// Output:
	// The clinic sent 3 events about 2 hearing tests. The ledger booked:
	// inv_1: 4500 cents
	// inv_2: 4500 cents
}

func TestOneTraceCoversTheWholeChain(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	instruments, err := telemetry.New(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)), noop.NewMeterProvider())
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, demonstrate(ctx, instruments, io.Discard))

	spans := map[trace.SpanID]sdktrace.ReadOnlySpan{}
	for _, span := range recorder.Ended() {
		spans[span.SpanContext().SpanID()] = span
	}
	paths := map[string]int{} // counts the spans by the path from their trace's root
	for _, span := range spans {
		path := span.Name()
		for parent := spans[span.Parent().SpanID()]; parent != nil; parent = spans[parent.Parent().SpanID()] {
			assert.Equal(t, parent.SpanContext().TraceID(), span.SpanContext().TraceID())
			path = parent.Name() + " > " + path
		}
		paths[strings.NewReplacer("com.example.hearing.tested.v1", "test", "com.example.invoice.approved.v2", "invoice").Replace(path)]++
	}
	assert.Equal(t, map[string]int{
		"create test":                                                   3,
		"create test > send test":                                       3,
		"create test > process test":                                    3,
		"create test > process test > create invoice":                   2,
		"create test > process test > create invoice > send invoice":    2,
		"create test > process test > create invoice > process invoice": 2,
	}, paths)
}

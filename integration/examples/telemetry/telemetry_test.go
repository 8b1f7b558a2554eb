package telemetry_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/integration/examples/telemetry"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

func TestDeliveriesAreCountedByTypeAndOutcome(t *testing.T) {
	spans, reader := tracetest.NewSpanRecorder(), sdkmetric.NewManualReader()
	instruments, err := telemetry.New(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)), sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)))
	require.NoError(t, err)
	config := ingress.Config{Wrap: instruments.WrapDelivery, Quarantine: ingress.QuarantineFunc(new(ct.Recorder[ingress.Rejected]).Add)}
	c := ct.NewConsumer(t, config, func(ctx context.Context, e completedv1.Event) error {
		assert.True(t, trace.SpanFromContext(ctx).IsRecording())
		if e.Data.ID < 0 {
			return errors.New(ct.Secret)
		}
		return nil
	})
	for _, body := range [][]byte{
		ct.Screening(1, 1), ct.Screening(2, 2), ct.Screening(1, 1),
		ct.Screening(3, -1), ct.Invalid(4), ct.Edit(ct.Screening(5, 5), ".v1", ".v9"), []byte("not an event"),
	} {
		_, _ = c.Receive(t.Context(), ingress.Delivery{Body: body})
	}

	var collected metricdata.ResourceMetrics
	require.NoError(t, reader.Collect(t.Context(), &collected))
	counts := map[string]int64{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		sum, _ := m.Data.(metricdata.Sum[int64])
		for _, point := range sum.DataPoints {
			label := func(key attribute.Key) string { value, _ := point.Attributes.Value(key); return value.AsString() }
			counts[label("type")+": "+label("outcome")] = point.Value
		}
	}
	assert.Equal(t, map[string]int64{
		completedv1.Type + ": handled":                  2,
		completedv1.Type + ": duplicate (delivery key)": 1,
		completedv1.Type + ": retry":                    1,
		completedv1.Type + ": quarantined":              1,
		"other: quarantined":                            2,
	}, counts)

	require.Len(t, spans.Ended(), 7)
	for i, span := range spans.Ended() {
		assert.Equal(t, i >= 3, span.Status().Code == codes.Error)
		assert.NotContains(t, span.Status().Description, ct.Secret)
	}
}

// Package telemetry is an example of tracing and measuring events with
// OpenTelemetry. Copy it into your service. The example in ../queue uses it, and
// its test follows one trace from a producer to the consumer of a derived event.
package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
)

// propagator writes traceparent and tracestate, which the event's profile must declare.
var propagator propagation.TraceContext

// Telemetry creates the spans and metrics of producers and consumers.
type Telemetry struct {
	tracer     trace.Tracer
	deliveries metric.Int64Counter
	duration   metric.Float64Histogram
}

// New returns a Telemetry that reports to the given providers.
func New(traces trace.TracerProvider, metrics metric.MeterProvider) (*Telemetry, error) {
	const scope = "eventcontract"
	meter := metrics.Meter(scope)
	deliveries, err := meter.Int64Counter("events.deliveries", metric.WithUnit("{delivery}"))
	if err != nil {
		return nil, err
	}
	duration, err := meter.Float64Histogram("events.delivery.duration", metric.WithUnit("s"),
		metric.WithExplicitBucketBoundaries(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10))
	if err != nil {
		return nil, err
	}
	return &Telemetry{tracer: traces.Tracer(scope), deliveries: deliveries, duration: duration}, nil
}

// StartCreate starts a producer span and writes its context into the event. Call
// it before adding the event to an outbox: the trace is then part of the stored bytes.
func (t *Telemetry) StartCreate(ctx context.Context, e *eventcontract.Envelope) (context.Context, trace.Span) {
	ctx, span := t.tracer.Start(ctx, "create "+e.Type, trace.WithSpanKind(trace.SpanKindProducer), identity(e))
	propagator.Inject(ctx, e.Carrier())
	return ctx, span
}

// WrapSend adds a span, in the event's own trace, to a relay's send function.
func (t *Telemetry) WrapSend(send func(context.Context, []byte) error) func(context.Context, []byte) error {
	return func(ctx context.Context, body []byte) error {
		m, _ := eventcontract.Parse(body) // send reports a body that is not an event.
		ctx, span := t.tracer.Start(propagator.Extract(ctx, m.Carrier()), "send "+m.Type, trace.WithSpanKind(trace.SpanKindClient), identity(&m.Envelope))
		defer span.End()
		err := send(ctx, body)
		if err != nil {
			span.SetStatus(codes.Error, "the event was not sent")
		}
		return err
	}
}

// WrapDelivery is an [ingress.Config.Wrap] hook. Its span covers the inbox, the
// handler and the handler's SQL. It counts deliveries by type and outcome.
func (t *Telemetry) WrapDelivery(ctx context.Context, e eventcontract.Envelope, next func(context.Context) ingress.Report) {
	ctx, span := t.tracer.Start(propagator.Extract(ctx, e.Carrier()), "process", trace.WithSpanKind(trace.SpanKindConsumer), identity(&e))
	defer span.End()
	report := next(ctx)

	eventType := typeLabel(&report)
	labels := []attribute.KeyValue{
		attribute.String("consumer", report.Consumer),
		attribute.String("type", eventType),
		attribute.String("outcome", report.Outcome.String()),
	}
	span.SetName("process " + eventType)
	span.SetAttributes(labels...)
	// Neither of these texts contains payload data.
	if report.Err != nil {
		span.SetStatus(codes.Error, report.Err.Error())
	} else if report.Refusal != nil {
		span.SetStatus(codes.Error, report.Refusal.Error())
	}
	t.deliveries.Add(ctx, 1, metric.WithAttributes(labels...))
	t.duration.Record(ctx, report.Elapsed.Seconds(), metric.WithAttributes(labels...))
}

// typeLabel returns the event's type only if the consumer has a handler for it.
// A sender can invent any number of other types, and each would be a new time series.
func typeLabel(r *ingress.Report) string {
	routed := r.Outcome != ingress.Ignored
	if r.Refusal != nil {
		routed = r.Refusal.Stage == ingress.StagePayload || r.Refusal.Stage == ingress.StageTenant || r.Refusal.Stage == ingress.StageHandler
	}
	if !routed {
		return "other"
	}
	return r.Type
}

func identity(e *eventcontract.Envelope) trace.SpanStartOption {
	return trace.WithAttributes(attribute.String("cloudevents.event_id", e.ID), attribute.String("cloudevents.event_source", e.Source))
}

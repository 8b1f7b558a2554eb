//go:build unix

package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"time"

	goccy "github.com/goccy/go-json"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
)

// compareCalls returns every other call that reads or writes events of type T,
// each beside its baseline.
func compareCalls[T eventcontract.Payload[T]](messages [][]byte) ([]comparison, error) {
	events, err := convertAll(messages, eventcontract.Decode[T])
	if err != nil {
		return nil, err
	}
	created := make([]eventcontract.Event[T], len(events))
	for i, e := range events {
		created[i] = eventcontract.New(e.Source, e.Data)
	}
	decodeEach := func(messages [][]byte) operation {
		return func(i int) error { return errorOf(eventcontract.Decode[T](messages[i])) }
	}
	decode := decodeEach(messages)
	refuse := func(stage eventcontract.Stage, spoil func([]byte) []byte) operation {
		return refusedAt(stage, decodeEach(editAll(messages, spoil)))
	}
	otherType := func(message []byte) []byte {
		return bytes.Replace(message, []byte(events[0].Type), []byte("com.example.other.v1"), 1)
	}
	binary, err := convertAll(messages, binaryDelivery)
	if err != nil {
		return nil, err
	}
	route := ingress.On(func(context.Context, eventcontract.Event[T]) error { return nil })
	allow := func(context.Context, string, eventcontract.Envelope) (bool, error) { return true, nil }

	comparisons := []comparison{
		{
			"New and Encode, to Encode",
			func(i int) error { return errorOf(eventcontract.New(events[i].Source, events[i].Data).Encode()) },
			func(i int) error { return errorOf(created[i].Encode()) },
		},
		{
			"Parse, to goccy reading only the attributes",
			func(i int) error { return errorOf(eventcontract.Parse(messages[i])) },
			func(i int) error { return goccy.Unmarshal(messages[i], new(attributes)) },
		},
		{"Parse and As, to Decode", func(i int) error {
			m, err := eventcontract.Parse(messages[i])
			if err != nil {
				return err
			}
			return errorOf(eventcontract.As[T](m))
		}, decode},
		{"Refusing a bad payload, to Decode", refuse(eventcontract.StagePayload, replaceLastNumber), decode},
		{"Refusing broken JSON, to Decode", refuse(eventcontract.StageSyntax, func(m []byte) []byte { return m[:len(m)-10] }), decode},
		{"Refusing another type, to Decode", refuse(eventcontract.StageEnvelope, otherType), decode},
		{"Receive with an inbox that does nothing, to Decode", receiver(ingress.Config{}, structuredDeliveries(messages), ingress.Handled, route), decode},
		{"The same with Authorize", receiver(ingress.Config{Authorize: allow}, structuredDeliveries(messages), ingress.Handled, route), decode},
		{"The same in binary mode", receiver(ingress.Config{}, binary, ingress.Handled, route), decode},
		{
			"Receive of an ignored type, to Decode",
			receiver(ingress.Config{}, structuredDeliveries(editAll(messages, otherType)), ingress.Ignored, route, ingress.Ignore("com.example.other.*")), decode,
		},
		{"Decode, to the same without its traceparent", decode, decodeEach(editAll(messages, func(m []byte) []byte { return traceparent.ReplaceAll(m, nil) }))},
	}
	for _, c := range comparisons {
		if err := errors.Join(verify(c.ours, len(messages)), verify(c.baseline, len(messages))); err != nil {
			return nil, fmt.Errorf("%s: %w", c.label, err)
		}
	}
	return comparisons, nil
}

// attributes is the envelope as one would declare it for encoding/json.
type attributes struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            string    `json:"type"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	TraceParent     string    `json:"traceparent"`
	CorrelationID   string    `json:"correlationid"`
}

var (
	traceparent  = regexp.MustCompile(`"traceparent":"[^"]*",`)
	memberNumber = regexp.MustCompile(`":-?[0-9][0-9.]*`)
)

// replaceLastNumber breaks the schema as late in the message as it can, which is the slowest case.
func replaceLastNumber(message []byte) []byte {
	all := memberNumber.FindAllIndex(message, -1)
	last := all[len(all)-1]
	return slices.Concat(message[:last[0]], []byte(`":true`), message[last[1]:])
}

func editAll(messages [][]byte, edit func([]byte) []byte) [][]byte {
	edited := make([][]byte, len(messages))
	for i, message := range messages {
		edited[i] = edit(message)
	}
	return edited
}

// refusedAt returns an operation that succeeds if decode refuses the message at the stage.
func refusedAt(stage eventcontract.Stage, decode operation) operation {
	return func(i int) error {
		err := decode(i)
		if refusal, ok := errors.AsType[*eventcontract.Error](err); ok && refusal.Stage == stage {
			return nil
		}
		return fmt.Errorf("want a refusal at stage %s, got %w", stage, err)
	}
}

func structuredDeliveries(messages [][]byte) []ingress.Delivery {
	deliveries := make([]ingress.Delivery, len(messages))
	for i, message := range messages {
		deliveries[i].Body = message
	}
	return deliveries
}

func binaryDelivery(message []byte) (ingress.Delivery, error) {
	m, err := eventcontract.Parse(message)
	d := ingress.Delivery{Body: m.Body()}
	for name, value := range m.Attributes() {
		d.Attributes = append(d.Attributes, ingress.Attribute{Name: name, Value: value.String()})
	}
	return d, err
}

// receiver returns an operation that succeeds if a consumer gives a delivery the outcome.
func receiver(config ingress.Config, deliveries []ingress.Delivery, want ingress.Outcome, routes ...ingress.Route) operation {
	config.Name, config.Inbox, config.Logger = "bench", forgetfulInbox{}, slog.New(slog.DiscardHandler)
	consumer, configErr := ingress.New(config, routes...)
	return func(i int) error {
		if configErr != nil {
			return configErr
		}
		outcome, err := consumer.Receive(context.Background(), deliveries[i])
		if err == nil && outcome != want {
			return fmt.Errorf("the outcome is %v, not %v", outcome, want)
		}
		return err
	}
}

// forgetfulInbox runs the handler every time.
type forgetfulInbox struct{}

func (forgetfulInbox) Once(ctx context.Context, _ ingress.Keys, handle func(context.Context) error) (ingress.Outcome, error) {
	return ingress.Handled, handle(ctx)
}

package ingress_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

func TestRefusalsComeAtTheEarliestStage(t *testing.T) {
	good, invalid := ct.Screening(1, 1), ct.Invalid(1)
	unknown := ct.Edit(invalid, "completed.v1", "completed.v9")
	binary := func(payload []byte, more ...ingress.Attribute) ingress.Delivery {
		return ingress.Delivery{Body: payload, Attributes: append(ct.Attributes(1), more...)}
	}
	for name, test := range map[string]struct {
		delivery ingress.Delivery
		stage    ingress.Stage
		pointer  string
	}{
		"too large":           {body(append(bytes.Repeat([]byte(" "), 1000), good...)), ingress.StageLimit, ""},
		"empty":               {body(nil), ingress.StageSyntax, ""},
		"trailing text":       {body(append(slices.Clip(good), '}')), ingress.StageSyntax, ""},
		"no id":               {ingress.Delivery{Body: ct.Edit(unknown, `"id":"`+ct.EventID(1)+`",`, ""), Sender: "stranger"}, ingress.StageEnvelope, "/id"},
		"unauthorized":        {ingress.Delivery{Body: unknown, Sender: "stranger"}, ingress.StageAuthorize, ""},
		"unknown type":        {body(unknown), ingress.StageRouting, "/type"},
		"profile":             {body(ct.Edit(invalid, ct.EventID(1), "7")), ingress.StageEnvelope, "/id"},
		"payload":             {body(invalid), ingress.StagePayload, "/data/id"},
		"permanent":           {body(ct.Screening(1, 13)), ingress.StageHandler, ""},
		"binary, not JSON":    {binary([]byte("{")), ingress.StageSyntax, "/data"},
		"binary, no body":     {binary(nil), ingress.StagePayload, "/data"},
		"binary, two ids":     {binary(ct.Payload(1), ingress.Attribute{Name: "id", Value: ct.EventID(2)}), ingress.StageEnvelope, "/id"},
		"binary, data header": {binary(ct.Payload(1), ingress.Attribute{Name: "data", Value: "{}"}), ingress.StageEnvelope, "/data"},
		"binary, too many":    {binary(ct.Payload(1), make([]ingress.Attribute, 300)...), ingress.StageLimit, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var rejected ct.Recorder[ingress.Rejected]
			config := ingress.Config{Quarantine: ingress.QuarantineFunc(rejected.Add), Limits: eventcontract.Limits{MaxBytes: 1000}}
			if test.delivery.Sender != "" {
				config.Authorize = func(context.Context, string, eventcontract.Envelope) (bool, error) { return false, nil }
			}
			c := ct.NewConsumer(t, config, func(_ context.Context, e completedv1.Event) error {
				if e.Data.ID == 13 {
					return fmt.Errorf("wrapped: %w", ingress.Permanent(io.EOF))
				}
				return ingress.Permanent(nil)
			})
			d := test.delivery
			d.Body = slices.Clone(d.Body)
			ct.Expect(t, c, ingress.Quarantined, d)
			clear(d.Body) // The transport reuses its buffer.

			require.Len(t, rejected.All(), 1)
			r := rejected.All()[0]
			assert.Equal(t, test.stage, r.Stage)
			assert.Equal(t, test.pointer, r.Violations[0].Pointer)
			assert.Equal(t, test.delivery.Body, r.Body)
			assert.Equal(t, test.delivery.Attributes, r.Attributes)
			assert.Equal(t, "crm", r.Consumer)
			if config.Authorize == nil {
				ct.Expect(t, c, ingress.Handled, body(good)) // It was not marked as seen.
			}
		})
	}
}

func TestRefusalIsAnErrorUnlessItIsKept(t *testing.T) {
	unknown := body(ct.Edit(ct.Screening(1, 1), "completed.v1", "completed.v9"))
	for want, quarantine := range map[string]ingress.Quarantine{
		"no quarantine":           nil,
		"the quarantine failed":   ingress.QuarantineFunc(func(context.Context, ingress.Rejected) error { return io.EOF }),
		"the quarantine panicked": ingress.QuarantineFunc(func(context.Context, ingress.Rejected) error { panic("full") }),
	} {
		outcome, err := ct.NewConsumer(t, ingress.Config{Quarantine: quarantine}, ct.Accept).Receive(t.Context(), unknown)
		assert.Equal(t, ingress.Retry, outcome)
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, eventcontract.ErrUnknownType)
	}
}

func TestFailuresAreNotRefusals(t *testing.T) {
	var rejected ct.Recorder[ingress.Rejected]
	config := ingress.Config{Quarantine: ingress.QuarantineFunc(rejected.Add)}
	retries := func(config ingress.Config, handle func(context.Context, completedv1.Event) error) {
		t.Helper()
		_, err := ct.NewConsumer(t, config, handle).Receive(t.Context(), body(ct.Screening(1, 1)))
		assert.Error(t, err)
		assert.Empty(t, rejected.All())
	}
	retries(config, func(context.Context, completedv1.Event) error { panic(ingress.Permanent(io.EOF)) })
	retries(config, func(context.Context, completedv1.Event) error { return &ingress.Refusal{} })
	retries(config, func(context.Context, completedv1.Event) error {
		_, err := completedv1.Decode(nil) // about another message
		return err
	})
	config.Authorize = func(context.Context, string, eventcontract.Envelope) (bool, error) { return true, io.EOF }
	retries(config, ct.Accept)
}

func TestIdentityIsShortAndPrintable(t *testing.T) {
	var rejected ct.Recorder[ingress.Rejected]
	c := ct.NewConsumer(t, ingress.Config{Quarantine: ingress.QuarantineFunc(rejected.Add)}, ct.Accept)
	ct.Expect(t, c, ingress.Quarantined, body(ct.Edit(ct.Screening(1, 1), completedv1.Type, `a\u2028`+strings.Repeat("é", 5000))))
	got := rejected.All()[0].Type
	assert.LessOrEqual(t, len(got), 256)
	assert.Regexp(t, "^a\uFFFDé+\\.\\.\\.$", got)
}

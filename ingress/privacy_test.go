package ingress_test

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

type textError string

func (e textError) Error() string { return string(e) }

// shown returns v in every form that fmt and slog give it.
func shown(v any) string {
	var text strings.Builder
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d", "%x"} {
		fmt.Fprintf(&text, verb, v)
	}
	slog.New(slog.NewJSONHandler(&text, nil)).Info("", "v", v)
	slog.New(slog.NewTextHandler(&text, nil)).Info("", "v", v)
	return text.String()
}

func TestNothingShowsThePayload(t *testing.T) {
	leak := textError("no patient " + ct.Secret)
	var output strings.Builder
	config := ingress.Config{
		Logger:  slog.New(slog.NewJSONHandler(&output, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Observe: func(_ context.Context, r ingress.Report) { output.WriteString(shown(r) + shown(r.Refusal)) },
		Quarantine: ingress.QuarantineFunc(func(ctx context.Context, r ingress.Rejected) error {
			output.WriteString(shown(r) + shown(&r) + shown(r.Delivery) + shown(r.Refusal) + fmt.Sprintf("%+v %v", []ingress.Rejected{r}, ctx))
			return leak
		}),
	}
	fails := func(config ingress.Config, message []byte, fail func() error) error {
		t.Helper()
		_, err := ct.NewConsumer(t, config, func(context.Context, completedv1.Event) error { return fail() }).Receive(t.Context(), body(message))
		require.Error(t, err)
		output.WriteString(shown(err))
		return err
	}
	good := ct.Screening(1, 1138291)
	assert.ErrorIs(t, fails(config, good, func() error { return leak }), leak)
	assert.ErrorIs(t, fails(config, good, func() error { return ingress.Permanent(leak) }), leak)
	assert.ErrorContains(t, fails(config, good, func() error { panic(leak) }), "privacy_test.go")
	assert.ErrorContains(t, fails(config, good, func() error { return slices.Clone([]error{})[1138291] }), "panicked")
	for _, message := range [][]byte{ct.Invalid(1), ct.Payload(1138291), good[:len(good)-3]} {
		assert.ErrorContains(t, fails(config, message, nil), "refused at stage")
	}

	committing := config
	committing.Inbox = inboxFunc(func(ctx context.Context, _ ingress.Keys, handle func(context.Context) error) (ingress.Outcome, error) {
		return ingress.Retry, cmp.Or[error](handle(ctx), leak)
	})
	assert.ErrorIs(t, fails(committing, good, func() error { return nil }), leak)

	require.Contains(t, output.String(), ct.EventID(1))
	decimal := strings.Trim(fmt.Sprint([]byte(ct.Secret)), "[]")
	for _, form := range []string{ct.Secret, "patient", "1138291", hex.EncodeToString([]byte(ct.Secret)), decimal, "eyJ" /* base64 of JSON */} {
		assert.NotContains(t, output.String(), form)
	}
}

package consume

import (
	"context"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/integration/internal/broker"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
	"github.com/eventcontract/eventcontract/transport/servicebus"
)

func TestPublishAndConsume(t *testing.T) {
	q := newQueue(t, broker.Options{DetectDuplicates: true})
	event := completedv1.New(ct.Source, completedv1.Data{ID: 1})
	elsewhere := event
	elsewhere.Source += strings.Repeat("/long", 50)
	for _, e := range []completedv1.Event{event, event, elsewhere, completedv1.New(ct.Source, event.Data)} {
		require.NoError(t, servicebus.Publish(t.Context(), q.sender, e))
	}
	settings := oneAtATime
	settings.Tenant, settings.Sender = "clinic", "listo"
	outcomes := q.consume(settings, ingress.Config{}, func(ctx context.Context, e completedv1.Event) error {
		d := ingress.DeliveryFrom(ctx)
		assert.Equal(t, []string{"clinic", "listo", event.ID}, []string{d.Tenant, d.Sender, e.ID})
		return nil
	}).finish(3)
	// The broker dropped the second, and took the third for no copy of the first.
	assert.Equal(t, []ingress.Outcome{ingress.Handled, ingress.Handled, ingress.DuplicateFact}, outcomes)
	q.requireSettled(0)
}

func TestPublishRefusesInvalidAndOversizedEvents(t *testing.T) {
	q := newLocalQueue(t, broker.Options{})
	assert.ErrorContains(t, servicebus.Publish(t.Context(), q.sender, completedv1.New("", completedv1.Data{})), "/source")

	large, err := completedv1.Decode(ct.Edit(ct.Screening(1, 1), ct.Secret, ct.Secret+strings.Repeat("x", broker.MaxMessageBytes)))
	require.NoError(t, err)
	err = servicebus.Publish(t.Context(), q.sender, large)
	require.ErrorIs(t, err, azservicebus.ErrMessageTooLarge)
	assert.ErrorContains(t, err, "more than the queue takes")
	assert.NotContains(t, err.Error(), ct.Secret)
	q.requireSettled(0)
}

func TestSendKeepsTheEncodedBytes(t *testing.T) {
	q := newQueue(t, broker.Options{DetectDuplicates: true})
	body := ct.Edit(ct.Screening(1, 1), `"data":`, "\n \"data\" : ")
	require.NoError(t, servicebus.Send(t.Context(), q.sender, body))
	e, err := completedv1.Decode(body)
	require.NoError(t, err)
	require.NoError(t, servicebus.Publish(t.Context(), q.sender, e)) // The broker detects this as a duplicate.

	m := q.take(0, 1)[0]
	assert.Equal(t, body, m.Body)
	assert.Equal(t, map[string]any{"cloudEvents_type": completedv1.Type, "cloudEvents_source": ct.Source}, m.ApplicationProperties)

	err = servicebus.Send(t.Context(), q.sender, ct.Payload(1))
	assert.ErrorContains(t, err, "not a CloudEvent")
	assert.NotContains(t, err.Error(), ct.Secret)
}

func TestSubscriptionsFilterByTypeAndSource(t *testing.T) {
	q := newLocalQueue(t, broker.Options{})
	q.name = "listo"
	crm := q.broker.Subscribe(q.name, "crm", broker.Filter{"cloudEvents_type": completedv1.Type, "cloudEvents_source": ct.Source}, broker.Options{})
	audit := q.broker.Subscribe(q.name, "audit", nil, broker.Options{})
	q.connect(q.broker.ConnectionString())
	require.NoError(t, servicebus.Send(t.Context(), q.sender, ct.Edit(ct.Screening(1, 1), ".v1", ".v2")))
	require.NoError(t, servicebus.Publish(t.Context(), q.sender, completedv1.New("/elsewhere", completedv1.Data{ID: 2})))
	require.NoError(t, servicebus.Publish(t.Context(), q.sender, completedv1.New(ct.Source, completedv1.Data{ID: 3})))
	assert.Equal(t, []int{1, 3}, []int{q.broker.Counts(crm).Waiting, q.broker.Counts(audit).Waiting})

	outcomes := q.consume(servicebus.Queue{Subscription: "crm"}, ingress.Config{}, ct.Accept).finish(1)
	assert.Equal(t, []ingress.Outcome{ingress.Handled}, outcomes)
	assert.Equal(t, 1, q.broker.Counts(crm).Completed)
}

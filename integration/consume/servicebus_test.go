package consume

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/integration/internal/broker"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
	"github.com/eventcontract/eventcontract/transport/servicebus"
)

var oneAtATime = servicebus.Queue{Concurrency: 1, Backoff: 50 * time.Millisecond}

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

func TestPublishRefuses(t *testing.T) {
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

func TestDeadLetterQueueIsTheDefaultQuarantine(t *testing.T) {
	q := newQueue(t, broker.Options{})
	longType := ct.Edit(ct.Screening(2, 2), completedv1.Type, strings.Repeat("t", 5000))
	q.send(ct.Invalid(1), longType, ct.Screening(3, 3))
	outcomes := q.consume(oneAtATime, ingress.Config{}, func(context.Context, completedv1.Event) error {
		return ingress.Permanent(errors.New(ct.Secret))
	}).finish(3)
	assert.Equal(t, slices.Repeat([]ingress.Outcome{ingress.Quarantined}, 3), outcomes)

	dead := q.requireSettled(3)
	assert.Equal(t, ct.Invalid(1), dead[0].Body)
	assert.Contains(t, *dead[0].DeadLetterErrorDescription, "/data/id")
	for i, reason := range []string{"payload", "routing", "handler"} {
		assert.Equal(t, reason, *dead[i].DeadLetterReason)
		assert.NotContains(t, *dead[i].DeadLetterErrorDescription, ct.Secret)
		assert.LessOrEqual(t, len(*dead[i].DeadLetterErrorDescription), 4096)
	}
}

func TestMessageIsCompletedOnlyOnceTheStoreHasIt(t *testing.T) {
	q, store := newQueue(t, broker.Options{}), newSQLite(t).store(t)
	q.send(ct.Invalid(1))
	var puts atomic.Int32
	outcomes := q.consume(oneAtATime, ingress.Config{Quarantine: ingress.QuarantineFunc(func(ctx context.Context, r ingress.Rejected) error {
		if puts.Add(1) == 1 {
			return io.EOF
		}
		return store.Put(ctx, r)
	})}, ct.Accept).finish(2)
	assert.Equal(t, []ingress.Outcome{ingress.Retry, ingress.Quarantined}, outcomes)
	assert.Len(t, listed(t, store, "crm"), 1)
	q.requireSettled(0)
}

func TestEveryShapeOfMessage(t *testing.T) {
	type body = azservicebus.AMQPAnnotatedMessageBody
	binary := func(n int, prefix string, when any) *azservicebus.AMQPAnnotatedMessage {
		properties := map[string]any{"unrelated": 1.5}
		for _, a := range ct.Attributes(n)[1:] {
			properties[prefix+a.Name] = a.Value
		}
		properties[prefix+"time"], properties["cloudEvents_id"] = when, ct.EventID(n)
		return &azservicebus.AMQPAnnotatedMessage{
			Body: body{Data: [][]byte{ct.Payload(n)}}, ApplicationProperties: properties,
			Properties: &azservicebus.AMQPAnnotatedMessageProperties{ContentType: new("application/json")},
		}
	}
	when, split := time.Date(2026, 3, 17, 9, 41, 26, 0, time.UTC), ct.Screening(3, 3)
	q := newQueue(t, broker.Options{})
	for _, m := range []*azservicebus.AMQPAnnotatedMessage{
		{Body: body{Value: map[string]any{"id": 7}}}, // No store could keep this one.
		{Body: body{Value: string(ct.Screening(1, 1))}},
		{Body: body{Value: ct.Screening(2, 2)}},
		{Body: body{Data: [][]byte{split[:9], split[9:]}}},
		{Body: body{Data: [][]byte{ct.Screening(4, 4)}}, ApplicationProperties: map[string]any{"cloudEvents_type": completedv1.Type}},
		binary(5, "cloudEvents_", when),
		binary(6, "cloudEvents:", "2026-03-17T10:41:26+01:00"),
	} {
		q.sendRaw(m)
	}
	var handled ct.Recorder[completedv1.Event]
	q.consume(oneAtATime, ingress.Config{Quarantine: newSQLite(t).store(t)}, handled.Add).finish(6)
	require.Len(t, handled.All(), 6)
	for i, e := range handled.All() {
		assert.EqualValues(t, i+1, e.Data.ID)
		assert.True(t, when.Equal(e.Time))
	}
	assert.Contains(t, *q.requireSettled(1)[0].DeadLetterErrorDescription, "neither bytes nor text")
}

func TestBackOffOutlastsAnOutage(t *testing.T) {
	q := newQueue(t, broker.Options{})
	q.send(ct.Screening(1, 1))
	var calls ct.Recorder[time.Time]
	outcomes := q.consume(oneAtATime, ingress.Config{}, func(ctx context.Context, _ completedv1.Event) error {
		_ = calls.Add(ctx, time.Now())
		switch len(calls.All()) {
		case 1:
			return io.EOF
		case 2:
			panic("bug")
		case 3:
			runtime.Goexit()
		}
		return nil
	}).finish(4)
	assert.Equal(t, []ingress.Outcome{ingress.Retry, ingress.Retry, ingress.Retry, ingress.Handled}, outcomes)
	for i, at := range calls.All()[1:] {
		assert.GreaterOrEqual(t, at.Sub(calls.All()[i]), oneAtATime.Backoff<<i*9/10)
	}
	q.requireSettled(0)
}

// downInbox fails so many times before it works.
type downInbox struct {
	ingress.MemoryInbox
	failures atomic.Int32
}

func (i *downInbox) Once(ctx context.Context, keys ingress.Keys, handle func(context.Context) error) (ingress.Outcome, error) {
	if i.failures.Add(-1) >= 0 {
		return ingress.Retry, io.EOF
	}
	return i.MemoryInbox.Once(ctx, keys, handle)
}

func TestOutageUsesUpNoDeliveries(t *testing.T) {
	q := newQueue(t, broker.Options{MaxDeliveries: 2})
	settings := servicebus.Queue{Backoff: time.Millisecond, MaxBackoff: 2 * time.Millisecond}
	inbox := new(downInbox)
	inbox.failures.Store(30)
	q.send(ct.Screening(1, 1))
	assert.Equal(t, ingress.Handled, q.consume(settings, ingress.Config{Inbox: inbox}, ct.Accept).finish(31)[30])
	q.requireSettled(0)

	// A stop during an outage gives the message back, and leaves no lock on it.
	q.send(ct.Screening(2, 2))
	q.consume(settings, ingress.Config{}, func(context.Context, completedv1.Event) error { return ingress.ErrUnavailable }).finish(30)
	q.take(0, 1)
	q.requireSettled(0)
}

func TestLocksAreRenewedWhileHandlingAndBackingOff(t *testing.T) {
	t.Parallel()
	q := newQueue(t, broker.Options{Lock: 2 * time.Second, MaxDeliveries: 2})
	q.send(ct.Screening(1, 1))
	var calls atomic.Int32
	outcomes := q.consume(servicebus.Queue{Backoff: q.lock * 3 / 2}, ingress.Config{}, func(context.Context, completedv1.Event) error {
		if calls.Add(1) == 1 {
			return io.EOF
		}
		time.Sleep(q.lock * 3 / 2)
		return nil
	}).finish(2)
	assert.Equal(t, []ingress.Outcome{ingress.Retry, ingress.Handled}, outcomes)
	q.requireSettled(0)
}

func TestConcurrencyBoundsTheMessagesTaken(t *testing.T) {
	q := newLocalQueue(t, broker.Options{})
	for n := range 50 {
		q.send(ct.Screening(n, n))
	}
	var started atomic.Int32
	q.consume(servicebus.Queue{Concurrency: 3}, ingress.Config{}, func(context.Context, completedv1.Event) error {
		for started.Add(1); started.Load() < 3; {
			time.Sleep(time.Millisecond)
		}
		return nil
	}).finish(50)
	assert.Equal(t, broker.Counts{MostLocked: 3, Completed: 50}, q.broker.Counts(q.name))
}

func TestGracefulStop(t *testing.T) {
	q := newQueue(t, broker.Options{})
	const finishes, hangs, backsOff, untaken = 1, 2, 3, 4
	q.send(ct.Screening(1, finishes), ct.Screening(2, hangs), ct.Screening(3, backsOff), ct.Screening(4, untaken))
	var started sync.WaitGroup
	started.Add(3)
	r := q.consume(servicebus.Queue{Concurrency: 3, Backoff: time.Hour, StopTimeout: 2 * time.Second}, ingress.Config{},
		func(ctx context.Context, e completedv1.Event) error {
			started.Done()
			switch started.Wait(); e.Data.ID {
			case finishes:
				time.Sleep(500 * time.Millisecond)
			case hangs:
				<-ctx.Done()
			default:
				return io.EOF
			}
			return ctx.Err()
		})
	started.Wait()
	r.stop()

	var left [][]byte
	for _, m := range q.take(0, 3) {
		left = append(left, m.Body)
	}
	assert.ElementsMatch(t, [][]byte{ct.Screening(2, hangs), ct.Screening(3, backsOff), ct.Screening(4, untaken)}, left)
	q.requireSettled(0)
}

func TestStopLeavesAStuckHandlerBehind(t *testing.T) {
	t.Parallel()
	q := newQueue(t, broker.Options{})
	q.send(ct.Screening(1, 1))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	c := ct.NewConsumer(t, ingress.Config{}, func(context.Context, completedv1.Event) error {
		stop()
		<-t.Context().Done()
		return nil
	})
	err := servicebus.Consume(ctx, q.client, c, servicebus.Queue{Name: q.name, StopTimeout: time.Millisecond, Logger: ct.Quiet})
	assert.ErrorContains(t, err, "a handler ignores the end of its context")
}

func TestCutConnections(t *testing.T) {
	t.Parallel()
	for name, concurrency := range map[string]int{"while receiving": 2, "while no one is receiving": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := newLocalQueue(t, broker.Options{Lock: 5 * time.Minute})
			q.send(ct.Screening(1, 1))
			r := q.consume(servicebus.Queue{Concurrency: concurrency, Backoff: 10 * time.Millisecond}, ingress.Config{},
				func(_ context.Context, e completedv1.Event) error {
					if e.Data.ID == 1 {
						q.broker.CutConnections()
					}
					return nil
				})
			eventually(t, func() bool { return q.broker.Counts(q.name).Completed == 1 })
			q.connect(q.broker.ConnectionString()).send(ct.Screening(2, 2))
			assert.Equal(t, []ingress.Outcome{ingress.Handled, ingress.Handled}, r.finish(2))
			q.requireSettled(0)
		})
	}
}

func TestConsumeKeepsTryingABrokerThatIsDown(t *testing.T) {
	q := newLocalQueue(t, broker.Options{})
	q.broker.Close()
	client, err := azservicebus.NewClientFromConnectionString(q.broker.ConnectionString(),
		&azservicebus.ClientOptions{RetryOptions: azservicebus.RetryOptions{MaxRetries: -1}})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tries := 0
	logger := slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == "error" {
			if tries++; tries == 3 {
				cancel()
			}
		}
		return a
	}}))
	settings := servicebus.Queue{Name: q.name, Backoff: time.Millisecond, Logger: logger}
	require.NoError(t, servicebus.Consume(ctx, client, ct.NewConsumer(t, ingress.Config{}, ct.Accept), settings))
	assert.Equal(t, 3, tries)
}

func TestUnreadableMessageTakesNoOtherWithIt(t *testing.T) {
	t.Parallel()
	q := newLocalQueue(t, broker.Options{Lock: time.Second, MaxDeliveries: 3})
	q.sendRaw(&azservicebus.AMQPAnnotatedMessage{
		Body:                  azservicebus.AMQPAnnotatedMessageBody{Value: "x"},
		ApplicationProperties: map[string]any{"DeadLetterReason": 1},
	})
	q.send(ct.Screening(1, 1), ct.Screening(2, 2))
	r := q.consume(servicebus.Queue{}, ingress.Config{}, ct.Accept)
	eventually(t, func() bool { return q.broker.Counts(q.name).DeadLettered > 0 })
	assert.Equal(t, []ingress.Outcome{ingress.Handled, ingress.Handled}, r.finish(2))
	q.requireSettled(1)
}

func TestConsumeStopsOnWhatNoRetryMends(t *testing.T) {
	c := ct.NewConsumer(t, ingress.Config{}, ct.Accept)
	fails := func(q *queue, settings servicebus.Queue, want string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		settings.Name = cmp.Or(settings.Name, q.name)
		assert.ErrorContains(t, servicebus.Consume(ctx, q.client, c, settings), want)
	}
	q := newQueue(t, broker.Options{RequireSessions: true})
	fails(q, servicebus.Queue{}, "it has sessions enabled")
	fails(q, servicebus.Queue{Name: q.name + "-missing"}, "it does not exist")
	fails(q, servicebus.Queue{Concurrency: -1}, "Queue.Concurrency")
	fails(newLocalQueue(t, broker.Options{Forbidden: true}), servicebus.Queue{}, "the credentials are refused")

	q = newQueue(t, broker.Options{})
	q.send(ct.Screening(1, 1))
	c = ct.NewConsumer(t, ingress.Config{}, func(ctx context.Context, _ completedv1.Event) error { return q.client.Close(ctx) })
	fails(q, servicebus.Queue{Logger: ct.Quiet}, "closed")
}

func TestSubscription(t *testing.T) {
	q := newLocalQueue(t, broker.Options{})
	const path = "events/Subscriptions/crm"
	q.broker.Create(path, broker.Options{})
	var err error
	q.sender, err = q.client.NewSender(path, nil) // The broker has no topics to fan out from.
	require.NoError(t, err)
	q.send(ct.Screening(1, 1))
	q.consume(servicebus.Queue{Subscription: "crm"}, ingress.Config{}, ct.Accept).finish(1)
	assert.Equal(t, 1, q.broker.Counts(path).Completed)
}

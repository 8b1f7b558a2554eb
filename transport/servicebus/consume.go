package servicebus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/eventcontract/eventcontract/ingress"
)

// Queue says what to consume, and how. Only Name is required.
type Queue struct {
	// Name is the queue, or the topic if Subscription is set.
	Name, Subscription string
	// Tenant and Sender are whose messages the queue carries, as its access
	// rules ensure. Every delivery gets them as verified.
	Tenant, Sender string

	// Concurrency is the most messages held at once. The default is 8.
	Concurrency int
	// Backoff is how long a message is held after its first failure, before it
	// is abandoned. It doubles with each delivery, up to MaxBackoff. The
	// defaults, a second and a minute, spread ten deliveries over five minutes.
	Backoff, MaxBackoff time.Duration
	// StopTimeout is how long running handlers get after Consume's context
	// ends, before theirs does. The default is 20 seconds.
	StopTimeout time.Duration

	// Logger is told of trouble with the broker. Nil is [slog.Default].
	Logger *slog.Logger
}

// Consume gives a queue's messages to a consumer, and settles each one once:
//   - handled, duplicate, or kept by the consumer's quarantine: completed;
//   - refused by a consumer that has no quarantine: dead-lettered;
//   - failed: abandoned, after a back-off;
//   - failed with [ingress.ErrUnavailable]: held, and tried again until the outage ends.
//
// It renews locks, and reconnects for as long as that can help. When ctx ends it
// takes no more messages, settles those it has, and returns nil. It returns an
// error for what no retry mends, such as a missing queue or refused credentials,
// and leaves behind, with an error, a handler that ignores the end of its context.
func Consume(ctx context.Context, client *azservicebus.Client, consumer *ingress.Consumer, queue Queue) error {
	r, err := newRunner(client, consumer, queue)
	if err != nil {
		return fmt.Errorf("servicebus: consume %q: %w", queue.Name, err)
	}
	ctx, stop := context.WithCancel(ctx)
	work, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()

	err = r.receive(ctx, work)
	stop()
	err = errors.Join(err, r.drain(abort))

	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), linkTimeout)
	defer cancel()
	_ = r.receiver.Close(closing) // The broker takes back whatever is unsettled.
	if err != nil {
		return fmt.Errorf("servicebus: consume %q: %w", queue.Name, err)
	}
	return nil
}

type runner struct {
	Queue
	consumer *ingress.Consumer
	receiver *azservicebus.Receiver
	slots    chan struct{} // holds one item for each message in hand or asked for
}

// maxConcurrency is the most messages that the client will ask for.
const maxConcurrency = 5000

func newRunner(client *azservicebus.Client, consumer *ingress.Consumer, q Queue) (*runner, error) {
	switch {
	case client == nil || consumer == nil:
		return nil, errors.New("the client and the consumer must not be nil")
	case q.Name == "":
		return nil, errors.New("Queue.Name is empty")
	case q.Concurrency < 0 || q.Concurrency > maxConcurrency:
		return nil, fmt.Errorf("Queue.Concurrency must be from 1 to %d", maxConcurrency)
	case min(q.Backoff, q.MaxBackoff, q.StopTimeout) < 0:
		return nil, errors.New("Queue.Backoff, MaxBackoff and StopTimeout must not be negative")
	}
	q.Concurrency = cmp.Or(q.Concurrency, 8)
	q.Backoff = cmp.Or(q.Backoff, time.Second)
	q.MaxBackoff = cmp.Or(q.MaxBackoff, max(time.Minute, q.Backoff))
	q.StopTimeout = cmp.Or(q.StopTimeout, 20*time.Second)
	q.Logger = cmp.Or(q.Logger, slog.Default()).With("queue", q.Name)

	r := &runner{Queue: q, consumer: consumer, slots: make(chan struct{}, q.Concurrency)}
	var err error
	if q.Subscription == "" {
		r.receiver, err = client.NewReceiverForQueue(q.Name, nil)
	} else {
		r.receiver, err = client.NewReceiverForSubscription(q.Name, q.Subscription, nil)
	}
	return r, err
}

const (
	maxReconnectDelay = 10 * time.Second
	// cautionPeriod outlasts the longest lock, five minutes, after which an unreadable message comes back.
	cautionPeriod = 10 * time.Minute
)

// receive is the one loop that takes messages; handlers get the context work.
func (r *runner) receive(ctx, work context.Context) error {
	var (
		failures    uint32
		singlyUntil time.Time
	)
	for {
		most := r.Concurrency
		if time.Now().Before(singlyUntil) {
			most = 1
		}
		reserved := r.reserve(ctx, most)
		if reserved == 0 {
			return nil
		}
		messages, err := r.fetch(ctx, reserved)
		for _, m := range messages {
			go func() {
				defer func() { <-r.slots }()
				r.process(work, m, ctx.Done())
			}()
		}
		for range reserved - len(messages) {
			<-r.slots
		}
		switch {
		case len(messages) > 0 || ctx.Err() != nil:
			failures = 0
		case errors.Is(err, errUnreadable):
			// The whole batch is lost until its locks expire. Taking messages
			// singly keeps good ones from being dead-lettered with the bad one.
			singlyUntil = time.Now().Add(cautionPeriod)
			r.Logger.ErrorContext(ctx, "servicebus: receive", "error", err)
		case err != nil && !transient(err):
			return explain(err)
		default:
			r.Logger.WarnContext(ctx, "servicebus: reconnecting", "error", cmp.Or(err, errCut))
			sleep(ctx.Done(), min(r.delay(failures), maxReconnectDelay))
			failures++
		}
	}
}

// reserve waits for one free slot and takes up to most. It takes none once ctx has ended.
func (r *runner) reserve(ctx context.Context, most int) int {
	if ctx.Err() != nil {
		return 0
	}
	select {
	case r.slots <- struct{}{}:
	case <-ctx.Done():
		return 0
	}
	// Only this goroutine fills slots, so the free ones stay free.
	more := min(most-1, cap(r.slots)-len(r.slots))
	for range more {
		r.slots <- struct{}{}
	}
	return 1 + more
}

const (
	// abortTimeout is how long a handler has to return once its context has ended.
	abortTimeout = 5 * time.Second
	// releaseTime lets the client give back what the broker still sends for the last
	// receive, such as a message just abandoned. Closing would leave that locked.
	releaseTime = 250 * time.Millisecond
)

// drain waits for the messages in hand, by taking every slot. It aborts their handlers after StopTimeout.
func (r *runner) drain(abort func()) error {
	if len(r.slots) == 0 {
		return nil
	}
	overdue := make(chan struct{})
	defer time.AfterFunc(r.StopTimeout, func() {
		abort()
		time.AfterFunc(abortTimeout, func() { close(overdue) })
	}).Stop()
	for range r.Concurrency {
		select {
		case r.slots <- struct{}{}:
		case <-overdue:
			return errors.New("stopped with messages unsettled: a handler ignores the end of its context, or the broker does not answer")
		}
	}
	time.Sleep(releaseTime)
	return nil
}

var (
	errCut        = errors.New("the connection was cut") // The client returns no error for it.
	errUnreadable = errors.New("the client cannot read a message, such as one whose DeadLetterReason is not text; the broker will dead-letter it")
)

func (r *runner) fetch(ctx context.Context, most int) (messages []*azservicebus.ReceivedMessage, err error) {
	defer func() {
		if recover() != nil {
			err = errUnreadable
		}
	}()
	return r.receiver.ReceiveMessages(ctx, most, &azservicebus.ReceiveMessagesOptions{TimeAfterFirstMessage: time.Millisecond})
}

// delay is the back-off after so many earlier failures, less up to a tenth so that consumers drift apart.
func (q *Queue) delay(failures uint32) time.Duration {
	d := q.MaxBackoff
	if q.Backoff <= d>>failures {
		d = q.Backoff << failures
	}
	return d - rand.N(d/10+1)
}

// sleep reports whether it slept for all of d.
func sleep(interrupt <-chan struct{}, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-interrupt:
		return false
	}
}

package servicebus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/transport/internal/flow"
)

// Queue configures [Consume]. Only Name is required.
type Queue struct {
	// Name is the queue, or the topic if Subscription is set.
	Name, Subscription string
	// Tenant and Sender say whose messages the queue carries, as its access
	// rules ensure. Every delivery gets them as verified values.
	Tenant, Sender string

	// Concurrency is the maximum number of handlers that run at once. The default is 8.
	Concurrency int
	// MaxWaiting is the maximum number of failed messages that wait for a retry
	// without holding up others. The default is 1,000, and their bodies may
	// total 64 MiB. Any further waiting message counts against Concurrency.
	MaxWaiting int
	// Backoff is how long a message waits after its first failure. It doubles
	// with each failure, up to MaxBackoff. The defaults, a second and a minute,
	// spread ten deliveries over five minutes.
	Backoff, MaxBackoff time.Duration
	// StopTimeout is how long running handlers may continue after Consume's
	// context ends, before their own is canceled. The default is 20 seconds.
	StopTimeout time.Duration

	// Logger receives problems with the broker. The default is [slog.Default].
	Logger *slog.Logger
}

// Consume delivers a queue's messages to a consumer and settles each one:
//   - A message that is handled, a duplicate, ignored or quarantined is completed.
//   - A message that is refused by a consumer with no quarantine is dead-lettered.
//   - A message that fails is abandoned after a back-off.
//   - A message that fails with [ingress.ErrUnavailable] stays locked and is
//     retried until the outage ends, so its delivery count does not grow.
//
// Consume renews locks, and retries network and Entra ID failures. When ctx ends
// it lets running handlers finish, releases all other messages without counting
// a delivery, and returns nil. It returns an error when retrying will not help,
// as with a missing queue or role or [ingress.ErrMisconfigured], and when a
// handler ignores cancellation.
func Consume(ctx context.Context, client *azservicebus.Client, consumer *ingress.Consumer, queue Queue) error {
	p, err := newProcessor(client, consumer, queue)
	if err == nil {
		err = p.run(ctx)
	}
	if err != nil {
		return fmt.Errorf("servicebus: consume %q: %w", queue.Name, err)
	}
	return nil
}

// A processor is one call of Consume.
type processor struct {
	Queue
	consumer *ingress.Consumer
	receiver *azservicebus.Receiver
	backoff  flow.Backoff

	window   *window // bounds the messages that are ready or being handled
	handlers flow.Slots
	waiting  *flow.Quota // bounds the messages that wait for a retry or a settlement
	inFlight sync.WaitGroup
	idle     chan *lockedMessage // read by goroutines that have finished a message
	stop     context.CancelCauseFunc

	// These two belong to the receive loop.
	lastStarted <-chan struct{} // closed when the previous message has begun its first attempt
	link        *amqp.Receiver  // the link of the last message received

	drained chan struct{} // closed during shutdown, when the broker has stopped sending
}

func newProcessor(client *azservicebus.Client, consumer *ingress.Consumer, q Queue) (*processor, error) {
	switch {
	case client == nil || consumer == nil:
		return nil, errors.New("the client and the consumer must not be nil")
	case q.Name == "":
		return nil, errors.New("Queue.Name is empty")
	case q.Concurrency < 0 || q.Concurrency > maxCredit:
		return nil, fmt.Errorf("Queue.Concurrency must be from 1 to %d", maxCredit)
	case q.MaxWaiting < 0 || min(q.Backoff, q.MaxBackoff, q.StopTimeout) < 0:
		return nil, errors.New("Queue.MaxWaiting, Backoff, MaxBackoff and StopTimeout must not be negative")
	}
	q.Concurrency = cmp.Or(q.Concurrency, flow.DefaultConcurrency)
	q.StopTimeout = cmp.Or(q.StopTimeout, flow.DefaultStopTimeout)
	q.Logger = cmp.Or(q.Logger, slog.Default()).With("queue", q.Name)

	p := &processor{
		Queue:    q,
		consumer: consumer,
		backoff:  flow.NewBackoff(q.Backoff, q.MaxBackoff),
		window:   newWindow(q.Concurrency),
		handlers: make(flow.Slots, q.Concurrency),
		waiting:  flow.NewQuota(cmp.Or(q.MaxWaiting, 1000)),
		idle:     make(chan *lockedMessage),
		drained:  make(chan struct{}),
	}
	var err error
	if q.Subscription == "" {
		p.receiver, err = client.NewReceiverForQueue(q.Name, nil)
	} else {
		p.receiver, err = client.NewReceiverForSubscription(q.Name, q.Subscription, nil)
	}
	return p, err
}

func (p *processor) run(ctx context.Context) error {
	detached := context.WithoutCancel(ctx)
	handlerCtx, abort := context.WithCancel(detached)
	defer abort()
	ctx, p.stop = context.WithCancelCause(ctx)
	err := p.receive(ctx, handlerCtx)
	p.stop(nil)
	close(p.idle)
	if cause := context.Cause(ctx); errors.Is(cause, ingress.ErrMisconfigured) {
		err = cause
	}

	// Without this, the broker would send released messages straight back.
	drainCredit(detached, p.link)
	close(p.drained)
	if !flow.Shutdown(&p.inFlight, p.StopTimeout, abort) {
		err = errors.Join(err, errors.New("stopped with messages unsettled: a handler ignores the end of its context, or the broker does not answer"))
	}
	closeCtx, cancel := context.WithTimeout(detached, linkTimeout)
	defer cancel()
	_ = p.receiver.Close(closeCtx) // The broker redelivers whatever is unsettled.
	return err
}

const (
	maxReconnectDelay = 10 * time.Second
	// isolationPeriod is longer than the longest lock, five minutes, after which an unreadable message returns.
	isolationPeriod = 10 * time.Minute
)

// receive takes messages until ctx ends. The client allows one such loop per receiver.
func (p *processor) receive(ctx, handlerCtx context.Context) error {
	var (
		failures      uint32
		previous      error
		partlyFilled  bool
		isolatedUntil time.Time
	)
	for count := p.window.wait(ctx, partlyFilled); count > 0; count = p.window.wait(ctx, partlyFilled) {
		if time.Now().Before(isolatedUntil) {
			count = 1
		}
		messages, err := p.fetch(ctx, count)
		for _, m := range messages {
			p.start(ctx, handlerCtx, m)
		}
		switch {
		case len(messages) > 0 || ctx.Err() != nil:
			failures = 0
		case errors.Is(err, errUnreadable):
			// The whole batch is lost until its locks expire. Receiving one message
			// at a time keeps good ones from being dead-lettered with the bad one.
			isolatedUntil = time.Now().Add(isolationPeriod)
			p.Logger.ErrorContext(ctx, "servicebus: receive", "error", err)
		case err != nil && !retryable(err, previous):
			return explain(err, receiverRole)
		default:
			p.Logger.WarnContext(ctx, "servicebus: reconnecting", "error", cmp.Or(err, errConnectionLost))
			flow.Sleep(ctx, min(p.backoff.Delay(failures), maxReconnectDelay))
			failures++
		}
		previous, partlyFilled = err, len(messages) < count
	}
	return nil
}

// start processes a message on its own goroutine. It reuses an idle one if it
// can, because growing a new stack is a large part of the cost of a message.
func (p *processor) start(ctx, handlerCtx context.Context, m *azservicebus.ReceivedMessage) {
	l := &lockedMessage{processor: p, message: m, turn: p.lastStarted, started: make(chan struct{})}
	if p.Concurrency == 1 { // A single handler sees messages in the order of receipt.
		p.lastStarted = l.started
	}
	p.link, _ = linkOf(m)
	p.window.add()
	select {
	case p.idle <- l:
	default:
		p.inFlight.Go(func() {
			for ; l != nil; l = <-p.idle {
				l.process(ctx, handlerCtx)
			}
		})
	}
}

var (
	errConnectionLost = errors.New("the connection was lost") // The client returns no error for this.
	errUnreadable     = errors.New("the client cannot read a message, such as one whose DeadLetterReason is not text; the broker will dead-letter it")
)

func (p *processor) fetch(ctx context.Context, count int) (messages []*azservicebus.ReceivedMessage, err error) {
	defer func() {
		if recover() != nil {
			err = errUnreadable
		}
	}()
	return p.receiver.ReceiveMessages(ctx, count, &azservicebus.ReceiveMessagesOptions{TimeAfterFirstMessage: time.Millisecond})
}

package cesdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/protocol"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/transport/internal/flow"
)

// ConsumeConfig configures [Consume]. The zero value is ready to use.
type ConsumeConfig struct {
	// Tenant and Sender say whose messages the topic carries, as its access
	// rules ensure. Every delivery gets them as verified values.
	Tenant, Sender string

	// Concurrency is the maximum number of handlers that run at once. The default is 8.
	Concurrency int
	// MaxWaiting is the maximum number of messages held in memory: those that
	// wait for a retry, and those behind them in their partition. The default is
	// 10,000, and their bodies may total 64 MiB. At that bound, receiving pauses.
	MaxWaiting int
	// MaxAttempts is how often a message may fail before it is quarantined.
	// Failures that match [ingress.ErrUnavailable] do not count. The default is 10.
	MaxAttempts int
	// Backoff is how long a message waits after its first failure. It doubles
	// with each failure, up to MaxBackoff. The defaults, a second and a minute,
	// spread ten attempts over about four minutes.
	Backoff, MaxBackoff time.Duration
	// StopTimeout is how long running handlers may continue after Consume's
	// context ends, before their own is canceled. The default is 20 seconds.
	StopTimeout time.Duration

	// StoreOffset is called when a Kafka record is done, with the offset of the
	// next record in its partition. It is required for kafka_confluent, whose
	// binding cannot acknowledge a record: call the client's StoreOffsets in it.
	StoreOffset func(topic string, partition int32, offset int64) error

	// Logger receives problems with the broker. The default is [slog.Default].
	Logger *slog.Logger
}

// Consume delivers the messages of an SDK protocol, such as Kafka or NATS, to a
// consumer that has a quarantine. It opens the protocol for receiving, and the
// caller closes it afterwards.
//
// A message is acknowledged only after it is handled, a duplicate, ignored or
// quarantined. One that fails is retried in place with back-off, and is
// quarantined after MaxAttempts. The records of a Kafka partition are handled
// one at a time and in order, while other partitions continue. NATS messages are
// handled concurrently. Any other protocol is treated as a single partition, and
// must redeliver a message that is finished with an error.
//
// When ctx ends, Consume lets running handlers finish, leaves the other messages
// to be delivered again, and returns nil. It returns an error if the protocol
// fails or would acknowledge messages too early, on [ingress.ErrMisconfigured],
// and when a handler ignores cancellation.
func Consume(ctx context.Context, receiver protocol.Receiver, consumer *ingress.Consumer, config ConsumeConfig) error {
	s, err := newSubscription(receiver, consumer, config)
	if err == nil {
		err = s.run(ctx)
	}
	if err != nil {
		return fmt.Errorf("cesdk: consume: %w", err)
	}
	return nil
}

// A subscription is one call of Consume.
type subscription struct {
	ConsumeConfig
	receiver protocol.Receiver
	consumer *ingress.Consumer
	backoff  flow.Backoff

	handlers flow.Slots
	waiting  *flow.Quota
	inFlight sync.WaitGroup
	stop     context.CancelFunc

	ackPolicy string // of the JetStream consumer; only the receive loop uses it

	mu     sync.Mutex
	queues map[partition][]*message // has an entry while a goroutine works on the partition
	err    error                    // why the subscription stopped
}

// A message has been received and not yet acknowledged.
type message struct {
	binding.Message
	*record
	delivery ingress.Delivery
}

func newSubscription(receiver protocol.Receiver, consumer *ingress.Consumer, config ConsumeConfig) (*subscription, error) {
	switch {
	case receiver == nil || consumer == nil:
		return nil, errors.New("the receiver and the consumer must not be nil")
	case !consumer.HasQuarantine():
		return nil, errors.New("the consumer needs a quarantine for the messages that it refuses: set ingress.Config.Quarantine")
	case min(config.Concurrency, config.MaxWaiting, config.MaxAttempts) < 0 || min(config.Backoff, config.MaxBackoff, config.StopTimeout) < 0:
		return nil, errors.New("the numbers and durations in ConsumeConfig must not be negative")
	}
	config.MaxAttempts = cmp.Or(config.MaxAttempts, 10)
	config.StopTimeout = cmp.Or(config.StopTimeout, flow.DefaultStopTimeout)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	return &subscription{
		ConsumeConfig: config,
		receiver:      receiver,
		consumer:      consumer,
		backoff:       flow.NewBackoff(config.Backoff, config.MaxBackoff),
		handlers:      make(flow.Slots, cmp.Or(config.Concurrency, flow.DefaultConcurrency)),
		waiting:       flow.NewQuota(cmp.Or(config.MaxWaiting, 10_000)),
		queues:        map[partition][]*message{},
	}, checkReceiver(receiver, &config)
}

func (s *subscription) run(ctx context.Context) error {
	handlerCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	// The protocol stays open while handlers finish, so that their offsets are committed.
	inboundCtx, closeInbound := context.WithCancel(context.WithoutCancel(ctx))
	defer closeInbound()
	ctx, s.stop = context.WithCancel(ctx)

	opener, mustOpen := s.receiver.(protocol.Opener)
	inboundClosed := make(chan struct{})
	if mustOpen {
		go func() {
			defer close(inboundClosed)
			if err := opener.OpenInbound(inboundCtx); !errors.Is(err, context.Canceled) {
				s.fail(err)
			}
			s.stop()
		}()
	}
	var running sync.WaitGroup
	running.Go(func() {
		s.receive(ctx, handlerCtx)
		s.inFlight.Wait()
		s.stop()
		if mustOpen {
			closeInbound()
			s.drain(handlerCtx, inboundClosed)
		}
	})
	<-ctx.Done()
	if !flow.Shutdown(&running, s.StopTimeout, abort) {
		s.fail(errors.New("stopped with messages unacknowledged: a handler ignores the end of its context, or the broker does not answer"))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// fail stops the subscription. Consume returns the first error given here.
func (s *subscription) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
	s.stop()
}

// receive dispatches messages until ctx ends or the receiver is closed.
func (s *subscription) receive(ctx, handlerCtx context.Context) {
	for ctx.Err() == nil {
		received, err := s.receiver.Receive(ctx)
		if err != nil {
			if !errors.Is(err, io.EOF) && ctx.Err() == nil {
				s.fail(err)
			}
			return
		}
		switch m, err := s.accept(ctx, received); {
		case err != nil:
			s.fail(err)
		case s.waiting.Acquire(ctx, len(m.body)):
			s.dispatch(ctx, handlerCtx, m)
		default:
			s.giveBack(handlerCtx, m)
		}
	}
}

// accept reads a message. It gives one that cannot be read or acknowledged back to the receiver.
func (s *subscription) accept(ctx context.Context, received binding.Message) (_ *message, err error) {
	defer func() {
		if err != nil {
			_ = received.Finish(errNotHandled)
		}
	}()
	r, err := read(ctx, received, s.consumer.Limits())
	if err != nil {
		return nil, fmt.Errorf("the binding does not give a message's bytes, so it can be neither handled nor quarantined: %w", err)
	}
	m := &message{Message: received, record: r, delivery: r.deliveryFrom(Peer{Sender: s.Sender, Tenant: s.Tenant})}
	m.delivery.ReceivedAt = time.Now()
	return m, s.checkMessage(m)
}

// drainIdle is how long a closed protocol must be silent to count as empty.
const drainIdle = 100 * time.Millisecond

// drain gives back what a closing protocol still holds. The NATS and
// kafka_confluent bindings block until someone takes those messages.
func (s *subscription) drain(ctx context.Context, closed <-chan struct{}) {
	for {
		idle, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainIdle)
		received, err := s.receiver.Receive(idle)
		cancel()
		if err == nil {
			if m, err := s.accept(ctx, received); err == nil {
				s.giveBack(ctx, m)
			}
			continue
		}
		select {
		case <-closed:
			return
		case <-time.After(drainIdle / 10):
		}
	}
}

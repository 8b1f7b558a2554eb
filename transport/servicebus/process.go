package servicebus

import (
	"context"
	"errors"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/eventcontract/eventcontract/ingress"
)

var errUnsupportedBody = errors.New("the AMQP body is neither bytes nor text")

// A lockedMessage has been received and not yet settled. It counts against the
// processor's window at first, and against its waiting quota after moveToWaiting.
type lockedMessage struct {
	*processor
	message   *azservicebus.ReceivedMessage
	turn      <-chan struct{} // If not nil, the first attempt waits until it is closed.
	started   chan struct{}   // It is closed when the first attempt begins or is given up.
	size      int
	isWaiting bool
	settled   bool // A settlement was attempted, and no other may follow.
}

// process takes a message from receipt to settlement. When ctx ends, the
// message is released unless its handler is running.
func (l *lockedMessage) process(ctx, handlerCtx context.Context) {
	defer l.releaseCapacity()
	// The lock is renewed during shutdown too. Losing it ends any wait.
	lockCtx, unlock := context.WithCancel(context.WithoutCancel(ctx))
	waitCtx, stopWaiting := context.WithCancel(ctx)
	renewal := time.AfterFunc(renewalDelay(l.message.LockedUntil), func() {
		l.renewLock(lockCtx)
		unlock()
		stopWaiting()
	})
	defer renewal.Stop()
	defer unlock()
	defer stopWaiting()
	defer func() { // This is deferred because a handler may call runtime.Goexit.
		if !l.settled {
			l.giveBack(lockCtx, waitCtx)
		}
	}()

	body, supported := bodyOf(l.message.RawAMQPMessage.Body)
	l.size = len(body)
	delivery := ingress.Delivery{Body: body, Attributes: attributesOf(l.message), Tenant: l.Tenant, Sender: l.Sender, ReceivedAt: time.Now()}
	if l.turn != nil {
		<-l.turn
	}
	ready := supported && l.handlers.Acquire(waitCtx)
	close(l.started)
	if !supported { // No other quarantine could store this body.
		l.warn(ctx, "dead-lettering a message", errUnsupportedBody)
		_ = l.deadLetter(ctx, ingress.StageSyntax, errUnsupportedBody.Error())
		return
	}
	for failures := uint32(0); ready; failures++ {
		err := l.deliver(handlerCtx, delivery)
		if err == nil && !l.settled {
			if !l.isWaiting && l.waiting.TryAcquire(l.size) {
				l.moveToWaiting()
			}
			l.complete(ctx)
		}
		if errors.Is(err, ingress.ErrMisconfigured) {
			l.stop(err)
		}
		// Only an outage is retried in place, where it does not add to the delivery count.
		ready = errors.Is(err, ingress.ErrUnavailable) && !l.settled && l.backOff(waitCtx, failures) && l.handlers.Acquire(waitCtx)
	}
}

// deliver makes one attempt, and frees the slot that the caller acquired.
func (l *lockedMessage) deliver(ctx context.Context, d ingress.Delivery) error {
	defer l.handlers.Release()
	report := l.consumer.Deliver(ctx, d, l)
	if report.Outcome == ingress.Handled {
		l.window.observe(report.Elapsed)
	}
	return report.Err
}

// backOff waits before a retry, and leaves the window as soon as the waiting quota
// allows. It returns false if ctx ends first.
func (l *lockedMessage) backOff(ctx context.Context, failures uint32) bool {
	delay, cancel := context.WithTimeout(ctx, l.backoff.Delay(failures))
	defer cancel()
	if !l.isWaiting && (l.waiting.TryAcquire(l.size) || l.waiting.Acquire(delay, l.size)) {
		l.moveToWaiting()
	}
	<-delay.Done()
	return ctx.Err() == nil
}

// moveToWaiting makes room for another message. The caller has acquired the waiting quota.
func (l *lockedMessage) moveToWaiting() {
	l.isWaiting = true
	l.window.remove()
}

func (l *lockedMessage) releaseCapacity() {
	if l.isWaiting {
		l.waiting.Release(l.size)
	} else {
		l.window.remove()
	}
}

// giveBack returns a message that was not handled to the broker. It backs off
// before abandoning, because the broker redelivers at once and would otherwise
// reach the maximum delivery count within a second.
func (l *lockedMessage) giveBack(lockCtx, waitCtx context.Context) {
	var failures uint32
	if header := l.message.RawAMQPMessage.Header; header != nil {
		failures = header.DeliveryCount
	}
	switch waited := waitCtx.Err() == nil && l.backOff(waitCtx, failures); {
	case lockCtx.Err() != nil: // The broker already has the message back.
	case waited:
		l.abandon(lockCtx)
	default:
		<-l.drained
		if err := release(lockCtx, l.message); err != nil {
			l.warn(lockCtx, "could not release a message", err)
		}
	}
}

// warn identifies the message by its sequence number, as the broker's tools do.
func (l *lockedMessage) warn(ctx context.Context, problem string, err error) {
	logger := l.Logger
	if number := l.message.SequenceNumber; number != nil {
		logger = logger.With("sequence_number", *number)
	}
	logger.WarnContext(ctx, "servicebus: "+problem, "error", err)
}

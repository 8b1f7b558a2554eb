package servicebus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/eventcontract/eventcontract/ingress"
)

const (
	// linkTimeout ends a settlement on the message's own link before the
	// client's first retry, which would tear down the connection that has
	// replaced a cut one, and then fail again.
	linkTimeout = 2 * time.Second
	// requestTimeout leaves the client time to reconnect.
	requestTimeout = 15 * time.Second
)

var errOddBody = errors.New("the AMQP body is neither bytes nor text")

// A held message is locked, and has yet to be settled.
type held struct {
	*runner
	message *azservicebus.ReceivedMessage
	settled bool // or tried to be, which must not be followed by another settlement
}

// process takes one message from its receipt to its settlement. A back-off ends early on stopping.
func (r *runner) process(ctx context.Context, m *azservicebus.ReceivedMessage, stopping <-chan struct{}) {
	h := &held{runner: r, message: m}
	locked, unlock := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() {
		defer unlock()
		h.keepLock(locked)
	})
	defer renewing.Wait()
	defer unlock()
	defer func() { // Deferred, because a handler may call runtime.Goexit.
		if !h.settled {
			h.abandon(locked, stopping)
		}
	}()

	body, ok := bodyOf(m.RawAMQPMessage.Body)
	if !ok { // No other quarantine could keep this body.
		h.warn(ctx, "dead-lettering a message", errOddBody)
		_ = h.deadLetter(ctx, ingress.StageSyntax, errOddBody.Error())
		return
	}
	delivery := ingress.Delivery{Body: body, Attributes: attributesOf(m), Tenant: r.Tenant, Sender: r.Sender, ReceivedAt: time.Now()}
	err := r.consumer.Deliver(ctx, delivery, h).Err
	// However long an outage lasts, it uses up none of the message's deliveries.
	for failures := uint32(0); errors.Is(err, ingress.ErrUnavailable) && !h.settled && h.backOff(locked, stopping, failures); failures++ {
		err = r.consumer.Deliver(ctx, delivery, h).Err
	}
	if err == nil && !h.settled {
		_ = h.settle(ctx, "complete", func(ctx context.Context, m *azservicebus.ReceivedMessage) error {
			return r.receiver.CompleteMessage(ctx, m, nil)
		})
	}
}

// Put makes the dead-letter queue a quarantine. A refusal's text is at most
// 1 KiB, well within the 4,096 characters of a description.
func (h *held) Put(ctx context.Context, r ingress.Rejected) error {
	return h.deadLetter(ctx, r.Stage, r.Error())
}

func (h *held) deadLetter(ctx context.Context, stage ingress.Stage, description string) error {
	return h.settle(ctx, "dead-letter", func(ctx context.Context, m *azservicebus.ReceivedMessage) error {
		return h.receiver.DeadLetterMessage(ctx, m, &azservicebus.DeadLetterOptions{Reason: new(string(stage)), ErrorDescription: &description})
	})
}

// backOff waits after so many earlier failures. It ends early, with false, on stopping or if the lock is lost.
func (h *held) backOff(locked context.Context, stopping <-chan struct{}, failures uint32) bool {
	select {
	case <-locked.Done():
	case <-stopping:
	case <-time.After(h.delay(failures)):
		return true
	}
	return false
}

// abandon backs off first. The broker would redeliver the message at once, and
// use up its deliveries within a second.
func (h *held) abandon(locked context.Context, stopping <-chan struct{}) {
	var failures uint32
	if header := h.message.RawAMQPMessage.Header; header != nil {
		failures = header.DeliveryCount
	}
	if h.backOff(locked, stopping, failures); locked.Err() != nil {
		return // The broker has taken the message back.
	}
	_ = h.settle(locked, "abandon", func(ctx context.Context, m *azservicebus.ReceivedMessage) error {
		return h.receiver.AbandonMessage(ctx, m, nil)
	})
}

// settle logs a failure, after which the lock expires and the message comes again.
func (h *held) settle(ctx context.Context, action string, send func(context.Context, *azservicebus.ReceivedMessage) error) error {
	h.settled = true
	try := func(timeout time.Duration, m *azservicebus.ReceivedMessage) error {
		detached, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
		defer cancel()
		return send(detached, m)
	}
	err := try(linkTimeout, h.message)
	if err != nil && codeOf(err) != azservicebus.CodeLockLost {
		// Given only a lock token, the client settles over any connection.
		err = try(requestTimeout, &azservicebus.ReceivedMessage{LockToken: h.message.LockToken})
	}
	if err != nil {
		h.warn(ctx, "could not "+action+" a message", err)
	}
	return err
}

// warn names the message as the broker's tools do.
func (h *held) warn(ctx context.Context, problem string, err error) {
	logger := h.Logger
	if number := h.message.SequenceNumber; number != nil {
		logger = logger.With("sequence_number", *number)
	}
	logger.WarnContext(ctx, "servicebus: "+problem, "error", err)
}

// keepLock renews a lock until ctx ends or the lock is lost.
func (h *held) keepLock(ctx context.Context) {
	m := *h.message // Renewing writes to it, unsynchronised.
	for sleep(ctx.Done(), renewalDelay(m.LockedUntil)) {
		request, cancel := context.WithTimeout(ctx, requestTimeout)
		err := h.receiver.RenewMessageLock(request, &m, nil)
		cancel()
		if err == nil || ctx.Err() != nil {
			continue
		}
		h.warn(ctx, "could not renew a lock", err)
		if code := codeOf(err); code == azservicebus.CodeLockLost || code == azservicebus.CodeClosed {
			return
		}
	}
}

// renewalDelay is half of the time left, within bounds, since the broker's clock may differ from ours.
func renewalDelay(lockedUntil *time.Time) time.Duration {
	if lockedUntil == nil || time.Until(*lockedUntil) <= 0 {
		return time.Second
	}
	return min(max(time.Until(*lockedUntil)/2, 50*time.Millisecond), 10*time.Second)
}

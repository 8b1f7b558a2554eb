package servicebus

import (
	"context"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/transport/internal/flow"
)

const (
	// linkTimeout ends a settlement on the message's own link before the client
	// retries it. After a lost connection, that retry would close the new
	// connection and then fail again.
	linkTimeout = 2 * time.Second
	// requestTimeout leaves the client time to reconnect.
	requestTimeout = 15 * time.Second
)

func (l *lockedMessage) complete(ctx context.Context) {
	_ = l.settle(ctx, "complete", func(ctx context.Context, m *azservicebus.ReceivedMessage) error {
		return l.receiver.CompleteMessage(ctx, m, nil)
	})
}

func (l *lockedMessage) abandon(ctx context.Context) {
	_ = l.settle(ctx, "abandon", func(ctx context.Context, m *azservicebus.ReceivedMessage) error {
		return l.receiver.AbandonMessage(ctx, m, nil)
	})
}

// Put implements [ingress.Quarantine] with the dead-letter queue. The text of a
// refusal is bounded, and fits in the 4,096 characters of a description.
func (l *lockedMessage) Put(ctx context.Context, r ingress.Rejected) error {
	return l.deadLetter(ctx, r.Stage, r.Error())
}

func (l *lockedMessage) deadLetter(ctx context.Context, stage ingress.Stage, description string) error {
	return l.settle(ctx, "dead-letter", func(ctx context.Context, m *azservicebus.ReceivedMessage) error {
		return l.receiver.DeadLetterMessage(ctx, m, &azservicebus.DeadLetterOptions{Reason: new(string(stage)), ErrorDescription: &description})
	})
}

// settle sends a settlement, even if ctx has ended. If that fails it logs a
// warning, and the broker redelivers the message when its lock expires.
func (l *lockedMessage) settle(ctx context.Context, action string, send func(context.Context, *azservicebus.ReceivedMessage) error) error {
	l.settled = true
	try := func(timeout time.Duration, m *azservicebus.ReceivedMessage) error {
		detached, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
		defer cancel()
		return send(detached, m)
	}
	err := try(linkTimeout, l.message)
	if err != nil && codeOf(err) != azservicebus.CodeLockLost {
		// The lock may have outlived its link. Given only a lock token, the
		// client settles through the management link.
		err = try(requestTimeout, &azservicebus.ReceivedMessage{LockToken: l.message.LockToken})
	}
	if err != nil {
		l.warn(ctx, "could not "+action+" a message", explain(err, receiverRole))
	}
	return err
}

// renewLock renews the lock now and then repeatedly, until ctx ends or the lock is lost.
func (l *lockedMessage) renewLock(ctx context.Context) {
	m := *l.message // RenewMessageLock writes to the message without synchronization.
	for due := true; due; due = flow.Sleep(ctx, renewalDelay(m.LockedUntil)) {
		request, cancel := context.WithTimeout(ctx, requestTimeout)
		err := l.receiver.RenewMessageLock(request, &m, nil)
		cancel()
		if err == nil || ctx.Err() != nil {
			continue
		}
		l.warn(ctx, "could not renew a lock", explain(err, receiverRole))
		if code := codeOf(err); code == azservicebus.CodeLockLost || code == azservicebus.CodeClosed {
			return
		}
	}
}

// renewalDelay is half of the lock's remaining time. It is bounded because the broker's clock may differ from ours.
func renewalDelay(lockedUntil *time.Time) time.Duration {
	if lockedUntil == nil || time.Until(*lockedUntil) <= 0 {
		return time.Second
	}
	return min(max(time.Until(*lockedUntil)/2, 50*time.Millisecond), 10*time.Second)
}

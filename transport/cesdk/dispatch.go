package cesdk

import (
	"context"
	"errors"
	"slices"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/transport/internal/flow"
)

// dispatch starts work on a message that has its share of the waiting quota.
func (s *subscription) dispatch(ctx, handlerCtx context.Context, m *message) {
	if m.nats.IsValid() { // NATS acknowledges each message on its own, so none waits for another.
		ready := s.handlers.Acquire(ctx)
		s.inFlight.Go(func() { s.process(ctx, handlerCtx, m, ready) })
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, running := s.queues[m.partition]
	if last := len(queue) - 1; m.partition.topic != "" && last >= 0 && queue[last].offset >= m.offset {
		// After a rebalance, Kafka sends everything again from the committed offset.
		queue = slices.DeleteFunc(queue, func(queued *message) bool {
			repeated := queued.offset >= m.offset
			if repeated {
				s.waiting.Release(len(queued.body))
			}
			return repeated
		})
	}
	s.queues[m.partition] = append(queue, m)
	if !running {
		s.inFlight.Go(func() {
			for next := s.next(m.partition); next != nil; next = s.next(m.partition) {
				s.process(ctx, handlerCtx, next, s.handlers.Acquire(ctx))
			}
		})
	}
}

// next removes the first message from a partition's queue, or returns nil if it is empty.
func (s *subscription) next(p partition) *message {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.queues[p]
	if len(queue) == 0 {
		delete(s.queues, p)
		return nil
	}
	m := queue[0]
	queue[0], s.queues[p] = nil, queue[1:]
	return m
}

// process retries a message until it can be acknowledged or ctx ends. Once ctx
// has ended no attempt starts, so no later record is acknowledged ahead of this
// one. ready is the result of acquiring a handler for the first attempt.
func (s *subscription) process(ctx, handlerCtx context.Context, m *message, ready bool) {
	defer s.waiting.Release(len(m.body))
	stopProgress := s.reportProgress(handlerCtx, m)
	defer stopProgress()
	for attempt, failures := 1, uint32(0); ready; failures++ {
		switch err := s.deliver(handlerCtx, m, attempt >= s.MaxAttempts); {
		case err == nil:
			stopProgress()
			s.acknowledge(ctx, m)
			return
		case errors.Is(err, ingress.ErrMisconfigured):
			s.fail(err)
		case !errors.Is(err, ingress.ErrUnavailable):
			attempt++
		}
		ready = flow.Sleep(ctx, s.backoff.Delay(failures)) && s.handlers.Acquire(ctx)
	}
	stopProgress()
	s.giveBack(handlerCtx, m)
}

// deliver makes one attempt, and frees the slot that the caller acquired.
func (s *subscription) deliver(ctx context.Context, m *message, last bool) error {
	var report ingress.Report
	returned := false
	defer func() {
		s.handlers.Release()
		if !returned { // The partition has lost its goroutine.
			s.fail(errors.New("a handler called runtime.Goexit"))
		}
	}()
	if last {
		report = s.consumer.DeliverLast(ctx, m.delivery)
	} else {
		report = s.consumer.Deliver(ctx, m.delivery, nil)
	}
	returned = true
	return report.Err
}

package sqlstore

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/internal/errtext"
)

var errNotSent = ingress.Safe(errors.New("the send function did not return"))

// sendAll sends events in order until the batch's time is up or ctx ends. It
// records each result, and drops from the batch the events that it did not attempt.
func (r *relay) sendAll(ctx context.Context, b *batch) {
	events := b.events
	stop := time.Now().Add(batchTime)
	ctx, cancel := context.WithDeadline(ctx, stop.Add(r.SendTimeout))
	defer cancel()
	var next atomic.Int64
	work := func() {
		for first := true; ctx.Err() == nil && (first || time.Until(stop) > 0); first = false {
			i := int(next.Add(1)) - 1
			if i >= len(events) {
				return
			}
			r.sendOne(ctx, &events[i])
		}
	}
	var sending sync.WaitGroup
	for range min(r.Concurrency, len(events)) - 1 {
		sending.Go(work)
	}
	work()
	sending.Wait()
	attempted := min(int(next.Load()), len(events))
	// A send that was cut short because the relay is stopping keeps its place.
	for errors.Is(ctx.Err(), context.Canceled) && attempted > 0 && events[attempted-1].err != nil {
		attempted--
	}
	b.events, b.more = events[:attempted], b.more || attempted < len(events)
}

func (r *relay) sendOne(ctx context.Context, e *claimedEvent) {
	defer func() {
		if value := recover(); value != nil {
			e.err = ingress.Safe(errors.New("the send function " + errtext.Panic(value)))
		}
	}()
	e.err = errNotSent // It stays if send calls runtime.Goexit.
	e.err = r.send(ctx, e.body)
}

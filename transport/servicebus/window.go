package servicebus

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// maxCredit is the most messages that the client will request at once.
	maxCredit = 5000
	// While handlers take less than fastHandler, the window holds prefetchFactor
	// messages for each, so that they do not idle during a round trip to the
	// broker. Slower handlers gain little, and would keep messages from other processes.
	fastHandler    = time.Second
	prefetchFactor = 4
)

// A window decides how many messages to request from the broker.
type window struct {
	concurrency int
	used        atomic.Int64
	prefetch    atomic.Bool
	changed     chan struct{}
}

func newWindow(concurrency int) *window {
	return &window{concurrency: concurrency, changed: make(chan struct{}, 1)}
}

// wait blocks until there is room, and returns the number of messages to
// request. It returns 0 when ctx has ended.
//
// If the last request was only partly filled, any room will do: the rest may be
// on its way, and the client releases what arrives between two requests.
func (w *window) wait(ctx context.Context, partlyFilled bool) int {
	for ctx.Err() == nil {
		size, minRequest, maxRequest := w.concurrency, 1, maxCredit
		if w.prefetch.Load() {
			// Requests are sequential, so a small one would waste a round trip.
			size, minRequest = w.concurrency*prefetchFactor, w.concurrency*prefetchFactor/2
		}
		if w.concurrency == 1 {
			// A single handler sees messages in order. A larger request could be
			// partly filled, and the client would then release the next message.
			minRequest, maxRequest = 1, 1
		}
		if free := size - int(w.used.Load()); free >= minRequest || partlyFilled && free > 0 {
			return min(free, maxRequest)
		}
		select {
		case <-w.changed:
		case <-ctx.Done():
		}
	}
	return 0
}

func (w *window) add() { w.used.Add(1) }

func (w *window) remove() {
	w.used.Add(-1)
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// observe records how long a successful delivery took.
func (w *window) observe(elapsed time.Duration) { w.prefetch.Store(elapsed < fastHandler) }

package ingress

import (
	"log/slog"
	"sync"
	"time"
)

// A watchdog warns of deliveries that take very long. It keeps the running
// attempts in a linked list and uses one timer for all of them, which costs a
// delivery much less than a timer of its own.
type watchdog struct {
	threshold time.Duration

	mu    sync.Mutex
	head  *attempt
	armed bool // A call of check is scheduled.
}

// A watchEntry is an attempt's place in the watchdog's list.
type watchEntry struct {
	previous, next *attempt
	warnAt         time.Duration // The attempt's age at the next warning.
}

func (w *watchdog) add(a *attempt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	a.watch = watchEntry{next: w.head, warnAt: w.threshold}
	if w.head != nil {
		w.head.watch.previous = a
	}
	w.head = a
	if !w.armed {
		w.armed = true
		time.AfterFunc(w.threshold, w.check)
	}
}

func (w *watchdog) remove(a *attempt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	previous, next := a.watch.previous, a.watch.next
	if previous != nil {
		previous.watch.next = next
	} else {
		w.head = next
	}
	if next != nil {
		next.watch.previous = previous
	}
	a.watch = watchEntry{}
}

// check warns of each overdue attempt, and again whenever its age has doubled.
func (w *watchdog) check() {
	var warnings []func()
	w.mu.Lock()
	delay := w.threshold
	for a := w.head; a != nil; a = a.watch.next {
		age := time.Since(a.start)
		if age >= a.watch.warnAt {
			a.watch.warnAt = 2 * age
			message := "ingress: a delivery is still waiting for the inbox"
			if a.handlerStarted.Load() {
				message = "ingress: a handler is still running"
			}
			attrs := append(a.logAttrs(), slog.Duration("elapsed", age))
			logger, ctx := a.config.Logger, a.context // The attempt may be reused once the lock is released.
			warnings = append(warnings, func() { logger.LogAttrs(ctx, slog.LevelWarn, message, attrs...) })
		}
		delay = min(delay, a.watch.warnAt-age)
	}
	if w.armed = w.head != nil; w.armed {
		time.AfterFunc(delay, w.check)
	}
	w.mu.Unlock()
	for _, warn := range warnings {
		warn()
	}
}

package ingress

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"
)

const defaultCapacity = 100_000

// A MemoryInbox is the default [Inbox]. It remembers the last Capacity events
// that this process handled. It forgets older ones, and all of them when the
// process ends; it never knows what another process handled. A copy of a
// forgotten event is handled again. Package sqlstore has a durable inbox.
//
// The zero value is ready to use. It must not be copied or changed after use.
type MemoryInbox struct {
	// Capacity is the number of events to remember, at about 250 bytes each.
	// If it is not positive, it is 100,000.
	Capacity int
	// Logger is told when the inbox starts to forget, and again after every
	// Capacity events, with the time that it remembers. Nil is [slog.Default].
	Logger *slog.Logger

	mu       sync.Mutex
	recorded map[Key]bool  // false while the handler runs
	ring     [][2]Key      // the recorded keys, by event
	next     int           // the oldest event in a full ring
	lap      time.Time     // when ring[0] was recorded
	changed  chan struct{} // closed when a handler ends; nil if no copy waits
}

// Once implements [Inbox].
func (m *MemoryInbox) Once(ctx context.Context, keys Keys, handle func(context.Context) error) (Outcome, error) {
	pair := [2]Key{keys.Delivery, keys.Business}
	for {
		outcome, busy := m.claim(&pair)
		if busy == nil {
			if outcome != Handled {
				return outcome, nil
			}
			break
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return Retry, ctx.Err()
		}
	}
	succeeded := false
	defer func() {
		if window, forgets := m.release(&pair, succeeded); forgets {
			cmp.Or(m.Logger, slog.Default()).WarnContext(ctx, "ingress: the memory inbox is full and forgets its oldest events",
				"consumer", keys.Consumer, "capacity", m.capacity(), "remembers", window)
		}
	}()
	if err := handle(ctx); err != nil {
		return Retry, err
	}
	succeeded = true
	return Handled, nil
}

// claim takes both keys or neither, so that two calls never wait for each other.
// If one is in flight, it returns a channel that says when to try again.
func (m *MemoryInbox) claim(pair *[2]Key) (Outcome, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, duplicate := range [2]Outcome{DuplicateDelivery, DuplicateFact} {
		switch done, held := m.recorded[pair[i]]; {
		case done:
			return duplicate, nil
		case held:
			if m.changed == nil {
				m.changed = make(chan struct{})
			}
			return Retry, m.changed
		}
	}
	if m.recorded == nil {
		m.recorded = map[Key]bool{}
	}
	m.mark(pair, false)
	return Handled, nil
}

// release records or frees the keys. Once in each lap of a full ring, it
// returns the age of the event that it forgot.
func (m *MemoryInbox) release(pair *[2]Key, record bool) (window time.Duration, forgets bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
	if !record {
		m.forget(pair)
		return 0, false
	}
	m.mark(pair, true)
	if m.next == 0 {
		now := time.Now()
		window, forgets, m.lap = now.Sub(m.lap), len(m.ring) > 0, now
	}
	if m.next == len(m.ring) {
		m.ring = append(m.ring, *pair)
	} else {
		m.forget(&m.ring[m.next])
		m.ring[m.next] = *pair
	}
	m.next = (m.next + 1) % m.capacity()
	return window, forgets
}

func (m *MemoryInbox) mark(pair *[2]Key, done bool) {
	for _, key := range pair {
		if key != (Key{}) {
			m.recorded[key] = done
		}
	}
}

func (m *MemoryInbox) forget(pair *[2]Key) {
	delete(m.recorded, pair[0])
	delete(m.recorded, pair[1])
}

func (m *MemoryInbox) capacity() int {
	if m.Capacity <= 0 {
		return defaultCapacity
	}
	return m.Capacity
}

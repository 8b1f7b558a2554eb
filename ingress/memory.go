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
	// Capacity is the number of events to remember, at about 160 bytes each.
	// If it is not positive, it is 100,000.
	Capacity int
	// Logger is told when the inbox starts to forget, and again after every
	// Capacity events, with how far back it remembers. Nil is [slog.Default].
	Logger *slog.Logger

	mu         sync.Mutex
	recorded   [2]window             // of delivery keys, and of business keys
	inFlight   map[Key]chan struct{} // closed when the key's handler ends; nil until a copy waits
	inCycle    int                   // events recorded in this cycle of Capacity events
	cycleStart time.Time
}

// Once implements [Inbox].
func (m *MemoryInbox) Once(ctx context.Context, keys Keys, handle func(context.Context) error) (Outcome, error) {
	pair := [2]Key{keys.Delivery, keys.Business}
	outcome, busy := m.claim(&pair)
	for ; busy != nil; outcome, busy = m.claim(&pair) {
		select {
		case <-busy:
		case <-ctx.Done():
			return Retry, ctx.Err()
		}
	}
	if outcome != Handled {
		return outcome, nil
	}
	succeeded := false
	defer func() {
		if age, forgets := m.release(&pair, keys.Version, succeeded); forgets {
			cmp.Or(m.Logger, slog.Default()).WarnContext(ctx, "ingress: the memory inbox is full and forgets its oldest events",
				"consumer", keys.Consumer, "capacity", m.capacity(), "remembers", age)
		}
	}()
	if err := handle(ctx); err != nil {
		return Retry, err
	}
	succeeded = true
	return Handled, nil
}

// HandledVersion implements [VersionedInbox].
func (m *MemoryInbox) HandledVersion(_ context.Context, business Key) (version int, known bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if entry := m.recorded[1].find(&business); entry != nil {
		return entry.version, true, nil
	}
	return 0, false, nil
}

// claim takes both keys or neither, so that two calls never wait for each other.
// If one is in flight, it returns a channel that says when to try again.
func (m *MemoryInbox) claim(pair *[2]Key) (Outcome, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.recorded[0].find(&pair[0]) != nil:
		return DuplicateDelivery, nil
	case m.recorded[1].find(&pair[1]) != nil:
		return DuplicateFact, nil
	case m.inFlight == nil:
		m.inFlight = map[Key]chan struct{}{}
	}
	for _, key := range pair {
		if ended, held := m.inFlight[key]; held {
			if ended == nil {
				ended = make(chan struct{})
				m.inFlight[key] = ended
			}
			return Retry, ended
		}
	}
	for _, key := range pair {
		if key != (Key{}) {
			m.inFlight[key] = nil
		}
	}
	return Handled, nil
}

// release frees the keys, and may record them. At the start of each cycle but the
// first, it returns the age of the event that it forgot.
func (m *MemoryInbox) release(pair *[2]Key, version int, record bool) (age time.Duration, forgets bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for kind, key := range pair {
		if ended := m.inFlight[key]; ended != nil {
			close(ended)
		}
		delete(m.inFlight, key)
		if record && key != (Key{}) {
			m.recorded[kind].add(&key, version, m.capacity())
		}
	}
	if !record {
		return 0, false
	}
	if m.inCycle == 0 {
		now := time.Now()
		age, forgets, m.cycleStart = now.Sub(m.cycleStart), !m.cycleStart.IsZero(), now
	}
	m.inCycle = (m.inCycle + 1) % m.capacity()
	return age, forgets
}

func (m *MemoryInbox) capacity() int {
	if m.Capacity <= 0 {
		return defaultCapacity
	}
	return m.Capacity
}

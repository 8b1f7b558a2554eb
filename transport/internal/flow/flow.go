// Package flow holds the flow control that the transports share: back-off
// between attempts, a bound on waiting messages, and graceful shutdown.
package flow

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Defaults of the transports' settings.
const (
	DefaultConcurrency = 8
	DefaultStopTimeout = 20 * time.Second
)

// A Backoff is a delay that doubles with each failure, from Initial up to Max.
type Backoff struct{ Initial, Max time.Duration }

// NewBackoff replaces zero durations with the defaults, a second and a minute.
func NewBackoff(initial, maximum time.Duration) Backoff {
	initial = cmp.Or(initial, time.Second)
	return Backoff{Initial: initial, Max: cmp.Or(maximum, max(time.Minute, initial))}
}

// Delay returns the delay after the given number of earlier failures. It
// subtracts up to 10% of jitter, so that consumers do not retry in step.
func (b Backoff) Delay(failures uint32) time.Duration {
	d := b.Max
	if b.Initial <= d>>failures {
		d = b.Initial << failures
	}
	return d - rand.N(d/10+1)
}

// Sleep waits for d. It returns false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// Slots limits the number of handlers that run at once to its capacity.
type Slots chan struct{}

// Acquire waits for a free slot. It returns false if ctx ends first, or has already ended.
func (s Slots) Acquire(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case s <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// Release frees a slot.
func (s Slots) Release() { <-s }

// maxWaitingBytes bounds the total size of the bodies under one Quota.
const maxWaitingBytes = 64 << 20

// A Quota bounds the number of waiting messages and their total size.
type Quota struct {
	bytes     *semaphore.Weighted
	capacity  int64
	minWeight int64 // Every message counts as at least this large, which bounds their number.
}

// NewQuota returns a quota of the given number of messages, and 64 MiB.
func NewQuota(messages int) *Quota {
	count := int64(min(messages, maxWaitingBytes))
	minWeight := maxWaitingBytes / count
	return &Quota{bytes: semaphore.NewWeighted(minWeight * count), capacity: minWeight * count, minWeight: minWeight}
}

// weight lets a message that is larger than the whole quota wait alone.
func (q *Quota) weight(size int) int64 { return min(max(int64(size), q.minWeight), q.capacity) }

// Acquire waits until a message of the given size fits. It returns false if ctx ends first.
func (q *Quota) Acquire(ctx context.Context, size int) bool {
	return q.bytes.Acquire(ctx, q.weight(size)) == nil
}

// TryAcquire is Acquire without waiting.
func (q *Quota) TryAcquire(size int) bool { return q.bytes.TryAcquire(q.weight(size)) }

// Release returns what was acquired for a message of the given size.
func (q *Quota) Release(size int) { q.bytes.Release(q.weight(size)) }

// abortTimeout is how long a handler has to return after its context is canceled.
const abortTimeout = 5 * time.Second

// Shutdown waits for running work. After timeout it calls abort and waits five
// more seconds. It reports whether the work finished.
func Shutdown(running *sync.WaitGroup, timeout time.Duration, abort func()) bool {
	finished, finish := context.WithCancel(context.Background())
	go func() {
		running.Wait()
		finish()
	}()
	if !Sleep(finished, timeout) {
		return true
	}
	abort()
	return !Sleep(finished, abortTimeout)
}

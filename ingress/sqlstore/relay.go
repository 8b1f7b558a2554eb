package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/eventcontract/eventcontract/ingress"
)

// RelayConfig tunes [Outbox.Relay]. The zero value gives the defaults.
type RelayConfig struct {
	// BatchSize is the most events that are claimed at once, and so the most
	// that are sent twice after a crash. The default is 100.
	BatchSize int
	// Concurrency is the most calls of send at once. The default is 1, which
	// keeps the order of events.
	Concurrency int
	// PollInterval is the longest time that an idle relay waits between two
	// looks at the table. The default is 250 milliseconds.
	PollInterval time.Duration
	// Backoff is the delay before an event's first retry. It doubles with each
	// failure, up to MaxBackoff. The defaults are a second and a minute.
	Backoff, MaxBackoff time.Duration
	// SendTimeout is how long a call of send may take. The default is 30 seconds.
	SendTimeout time.Duration
	// Logger is told of failures. The default is [slog.Default].
	Logger *slog.Logger
	// SafeErrors declares that no error from send quotes a payload, so that its
	// text is logged and stored. See also [ingress.Safe].
	SafeErrors bool
}

// Relay calls send with each committed event until ctx ends, and then returns nil.
// An event is deleted once send returns nil for it. After a crash it may be sent
// again, always with the same bytes.
//
// If send fails, the event is retried with back-off for as long as it takes,
// while other events go on. If the error is [ingress.Permanent], the event is
// parked: it stays in the table until [Outbox.Retry] or [Outbox.Delete].
// Relay also outlasts outages of the database. It returns an error only for an
// invalid configuration or for [ingress.ErrMisconfigured].
//
// One relay with a Concurrency of 1 sends events in the order in which they were
// added, if they were added in one transaction or in transactions that did not
// overlap. An event whose send failed can be overtaken. Several relays share the
// work on PostgreSQL, in no order. On SQLite each would send every event, so run one.
func (o *Outbox) Relay(ctx context.Context, send func(ctx context.Context, body []byte) error, config RelayConfig) error {
	switch {
	case send == nil:
		return errors.New("sqlstore: the relay's send function is nil")
	case min(config.BatchSize, config.Concurrency) < 0, min(config.PollInterval, config.Backoff, config.MaxBackoff, config.SendTimeout) < 0:
		return errors.New("sqlstore: no field of RelayConfig may be negative")
	}
	config.Concurrency = cmp.Or(config.Concurrency, 1)
	config.BatchSize = cmp.Or(config.BatchSize, max(100, config.Concurrency))
	config.PollInterval = cmp.Or(config.PollInterval, 250*time.Millisecond)
	config.Backoff = cmp.Or(config.Backoff, time.Second)
	config.MaxBackoff = cmp.Or(config.MaxBackoff, max(time.Minute, config.Backoff))
	config.SendTimeout = cmp.Or(config.SendTimeout, 30*time.Second)
	config.Logger = cmp.Or(config.Logger, slog.Default()).With("outbox", o.name)
	return (&relay{Outbox: o, RelayConfig: config, send: send, lastWarning: map[string]time.Time{}}).run(ctx)
}

const (
	// minPoll is the first wait of a relay that has just become idle.
	minPoll = 2 * time.Millisecond
	// maxPause is the longest wait between two rounds during an outage.
	maxPause = 2 * time.Second
	// warningInterval is the least time between two warnings of one kind.
	warningInterval = 10 * time.Second
)

// A relay is the state of one call of [Outbox.Relay].
type relay struct {
	*Outbox
	RelayConfig
	send func(context.Context, []byte) error

	cursor      cursor
	buffer      []claimedEvent       // Each batch reuses it.
	nextRetries time.Time            // When to look for failed events that are due again.
	lastWarning map[string]time.Time // The key is the warning's message.
}

func (r *relay) run(ctx context.Context) error {
	added := r.store.wakeups.channel(r.name)
	var failedRounds, idleRounds int
	for ctx.Err() == nil {
		result, err := r.round(ctx, idleRounds > 0)
		switch {
		case errors.Is(err, ingress.ErrMisconfigured):
			return err
		case err != nil || result.failed > 0 && result.sent == 0:
			const message = "sqlstore: the relay cannot use the database, and will try again"
			if err != nil && ctx.Err() == nil && r.mayWarn(message) {
				r.Logger.WarnContext(ctx, message, "error", err)
			}
			sleep(ctx, backoff(min(r.Backoff, maxPause)/8, maxPause, failedRounds))
			failedRounds++
			continue
		case result.sent > 0:
			failedRounds, idleRounds = 0, 0
		}
		if result.more {
			continue
		}
		// An event that this process adds shortens the wait, because its commit is likely to follow soon.
		select {
		case <-time.After(backoff(minPoll, r.PollInterval, idleRounds)):
			idleRounds++
		case <-added:
			idleRounds = 1
			sleep(ctx, minPoll)
		case <-ctx.Done():
		}
	}
	return nil
}

// round sends one batch of new events, and from time to time one of failed
// events. The failures that it returns are those of new events, since old
// failures say nothing about whether the broker is up.
func (r *relay) round(ctx context.Context, idle bool) (batchResult, error) {
	if idle {
		if due, err := r.anyDue(ctx); err != nil || !due {
			return batchResult{}, err
		}
	}
	result, err := r.sendBatch(ctx, false)
	if err != nil || time.Now().Before(r.nextRetries) {
		return result, err
	}
	start := time.Now()
	retried, err := r.sendBatch(ctx, true)
	if retried.more && retried.sent > 0 {
		result.more = true
	} else {
		// Events whose sends keep timing out leave at least half of the time to new ones.
		r.nextRetries = time.Now().Add(max(r.PollInterval, time.Since(start)))
	}
	result.sent += retried.sent
	return result, err
}

// anyDue is the one indexed read that an idle relay makes.
func (r *relay) anyDue(ctx context.Context) (due bool, err error) {
	err = r.store.query(ctx, into(&due), `SELECT TRUE FROM {outbox} WHERE outbox = $1 AND due_at <= $2 ORDER BY due_at LIMIT 1`, r.name, time.Now().UnixMicro())
	return due, storeError("read the outbox", err)
}

// mayWarn reports whether a message has not been logged recently, and notes that it now will be.
func (r *relay) mayWarn(message string) bool {
	if time.Since(r.lastWarning[message]) < warningInterval {
		return false
	}
	r.lastWarning[message] = time.Now()
	return true
}

// backoff returns first, doubled the given number of times, but at most limit.
func backoff(first, limit time.Duration, doublings int) time.Duration {
	if first > limit>>doublings {
		return limit
	}
	return first << doublings
}

// wakeups tells the relays of this process that an event was added to their outbox.
type wakeups struct {
	channels sync.Map // It maps the name of an outbox to a chan struct{}.
}

func (w *wakeups) channel(outbox string) <-chan struct{} {
	c, _ := w.channels.LoadOrStore(outbox, make(chan struct{}, 1))
	return c.(chan struct{})
}

func (w *wakeups) signal(outbox string) {
	if c, ok := w.channels.Load(outbox); ok {
		select {
		case c.(chan struct{}) <- struct{}{}:
		default:
		}
	}
}

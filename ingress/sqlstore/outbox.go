package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/internal/errtext"
)

// An Outbox holds events from the transaction that produces them until a relay
// has sent them. It is safe for concurrent use.
type Outbox struct {
	store *Store
	name  string
}

// Outbox returns the outbox with a name. Use one name for each destination,
// such as a queue or a topic. An outbox needs no setup.
func (s *Store) Outbox(name string) *Outbox { return &Outbox{store: s, name: name} }

// An Event is anything that encodes to a CloudEvent in JSON, as the Event type
// of every generated package does.
type Event interface {
	Encode() ([]byte, error)
}

// Add validates an event and stores it in a transaction on the store's database.
// The event is sent if and only if that transaction commits. A producer passes
// its own [*sql.Tx], and a handler passes [Tx].
func (o *Outbox) Add(ctx context.Context, tx Querier, e Event) error {
	const action = "add an event to the outbox"
	if sqlTx, ok := tx.(*sql.Tx); tx == nil || ok && sqlTx == nil {
		return storeError(action, errors.New("the transaction is nil"))
	}
	body, err := e.Encode()
	if err != nil {
		return fmt.Errorf("sqlstore: %s: %w", action, err)
	}
	_, err = tx.ExecContext(ctx, o.store.expand(`INSERT INTO {outbox} (outbox, added_at, body) VALUES ($1, $2, $3)`), o.name, time.Now().UnixMicro(), body)
	if err != nil {
		return storeError(action, err)
	}
	o.store.wakeups.signal(o.name)
	return nil
}

// OutboxStats is the state of an outbox, for monitoring.
type OutboxStats struct {
	// Pending is the number of events that wait to be sent or retried.
	Pending int64
	// Parked is the number of events that the relay has stopped retrying.
	Parked int64
	// Oldest is when the oldest pending event was added. It is zero if there is none.
	Oldest time.Time
}

// Stats returns the size and the age of the outbox.
func (o *Outbox) Stats(ctx context.Context) (OutboxStats, error) {
	var stats OutboxStats
	err := o.store.query(ctx, into(&stats.Pending, &stats.Parked, timeColumn{&stats.Oldest}), `
		SELECT COUNT(due_at), COUNT(*) - COUNT(due_at), MIN(added_at) FILTER (WHERE due_at IS NOT NULL)
		FROM {outbox} WHERE outbox = $1`, o.name)
	return stats, storeError("measure the outbox", err)
}

// A FailedEvent is an event in an outbox that could not be sent. It holds no payload.
type FailedEvent struct {
	ingress.Identity
	// Number identifies the event in its store. It is never reused.
	Number   int64
	Added    time.Time
	Attempts int
	// LastError describes the last failure, and is safe to log.
	LastError string
	// NextAttempt is zero if the event is parked.
	NextAttempt time.Time
}

// Failed yields the events that are parked or wait for a retry, oldest first.
// It holds no lock between events. An error ends it.
func (o *Outbox) Failed(ctx context.Context) iter.Seq2[FailedEvent, error] {
	return func(yield func(FailedEvent, error) bool) {
		for after := int64(0); ; {
			page, err := o.failedPage(ctx, after)
			if err != nil {
				yield(FailedEvent{}, storeError("list the outbox", err))
				return
			}
			for _, e := range page {
				if after = e.Number; !yield(e, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

func (o *Outbox) failedPage(ctx context.Context, after int64) (page []FailedEvent, err error) {
	err = o.store.query(ctx, func(rows *sql.Rows) error {
		var e FailedEvent
		var body sql.RawBytes
		err := rows.Scan(&e.Number, timeColumn{&e.Added}, &e.Attempts, &e.LastError, timeColumn{&e.NextAttempt}, &body)
		e.Identity = identify(body)
		page = append(page, e)
		return err
	}, `SELECT id, added_at, attempts, last_error, due_at, body FROM {outbox}
		WHERE outbox = $1 AND attempts > 0 AND id > $2 ORDER BY id LIMIT $3`, o.name, after, pageSize)
	return page, err
}

// identify returns the identity of an encoded event, which is empty if the body is not one.
func identify(body []byte) ingress.Identity {
	const maxLength = 256
	m, _ := eventcontract.Limits{MaxBytes: len(body)}.Parse(body)
	return ingress.Identity{ID: errtext.Printable(m.ID, maxLength), Source: errtext.Printable(m.Source, maxLength), Type: errtext.Printable(m.Type, maxLength)}
}

// Retry makes a failed event due now, also if it is parked. If the outbox has
// no such failed event, the error matches [ErrNotFound].
func (o *Outbox) Retry(ctx context.Context, number int64) error {
	err := mustChange(o.store.exec(ctx, `UPDATE {outbox} SET due_at = $1 WHERE outbox = $2 AND id = $3 AND attempts > 0`, time.Now().UnixMicro(), o.name, number))
	return storeError(fmt.Sprintf("retry outbox event %d", number), err)
}

// Delete removes a failed event without sending it. If the outbox has no such
// failed event, the error matches [ErrNotFound].
func (o *Outbox) Delete(ctx context.Context, number int64) error {
	err := mustChange(o.store.exec(ctx, `DELETE FROM {outbox} WHERE outbox = $1 AND id = $2 AND attempts > 0`, o.name, number))
	return storeError(fmt.Sprintf("delete outbox event %d", number), err)
}

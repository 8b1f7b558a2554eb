package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/internal/errtext"
)

const (
	// batchTime is how long a batch keeps starting sends. It keeps slow sends
	// from holding a transaction open, or from delaying the other kind of batch.
	batchTime = time.Second
	// batchBytes ends a batch of large events early.
	batchBytes = 16 << 20
	// settleTimeout is how long a relay that is told to stop gets to record what it has sent.
	settleTimeout = 5 * time.Second
	// rescanInterval is the longest time for which a cursor is used.
	rescanInterval = time.Second
)

// A cursor lets a relay that drains a backlog on PostgreSQL skip the index
// entries of the rows that it has deleted, which stay until the next vacuum.
//
// A transaction that commits late can put events behind the cursor. To keep the
// order, the cursor serves only events that were committed before the last scan
// from the start: every event that must precede those was visible to that scan.
type cursor struct {
	after   int64     // The id of the last event that was attempted. Zero scans from the start.
	horizon int64     // All transactions with lower ids had ended before the last scan from the start.
	expires time.Time // Late commits, and the claims of a relay that died, are picked up then.
}

type claimedEvent struct {
	id, addedBy int64
	attempts    int
	body        []byte
	err         error // The result of send.
}

type batchResult struct {
	sent, failed int
	more         bool // More events are probably waiting.
}

// sendBatch claims, sends and settles either new events, or failed ones that are due.
func (r *relay) sendBatch(ctx context.Context, retries bool) (batchResult, error) {
	// The database work outlives ctx for a moment, so that stopping sends nothing twice.
	dbCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(settleTimeout, cancel) })()

	var (
		events []claimedEvent
		more   bool
	)
	claim := func(tx *sql.Tx) (err error) {
		events, more, err = r.claim(dbCtx, tx, retries)
		return err
	}
	send := func() {
		attempted := r.sendAll(ctx, events)
		events, more = events[:attempted], more || attempted < len(events)
	}
	settle := func(tx *sql.Tx) error { return r.settle(dbCtx, tx, events) }

	var err error
	if r.store.dialect == postgreSQL {
		// The row locks are the claim, so it ends as soon as a relay dies.
		err = r.store.transact(dbCtx, func(tx *sql.Tx) error {
			if err := claim(tx); err != nil {
				return err
			}
			send()
			return settle(tx)
		})
	} else if err = r.store.transact(ctx, claim); err == nil && len(events) > 0 {
		// A SQLite transaction would block every handler while the broker answers.
		send()
		err = r.store.transact(dbCtx, settle)
	}
	if err != nil {
		r.cursor = cursor{}
		return batchResult{}, storeError("relay events", err)
	}
	if !retries {
		r.cursor.after = 0
		if last := len(events) - 1; more && last >= 0 && events[last].addedBy < r.cursor.horizon {
			r.cursor.after = events[last].id
		}
	}
	return r.summarize(ctx, events, more), nil
}

// claim reads the next batch, and locks it on PostgreSQL.
func (r *relay) claim(ctx context.Context, tx *sql.Tx, retries bool) (events []claimedEvent, more bool, err error) {
	now := time.Now()
	if r.store.dialect == postgreSQL {
		// The planner's statistics of a queue table are always stale, so it is made to use the
		// index. A commit that a crash loses only sends events again, so it need not wait for the disk.
		_, err := tx.ExecContext(ctx, fmt.Sprintf(`SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
			SET LOCAL enable_sort = off; SET LOCAL enable_seqscan = off; SET LOCAL synchronous_commit = off;
			SET LOCAL idle_in_transaction_session_timeout = %d`, min(2*(batchTime+r.SendTimeout), 24*time.Hour).Milliseconds()))
		if err == nil && !retries && (r.cursor.after == 0 || now.After(r.cursor.expires)) {
			r.cursor = cursor{expires: now.Add(rescanInterval)}
			err = tx.QueryRowContext(ctx, `SELECT txid_snapshot_xmin(txid_current_snapshot())`).Scan(&r.cursor.horizon)
		}
		if err != nil {
			return nil, false, err
		}
	}
	firstDue, lastDue, after := int64(0), int64(0), r.cursor.after
	if retries {
		firstDue, lastDue, after = 1, now.UnixMicro(), 0
	}
	size := 0
	err = r.store.scanRows(ctx, tx, func(rows *sql.Rows) error {
		var e claimedEvent
		if err := rows.Scan(&e.id, &e.addedBy, &e.attempts, &e.body); err != nil {
			return err
		}
		if more = size >= batchBytes || after > 0 && e.addedBy >= r.cursor.horizon; more {
			return errStopScan
		}
		events, size = append(events, e), size+len(e.body)
		return nil
	}, `SELECT id, added_by, attempts, body FROM {outbox}
		WHERE outbox = $1 AND (due_at, id) > ($2, $3) AND due_at <= $4
		ORDER BY due_at, id LIMIT $5 {skip locked}`, r.name, firstDue, after, lastDue, r.BatchSize)
	return events, more || after > 0 || len(events) == r.BatchSize, err
}

var errNotSent = ingress.Safe(errors.New("the send function did not return"))

// sendAll sends events in order until the batch's time is up or ctx ends. It
// returns how many it attempted, and sets the err of each of those.
func (r *relay) sendAll(ctx context.Context, events []claimedEvent) int {
	stop := time.Now().Add(batchTime)
	ctx, cancel := context.WithDeadline(ctx, stop.Add(r.SendTimeout))
	defer cancel()
	var next atomic.Int64
	var sending sync.WaitGroup
	for range min(r.Concurrency, len(events)) {
		sending.Go(func() {
			for first := true; ctx.Err() == nil && (first || time.Until(stop) > 0); first = false {
				i := int(next.Add(1)) - 1
				if i >= len(events) {
					return
				}
				r.sendOne(ctx, &events[i])
			}
		})
	}
	sending.Wait()
	attempted := min(int(next.Load()), len(events))
	// A send that was cut short because the relay is stopping keeps its place.
	for errors.Is(ctx.Err(), context.Canceled) && attempted > 0 && events[attempted-1].err != nil {
		attempted--
	}
	return attempted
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

// settle deletes the events that were sent, and reschedules or parks the others.
func (r *relay) settle(ctx context.Context, tx *sql.Tx, events []claimedEvent) error {
	var sent []byte // A list of ids, each after a comma.
	for _, e := range events {
		if e.err == nil {
			sent = strconv.AppendInt(append(sent, ','), e.id, 10)
			continue
		}
		delay := backoff(r.Backoff, r.MaxBackoff, e.attempts)
		due := sql.NullInt64{Int64: time.Now().Add(delay - rand.N(delay/10+1)).UnixMicro(), Valid: !errtext.IsPermanent(e.err)}
		_, err := tx.ExecContext(ctx, r.store.expand(`UPDATE {outbox} SET due_at = $1, attempts = attempts + 1, last_error = $2 WHERE id = $3`),
			due, errtext.Describe(e.err, r.SafeErrors), e.id)
		if err != nil {
			return err
		}
	}
	if len(sent) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, r.store.expand(`DELETE FROM {outbox} WHERE id {in list $1}`), string(sent[1:]))
	return err
}

// summarize counts the results of a settled batch, and logs its failures.
func (r *relay) summarize(ctx context.Context, events []claimedEvent, more bool) batchResult {
	result := batchResult{more: more}
	for _, e := range events {
		if e.err == nil {
			result.sent++
			continue
		}
		message := "sqlstore: the relay parked an event that can never be sent"
		if !errtext.IsPermanent(e.err) {
			result.failed++
			message = "sqlstore: the relay could not send an event, and will try again"
		}
		if r.mayWarn(message) {
			identity := identify(e.body)
			r.Logger.WarnContext(ctx, message, "number", e.id, "id", identity.ID, "type", identity.Type,
				"attempts", e.attempts+1, "error", errtext.Describe(e.err, r.SafeErrors))
		}
	}
	return result
}

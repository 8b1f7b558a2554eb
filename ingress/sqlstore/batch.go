package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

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
	backlog bool      // The last batch left events waiting.
	after   int64     // The id of the last event that was attempted. Zero scans from the start.
	horizon int64     // All transactions with lower ids had ended before the last scan from the start.
	expires time.Time // Late commits, and the claims of a relay that died, are picked up then.
}

type claimedEvent struct {
	id, addedBy, attempts int64
	body                  []byte
	err                   error // The result of send.
}

type batchResult struct {
	sent, failed int
	more         bool // More events are probably waiting.
}

// A batch is a set of events that a relay claims, sends and settles together.
type batch struct {
	retries bool // It holds failed events that are due again, instead of new ones.
	events  []claimedEvent
	more    bool // More events are probably waiting.
}

// sendBatch claims, sends and settles either new events, or failed ones that are due.
func (r *relay) sendBatch(ctx context.Context, retries bool) (batchResult, error) {
	// The database work outlives ctx for a moment, so that stopping sends nothing twice.
	dbCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(settleTimeout, cancel) })()

	b := &batch{retries: retries, events: r.buffer[:0]}
	defer func() { clear(b.events); r.buffer = b.events }()
	run := r.runOnPostgreSQL
	if r.store.dialect == sqlite {
		run = r.runOnSQLite
	}
	if err := run(ctx, dbCtx, b); err != nil {
		r.cursor = cursor{}
		return batchResult{}, storeError("relay events", err)
	}
	if !retries {
		r.cursor.after, r.cursor.backlog = 0, b.more
		if last := len(b.events) - 1; b.more && last >= 0 && b.events[last].addedBy < r.cursor.horizon {
			r.cursor.after = b.events[last].id
		}
	}
	return r.summarize(ctx, b), nil
}

// beginClaim starts a relay's transaction on PostgreSQL. The statistics of a
// queue table are always stale, so the planner is made to use the index. A commit
// that a crash loses only sends events again, so it need not wait for the disk.
// The timeout frees the events of a host that has vanished.
const beginClaim = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL enable_sort = off; SET LOCAL enable_seqscan = off; SET LOCAL plan_cache_mode = force_generic_plan;
	SET LOCAL synchronous_commit = off; SET LOCAL idle_in_transaction_session_timeout = %d`

// runOnPostgreSQL runs a batch in one transaction. Its row locks are the claim, so the
// claim ends as soon as a relay dies. The transaction is managed with SQL and not with
// sql.Tx, because that takes three round trips instead of five.
func (r *relay) runOnPostgreSQL(ctx, dbCtx context.Context, b *batch) error {
	conn, err := r.store.db.Conn(ctx)
	if err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed { // Discarding the connection rolls the transaction back.
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		}
		_ = conn.Close()
	}()
	idleTimeout := 2 * (batchTime + min(r.SendTimeout, 24*time.Hour))
	if _, err := conn.ExecContext(dbCtx, fmt.Sprintf(beginClaim, idleTimeout.Milliseconds())); err != nil {
		return err
	}
	if err := r.claim(dbCtx, conn, b); err != nil {
		return err
	}
	r.sendAll(ctx, b)
	if err := r.settle(dbCtx, conn, b, "COMMIT"); err != nil {
		return err
	}
	committed = true
	return nil
}

// runOnSQLite runs a batch with no transaction open during the sends, which would block
// every handler until the broker answers.
func (r *relay) runOnSQLite(ctx, dbCtx context.Context, b *batch) error {
	if err := r.store.transact(ctx, func(tx *sql.Tx) error { return r.claim(ctx, tx, b) }); err != nil {
		return err
	}
	if r.sendAll(ctx, b); len(b.events) == 0 {
		return nil
	}
	return r.store.transact(dbCtx, func(tx *sql.Tx) error { return r.settle(dbCtx, tx, b, "") })
}

// claimQuery takes the expression for one more integer column. Each column costs
// noticeable time, so new and failed events each read only the one that they need.
const claimQuery = `SELECT id, body, %s FROM {outbox}
	WHERE outbox = $1 AND (due_at, id) > ($2, $3) AND due_at <= $4 ORDER BY due_at, id LIMIT $5 {skip locked}`

// claim reads the events of a batch, and locks them on PostgreSQL.
func (r *relay) claim(ctx context.Context, q Querier, b *batch) error {
	var (
		e                        claimedEvent
		firstDue, lastDue, after int64
	)
	column, target := "added_by", &e.addedBy
	switch now := time.Now(); {
	case b.retries:
		firstDue, lastDue, column, target = 1, now.UnixMicro(), "attempts", &e.attempts
	case r.cursor.after > 0 && now.Before(r.cursor.expires):
		after = r.cursor.after
	case r.cursor.backlog && r.store.dialect == postgreSQL:
		r.cursor.expires = now.Add(rescanInterval)
		if err := r.store.scanRows(ctx, q, into(&r.cursor.horizon), `SELECT txid_snapshot_xmin(txid_current_snapshot())`); err != nil {
			return err
		}
	}
	size, scan := 0, into(&e.id, &e.body, target)
	err := r.store.scanRows(ctx, q, func(rows *sql.Rows) error {
		if err := scan(rows); err != nil {
			return err
		}
		if b.more = size >= batchBytes || after > 0 && e.addedBy >= r.cursor.horizon; b.more {
			return errStopScan
		}
		b.events, size = append(b.events, e), size+len(e.body)
		return nil
	}, fmt.Sprintf(claimQuery, column), r.name, firstDue, after, lastDue, r.BatchSize)
	b.more = b.more || after > 0 || len(b.events) == r.BatchSize
	return err
}

// settle reschedules or parks the events that failed, and deletes those that were
// sent. It runs the statement last in the same round trip as the deletion.
func (r *relay) settle(ctx context.Context, q Querier, b *batch, last string) error {
	sent := make([]int64, 0, len(b.events))
	for _, e := range b.events {
		if e.err == nil {
			sent = append(sent, e.id)
			continue
		}
		delay := backoff(r.Backoff, r.MaxBackoff, int(e.attempts))
		due := sql.NullInt64{Int64: time.Now().Add(delay - rand.N(delay/10+1)).UnixMicro(), Valid: !errtext.IsPermanent(e.err)}
		_, err := q.ExecContext(ctx, r.store.expand(`UPDATE {outbox} SET due_at = $1, attempts = attempts + 1, last_error = $2 WHERE id = $3`),
			due, errtext.Describe(e.err, r.SafeErrors), e.id)
		if err != nil {
			return err
		}
	}
	script := last
	if len(sent) > 0 {
		script = r.store.expand(`DELETE FROM {outbox} WHERE `) + idCondition(sent) + ";" + last
	}
	if script == "" {
		return nil
	}
	_, err := q.ExecContext(ctx, script)
	return err
}

// idCondition returns SQL that selects exactly the given ids, which are distinct.
// In a backlog they are usually consecutive, and a range is faster than a list.
func idCondition(ids []int64) string {
	if first, last := slices.Min(ids), slices.Max(ids); last-first+1 == int64(len(ids)) {
		return fmt.Sprintf("id BETWEEN %d AND %d", first, last)
	}
	var list []byte
	for _, id := range ids {
		list = strconv.AppendInt(append(list, ','), id, 10)
	}
	return "id IN (" + string(list[1:]) + ")"
}

// summarize counts the results of a settled batch, and logs its failures.
func (r *relay) summarize(ctx context.Context, b *batch) batchResult {
	result := batchResult{more: b.more}
	for _, e := range b.events {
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

package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/eventcontract/eventcontract/ingress"
)

// Put implements [ingress.Quarantine]. A message that is put again keeps its
// one row and its first receipt time, and gets the latest refusal.
func (s *Store) Put(ctx context.Context, r ingress.Rejected) error {
	violations, err := encodeViolations(r.Violations)
	if err != nil {
		return wrap("quarantine", err)
	}
	transport := encodeTransport(r.Delivery)
	_, err = s.exec(ctx, `
		INSERT INTO eventcontract_quarantine
			(consumer, digest, rejected_at, stage, violations, event_id, event_source, event_type, received_at, transport, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (consumer, digest) DO UPDATE SET
			rejected_at = excluded.rejected_at, stage = excluded.stage, violations = excluded.violations,
			event_id = excluded.event_id, event_source = excluded.event_source, event_type = excluded.event_type`,
		r.Consumer, digest(transport, r.Body), time.Now().UnixMicro(), string(r.Stage), violations,
		r.ID, r.Source, r.Type, r.ReceivedAt.UnixMicro(), transport, r.Body)
	return wrap("quarantine", err)
}

// List yields a consumer's quarantined messages, oldest first. It holds one
// message in memory and no lock between messages. An error ends it.
func (s *Store) List(ctx context.Context, consumer string) iter.Seq2[ingress.Rejected, error] {
	return func(yield func(ingress.Rejected, error) bool) {
		err := s.walk(ctx, consumer, func(_ int64, r ingress.Rejected) bool { return yield(r, nil) })
		if err != nil {
			yield(ingress.Rejected{}, wrap("list the quarantine", err))
		}
	}
}

// Replay gives the consumer each message that it has in the quarantine, as it
// first arrived, and counts the outcomes. A message is deleted only after it was
// handled or found to be a duplicate. One that is refused again, or whose handler
// fails, stays, and the rest still get their turn; the error is the first failure.
func (s *Store) Replay(ctx context.Context, c *ingress.Consumer) (map[ingress.Outcome]int, error) {
	counts := map[ingress.Outcome]int{}
	var failure error
	err := s.walk(ctx, c.Name(), func(id int64, r ingress.Rejected) bool {
		report := c.Deliver(ctx, r.Delivery, s)
		counts[report.Outcome]++
		err := report.Err
		if err == nil && report.Outcome != ingress.Quarantined {
			_, err = s.exec(ctx, `DELETE FROM eventcontract_quarantine WHERE id = $1`, id)
		}
		if failure == nil {
			failure = err
		}
		return true
	})
	return counts, wrap("replay", errors.Join(failure, err))
}

// PruneQuarantine deletes the messages that a consumer last refused before a
// time, and returns their number. They cannot be had back.
func (s *Store) PruneQuarantine(ctx context.Context, consumer string, before time.Time) (int64, error) {
	pruned, err := s.exec(ctx, `DELETE FROM eventcontract_quarantine WHERE consumer = $1 AND rejected_at < $2`, consumer, before.UnixMicro())
	return pruned, wrap("prune the quarantine", err)
}

// walk visits the rows that are there when it starts, until visit returns false.
func (s *Store) walk(ctx context.Context, consumer string, visit func(id int64, r ingress.Rejected) bool) error {
	var id, last int64
	err := s.transact(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(id), 0) FROM eventcontract_quarantine WHERE consumer = $1`, consumer).Scan(&last)
	})
	for err == nil {
		var r ingress.Rejected
		err = s.transact(ctx, func(tx *sql.Tx) (err error) {
			id, r, err = scanRejected(tx.QueryRowContext(ctx, `
				SELECT id, stage, violations, event_id, event_source, event_type, received_at, transport, body
				FROM eventcontract_quarantine WHERE consumer = $1 AND id > $2 AND id <= $3 ORDER BY id LIMIT 1`,
				consumer, id, last))
			return err
		})
		r.Consumer = consumer
		if errors.Is(err, sql.ErrNoRows) || err == nil && !visit(id, r) {
			return nil
		}
	}
	return err
}

func scanRejected(row *sql.Row) (id int64, r ingress.Rejected, err error) {
	var (
		violations, transport string
		receivedAt            int64
		body                  []byte
	)
	if err := row.Scan(&id, &r.Stage, &violations, &r.ID, &r.Source, &r.Type, &receivedAt, &transport, &body); err != nil {
		return 0, r, err
	}
	if r.Violations, err = decodeViolations(violations); err == nil {
		r.Delivery, err = decodeTransport(transport)
	}
	if err != nil {
		return 0, r, fmt.Errorf("row %d: %w", id, err)
	}
	r.Body, r.ReceivedAt = body, time.UnixMicro(receivedAt).UTC()
	return id, r, nil
}

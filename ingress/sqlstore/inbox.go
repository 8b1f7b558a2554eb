package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/internal/errtext"
)

// errDuplicate ends a transaction that has nothing to commit.
var errDuplicate = errors.New("duplicate")

// Once implements [ingress.Inbox].
//
// Both keys go into one row. The database makes a copy's insert wait for the
// transaction that holds either key, and a waiting insert holds neither, so
// copies cannot deadlock.
func (s *Store) Once(ctx context.Context, keys ingress.Keys, handle func(context.Context) error) (ingress.Outcome, error) {
	if s.dialect == postgreSQL && !s.insideHandler(ctx) {
		if err := s.pool.admission.enter(ctx, func() int { return s.pool.deadlocks.maxHandlers(s.db) }); err != nil {
			return ingress.Retry, storeError("wait for a connection", err)
		}
		defer s.pool.admission.leave()
	}
	var (
		redelivered bool
		running     *handlerTx
		handlerErr  error
	)
	err := s.transact(ctx, func(tx *sql.Tx) error {
		inserted, err := rowsChanged(tx.ExecContext(ctx,
			s.expand(`INSERT INTO {inbox} (consumer, delivery_key, business_key, handled_at, version) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`),
			keys.Consumer, keyColumn(keys.Delivery), keyColumn(keys.Business), time.Now().UnixMicro(), keys.Version))
		if err != nil {
			return err
		}
		if inserted == 0 {
			if err := s.scanRows(ctx, tx, into(&redelivered), `SELECT EXISTS (SELECT 1 FROM {inbox} WHERE delivery_key = $1)`, keyColumn(keys.Delivery)); err != nil {
				return err
			}
			return errDuplicate
		}
		running = &handlerTx{tx: tx, store: s}
		defer running.close()
		if handlerErr = s.runHandler(ctx, running, handle); handlerErr != nil {
			return handlerErr
		}
		return running.finish()
	})
	switch {
	case err == nil:
		return ingress.Handled, nil
	case running != nil:
		return ingress.Retry, s.explainFailure(ctx, running, err, handlerErr != nil)
	case !errors.Is(err, errDuplicate):
		return ingress.Retry, storeError("record the keys", err)
	case redelivered:
		return ingress.DuplicateDelivery, nil
	default:
		return ingress.DuplicateFact, nil
	}
}

// runHandler calls handle with its transaction. A delivery that another handler
// makes is watched for deadlocks as a part of that handler.
func (s *Store) runHandler(ctx context.Context, tx *handlerTx, handle func(context.Context) error) error {
	if s.db.Stats().MaxOpenConnections == 0 || s.insideHandler(ctx) {
		return handle(WithTx(ctx, tx))
	}
	return s.pool.deadlocks.run(WithTx(ctx, tx), s.db, tx, handle)
}

// probeTimeout bounds the check of whether the database is still reachable.
const probeTimeout = 2 * time.Second

// explainFailure classifies the error of a handler or of its commit. An error
// that is not an outage may quote what the handler wrote, so it is not marked as safe.
func (s *Store) explainFailure(ctx context.Context, running *handlerTx, err error, fromHandler bool) error {
	statementErr := running.statementError()
	switch {
	case ctx.Err() != nil:
		return errors.Join(err, ctx.Err())
	case running.aborted.Load() != nil:
		return errors.Join(*running.aborted.Load(), err)
	case !fromHandler && isOutage(err):
		return storeError("commit", err)
	case isOutage(statementErr):
		return errors.Join(statementOutage(statementErr), err)
	case s.dialect == postgreSQL && s.unreachable(ctx):
		return errors.Join(ingress.Safe(fmt.Errorf("sqlstore: %w: the database does not answer", ingress.ErrUnavailable)), err)
	case !fromHandler && statementErr != nil && !errors.Is(err, errTransactionLost):
		// PostgreSQL rolls back at COMMIT if any statement failed.
		return fmt.Errorf("%w, after a statement of the handler failed: %w", err, statementErr)
	}
	return err
}

// statementOutage describes an outage that a handler's statement met. Only the
// database's own text is safe to log, because a driver's can quote an argument.
func statementOutage(err error) error {
	_, fromPostgreSQL := errtext.SQLState(err)
	if _, fromSQLite := errtext.Code(err); fromPostgreSQL || fromSQLite {
		return storeError("run the handler's statement", err)
	}
	return ingress.Safe(fmt.Errorf("sqlstore: %w: the connection to the database was lost", ingress.ErrUnavailable))
}

// unreachable reports whether the database is gone. It catches the failures
// that a handlerTx cannot see, such as one while the handler reads rows.
func (s *Store) unreachable(ctx context.Context) bool {
	probe, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return isOutage(s.db.PingContext(probe))
}

// HandledVersion implements [ingress.VersionedInbox].
func (s *Store) HandledVersion(ctx context.Context, business ingress.Key) (version int, known bool, err error) {
	var stored sql.Null[int]
	err = s.query(ctx, into(&stored), `SELECT version FROM {inbox} WHERE business_key = $1`, business[:])
	return stored.V, stored.Valid, storeError("read the handled version", err)
}

// keyColumn stores a missing key as NULL, which conflicts with nothing.
func keyColumn(key ingress.Key) sql.Null[[]byte] {
	return sql.Null[[]byte]{V: key[:], Valid: key != ingress.Key{}}
}

// PruneInbox forgets the events that a consumer handled before a time, and
// returns their number. A copy of one is then handled again, so keep keys for
// as long as a redelivery, a re-emission or a backfill can come.
func (s *Store) PruneInbox(ctx context.Context, consumer string, before time.Time) (int64, error) {
	pruned, err := s.prune(ctx, "{inbox}", "handled_at", consumer, before.UnixMicro())
	return pruned, storeError("prune the inbox", err)
}

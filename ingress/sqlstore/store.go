// Package sqlstore is a durable inbox, quarantine and outbox on database/sql,
// for SQLite (modernc.org/sqlite) and PostgreSQL (github.com/jackc/pgx/v5/stdlib).
// It imports no driver.
//
// An event's keys commit in the same transaction as everything that its handler
// writes through [Tx], so those writes happen exactly once. An event that is
// added to an [Outbox] is sent if and only if its transaction commits.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/eventcontract/eventcontract/ingress"
)

// A Store is an [ingress.Inbox] and an [ingress.Quarantine], and it holds any
// number of outboxes. Consumers, goroutines and processes can share its tables.
type Store struct {
	db      *sql.DB
	dialect *dialect
	pool    *pool
	// schema is the PostgreSQL schema of the tables.
	schema string
	// names expands the placeholders in this package's SQL.
	names *strings.Replacer
	// setBusyTimeout is true if the application gave SQLite no busy timeout.
	setBusyTimeout bool
	wakeups        wakeups
}

// busyTimeout is how long SQLite waits for another connection's lock, in
// milliseconds. By default it does not wait at all.
const busyTimeout = "10000"

// OpenSQLite returns the store in a SQLite database. It creates or migrates the
// tables if necessary. The caller still owns db. SQLite has one writer, so
// handlers run one at a time, and they must write through [Tx] and not through db.
func OpenSQLite(ctx context.Context, db *sql.DB) (*Store, error) {
	var timeout string
	if err := db.QueryRowContext(ctx, "PRAGMA busy_timeout").Scan(&timeout); err != nil {
		return nil, storeError("open as SQLite", err)
	}
	s := &Store{db: db, dialect: sqlite, pool: poolOf(db), names: sqlite.names("")}
	// The setting belongs to one connection. If it has our value, an earlier
	// store may have set it, and the pool's other connections may have none.
	s.setBusyTimeout = timeout == "0" || timeout == busyTimeout
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// OpenPostgreSQL returns the store in the current schema of a PostgreSQL
// database. It creates or migrates the tables if necessary, and returns a
// [*MigrationError] if the role may not. The caller still owns db.
//
// Each running handler holds one connection. If db has a limit on open
// connections, handlers leave one of them free for queries through db. If they
// all wait for more, their deliveries fail instead of hanging.
func OpenPostgreSQL(ctx context.Context, db *sql.DB) (*Store, error) {
	var schema sql.NullString
	if err := db.QueryRowContext(ctx, "SELECT current_schema()").Scan(&schema); err != nil {
		return nil, storeError("open as PostgreSQL", err)
	}
	if !schema.Valid {
		return nil, errors.New("sqlstore: there is no current schema: search_path names none that exists and on which the role has USAGE")
	}
	s := &Store{db: db, dialect: postgreSQL, pool: poolOf(db), schema: schema.String}
	s.names = postgreSQL.names(quoteIdentifier(s.schema) + ".")
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// expand replaces placeholders such as {inbox} with this store's names.
func (s *Store) expand(statement string) string { return s.names.Replace(statement) }

var errNested = fmt.Errorf("%w: a handler cannot call its own SQLite store, which would wait for that handler", ingress.ErrMisconfigured)

// transact runs work in a transaction. It commits if work returns nil, and rolls
// back however else work ends. On SQLite, transactions take turns in the order
// of arrival, because SQLite's own locking would make them poll.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	if s.dialect == sqlite {
		if s.insideHandler(ctx) {
			return errNested
		}
		if err := s.pool.admission.enter(ctx, func() int { return 1 }); err != nil {
			return err
		}
		defer s.pool.admission.leave()
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It fails only if the transaction has already ended.
	if s.setBusyTimeout {
		if _, err := tx.ExecContext(ctx, "PRAGMA busy_timeout = "+busyTimeout); err != nil {
			return err
		}
	}
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// single runs work, which consists of one statement and so needs no transaction
// except for taking its turn on SQLite.
func (s *Store) single(ctx context.Context, work func(Querier) error) error {
	if s.dialect == sqlite {
		return s.transact(ctx, func(tx *sql.Tx) error { return work(tx) })
	}
	return work(s.db)
}

// exec runs one statement and returns the number of rows that it changed.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (changed int64, err error) {
	err = s.single(ctx, func(q Querier) error {
		changed, err = rowsChanged(q.ExecContext(ctx, s.expand(statement), args...))
		return err
	})
	if err != nil {
		return 0, err
	}
	return changed, nil
}

// query runs one query and calls scan for each row.
func (s *Store) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	return s.single(ctx, func(q Querier) error { return s.scanRows(ctx, q, scan, query, args...) })
}

// errStopScan ends a scan early without an error.
var errStopScan = errors.New("stop scanning")

func (s *Store) scanRows(ctx context.Context, q Querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, s.expand(query), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); errors.Is(err, errStopScan) {
			return rows.Close()
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// into returns a scan function that stores a row's columns in targets.
func into(targets ...any) func(*sql.Rows) error {
	return func(rows *sql.Rows) error { return rows.Scan(targets...) }
}

// distinct returns the sorted values of a text column.
func (s *Store) distinct(ctx context.Context, table, column string) (values []string, err error) {
	err = s.query(ctx, func(rows *sql.Rows) error {
		values = append(values, "")
		return rows.Scan(&values[len(values)-1])
	}, `SELECT DISTINCT `+column+` FROM `+table+` ORDER BY 1`)
	return values, err
}

// pruneChunk is the most rows that one statement prunes, so that pruning never
// holds SQLite's write lock for long.
const pruneChunk = 10_000

// prune deletes the rows of a table that belong to a consumer and whose time column is before a time.
func (s *Store) prune(ctx context.Context, table, timeColumn, consumer string, before int64) (total int64, err error) {
	statement := fmt.Sprintf(`DELETE FROM %[1]s WHERE id IN (SELECT id FROM %[1]s WHERE consumer = $1 AND %[2]s < $2 LIMIT %[3]d)`, table, timeColumn, pruneChunk)
	for {
		deleted, err := s.exec(ctx, statement, consumer, before)
		if total += deleted; err != nil || deleted < pruneChunk {
			return total, err
		}
	}
}

func rowsChanged(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Package sqlstore is a durable inbox and quarantine on database/sql, for SQLite
// (modernc.org/sqlite) and PostgreSQL (github.com/jackc/pgx/v5/stdlib).
// It imports no driver.
//
// An event's keys commit in the same transaction as what its handler writes
// through [Tx], so those writes happen exactly once.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// A Store is an [ingress.Inbox] and an [ingress.Quarantine]. Any number of
// consumers, goroutines and processes can share its tables.
type Store struct {
	db *sql.DB
	// turn lets this store's transactions into SQLite one at a time and in
	// order; SQLite itself would have them poll. It is nil for PostgreSQL.
	turn chan struct{}
	// setBusyTimeout is true if the application gave SQLite no busy timeout.
	setBusyTimeout bool
}

// busyTimeout is how long SQLite waits for another connection's lock, in
// milliseconds. Left to itself it does not wait at all.
const busyTimeout = "10000"

// OpenSQLite returns the store in a SQLite database, and creates its tables if
// they are missing. The caller still owns db. SQLite has one writer, so
// handlers run one at a time, and must write through [Tx] and not through db.
func OpenSQLite(ctx context.Context, db *sql.DB) (*Store, error) {
	var timeout string
	if err := db.QueryRowContext(ctx, "PRAGMA busy_timeout").Scan(&timeout); err != nil {
		return nil, fmt.Errorf("sqlstore: open as SQLite: %w", err)
	}
	// The setting belongs to one connection. If it is ours, an earlier store
	// left it there, and the pool's other connections may have none.
	s := &Store{db: db, turn: make(chan struct{}, 1), setBusyTimeout: timeout == "0" || timeout == busyTimeout}
	return s.open(ctx, sqlite)
}

// OpenPostgreSQL returns the store in a PostgreSQL database, and creates its
// tables in the current schema if they are missing. The caller still owns db.
// Each running handler holds one of its connections.
func OpenPostgreSQL(ctx context.Context, db *sql.DB) (*Store, error) {
	return (&Store{db: db}).open(ctx, postgreSQL)
}

var errNested = errors.New("a handler cannot call its own SQLite store, which would wait for that handler")

// transact commits what work does if it returns nil, and rolls it back however else it ends.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	if s.turn != nil {
		if running, ok := ctx.Value(txKey{}).(*handlerTx); ok && running.store == s && !running.ended.Load() {
			return errNested
		}
		select {
		case s.turn <- struct{}{}:
			defer func() { <-s.turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // If it fails, the connection has gone and taken the transaction with it.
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

// exec runs one statement and returns the number of rows that it changed.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (changed int64, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		changed, err = rowsChanged(tx.ExecContext(ctx, statement, args...))
		return err
	})
	if err != nil {
		return 0, err
	}
	return changed, nil
}

func rowsChanged(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func wrap(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sqlstore: %s: %w", action, err)
}

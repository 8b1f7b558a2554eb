package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// tableVersion covers the tables' layout and the meaning of what is in them.
const tableVersion = 1

// tables is the layout. Times are microseconds since 1970. What a sender controls
// is stored as bytes or escaped, since PostgreSQL's text holds neither NUL nor
// invalid UTF-8, and is indexed only by its digest.
var tables = []string{
	`CREATE TABLE eventcontract_inbox (
		consumer     TEXT NOT NULL,
		delivery_key {bytes} UNIQUE,
		business_key {bytes} UNIQUE,
		handled_at   BIGINT NOT NULL
	)`,
	`CREATE INDEX eventcontract_inbox_age ON eventcontract_inbox (consumer, handled_at)`,
	`CREATE TABLE eventcontract_quarantine (
		id           {serial},
		consumer     TEXT NOT NULL,
		digest       {bytes} NOT NULL,
		rejected_at  BIGINT NOT NULL,
		stage        TEXT NOT NULL,
		violations   TEXT NOT NULL,
		event_id     TEXT NOT NULL,
		event_source TEXT NOT NULL,
		event_type   TEXT NOT NULL,
		received_at  BIGINT NOT NULL,
		transport    TEXT NOT NULL,
		body         {bytes},
		UNIQUE (consumer, digest)
	)`,
	`CREATE INDEX eventcontract_quarantine_order ON eventcontract_quarantine (consumer, id)`,
	fmt.Sprintf(`INSERT INTO eventcontract_version (version) VALUES (%d)`, tableVersion),
}

type dialect struct {
	types *strings.Replacer
	// lock makes processes that start together create the tables in turn.
	lock []string
}

const createVersionTable = `CREATE TABLE IF NOT EXISTS eventcontract_version (version INTEGER NOT NULL)`

var (
	sqlite = dialect{
		types: strings.NewReplacer("{bytes}", "BLOB", "{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT"),
		lock:  []string{createVersionTable},
	}
	postgreSQL = dialect{
		types: strings.NewReplacer("{bytes}", "BYTEA", "{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
		lock: []string{
			`SET TRANSACTION ISOLATION LEVEL READ COMMITTED`, // to see the tables of whoever held the lock
			`SELECT pg_advisory_xact_lock(hashtext('eventcontract_version'))`,
			createVersionTable,
		},
	}
)

// open reads the tables' version, and creates them only if it cannot: a role
// that may not create tables can use ones that exist.
func (s *Store) open(ctx context.Context, d dialect) (*Store, error) {
	var version int
	readVersion := func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT version FROM eventcontract_version`).Scan(&version)
	}
	if readErr := s.transact(ctx, readVersion); readErr != nil {
		err := s.transact(ctx, func(tx *sql.Tx) error {
			if err := d.run(ctx, tx, d.lock); err != nil {
				return err
			}
			if err := readVersion(tx); !errors.Is(err, sql.ErrNoRows) {
				return err
			}
			version = tableVersion
			return d.run(ctx, tx, tables)
		})
		if err != nil {
			return nil, fmt.Errorf("sqlstore: create the tables: %w (reading their version: %w)", err, readErr)
		}
	}
	if version != tableVersion {
		return nil, fmt.Errorf("sqlstore: the tables are version %d and this release knows version %d: upgrade eventcontract", version, tableVersion)
	}
	return s, nil
}

func (d dialect) run(ctx context.Context, tx *sql.Tx, statements []string) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, d.types.Replace(statement)); err != nil {
			return err
		}
	}
	return nil
}

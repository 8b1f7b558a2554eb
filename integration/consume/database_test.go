package consume

import (
	"context"
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/sqlstore"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

// A database is empty at first.
type database struct{ driver, source string }

func (d database) connect() (*sql.DB, error) { return sql.Open(d.driver, d.source) }

func (d database) openStore(ctx context.Context, db *sql.DB) (*sqlstore.Store, error) {
	if d.driver == "sqlite" {
		return sqlstore.OpenSQLite(ctx, db)
	}
	return sqlstore.OpenPostgreSQL(ctx, db)
}

// pool returns new connections, as another process would have.
func (d database) pool(t *testing.T) *sql.DB {
	t.Helper()
	db, err := d.connect()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func (d database) store(t *testing.T) *sqlstore.Store {
	t.Helper()
	store, err := d.openStore(t.Context(), d.pool(t))
	require.NoError(t, err)
	return store
}

func (d database) exec(t *testing.T, statement string) {
	t.Helper()
	_, err := d.pool(t).ExecContext(t.Context(), statement)
	require.NoError(t, err)
}

func (d database) number(t *testing.T, query string) (n int) {
	t.Helper()
	require.NoError(t, d.pool(t).QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

// newSQLite has the driver's default settings: no busy timeout and no write-ahead log.
func newSQLite(t *testing.T) database {
	return database{"sqlite", filepath.Join(t.TempDir(), "test.db")}
}

// The table has no unique key, so that it shows every repeated effect.
const createEffects = `CREATE TABLE effects (screening BIGINT NOT NULL)`

func writeEffect(ctx context.Context, e completedv1.Event) error {
	_, err := sqlstore.Tx(ctx).ExecContext(ctx, `INSERT INTO effects (screening) VALUES ($1)`, e.Data.ID)
	return err
}

func screening(n int) ingress.Delivery { return ingress.Delivery{Body: ct.Screening(n, n)} }

func listed(t *testing.T, store *sqlstore.Store, consumer string) (all []ingress.Rejected) {
	t.Helper()
	for r, err := range store.List(t.Context(), consumer) {
		require.NoError(t, err)
		all = append(all, r)
	}
	return all
}

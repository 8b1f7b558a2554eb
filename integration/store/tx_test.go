package store

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/sqlstore"
	"github.com/eventcontract/eventcontract/integration/internal/dbtest"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

// A runner runs a statement through one of the ways that a handler has. It
// prepares the statement, if it needs to, before it returns.
type runner func(ctx context.Context, tx sqlstore.Querier, statement string) func(context.Context) error

func drain(rows *sql.Rows, err error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
	}
	return rows.Err()
}

func prepared(run func(context.Context, *sql.Stmt) error) runner {
	return func(ctx context.Context, tx sqlstore.Querier, statement string) func(context.Context) error {
		stmt, err := tx.PrepareContext(ctx, statement)
		return func(ctx context.Context) error {
			if err != nil {
				return err
			}
			return run(ctx, stmt)
		}
	}
}

var runners = map[string]runner{
	"Exec": func(_ context.Context, tx sqlstore.Querier, statement string) func(context.Context) error {
		return func(ctx context.Context) error { _, err := tx.ExecContext(ctx, statement); return err }
	},
	"Query": func(_ context.Context, tx sqlstore.Querier, statement string) func(context.Context) error {
		return func(ctx context.Context) error { return drain(tx.QueryContext(ctx, statement)) }
	},
	"QueryRow": func(_ context.Context, tx sqlstore.Querier, statement string) func(context.Context) error {
		return func(ctx context.Context) error { return tx.QueryRowContext(ctx, statement).Scan(new(int)) }
	},
	"Stmt.Exec":  prepared(func(ctx context.Context, stmt *sql.Stmt) error { _, err := stmt.ExecContext(ctx); return err }),
	"Stmt.Query": prepared(func(ctx context.Context, stmt *sql.Stmt) error { return drain(stmt.QueryContext(ctx)) }),
}

// checkNothingEscapes has a handler end its transaction in each way, write in
// each way, and ignore the errors. Nothing may be stored.
func checkNothingEscapes(t *testing.T, d dbtest.Database, store *sqlstore.Store, ending string, timeout time.Duration) {
	t.Helper()
	for endName, end := range runners {
		for writeName, write := range runners {
			err := receive(t, store, func(ctx context.Context, e completedv1.Event) error {
				assert.NoError(t, dbtest.WriteEffect(ctx, e))
				writeLater := write(ctx, sqlstore.Tx(ctx), `INSERT INTO effects VALUES (2) RETURNING 1`)
				endNow := end(ctx, sqlstore.Tx(ctx), ending)
				short, cancel := context.WithTimeout(ctx, timeout)
				defer cancel()
				assert.Error(t, endNow(short))
				if writeLater(ctx) == nil && timeout < patience {
					// On a busy machine the timeout can pass before the statement starts, which ends nothing.
					return io.EOF
				}
				return nil
			})
			require.Error(t, err, "%s through %s, then %s", ending, endName, writeName)
			assert.NotErrorIs(t, err, ingress.ErrUnavailable)
			require.Zero(t, d.Number(t, `SELECT (SELECT COUNT(*) FROM effects) + (SELECT COUNT(*) FROM eventcontract_inbox)`),
				"%s through %s, then %s", ending, endName, writeName)
		}
	}
}

func checkHandlerCannotEndTransaction(t *testing.T, d dbtest.Database) {
	d.Exec(t, dbtest.CreateEffects)
	store := d.Store(t)
	for _, ending := range []string{"COMMIT", "SELECT 1; rollback; BEGIN"} {
		checkNothingEscapes(t, d, store, ending, patience)
	}
	assert.ErrorContains(t, receive(t, store, func(ctx context.Context, _ completedv1.Event) error { return exec(ctx, "END") }), "cannot end its transaction")
}

func checkNothingRunsAfterRollback(t *testing.T, d dbtest.Database) {
	d.Exec(t, dbtest.CreateEffects+`; CREATE TABLE seen (n INTEGER UNIQUE); INSERT INTO seen VALUES (1);
		CREATE TRIGGER refuse BEFORE DELETE ON seen BEGIN SELECT RAISE(ROLLBACK, 'no'); END`)
	store := d.Store(t)
	const conflict = `INSERT OR ROLLBACK INTO seen VALUES (1) RETURNING n`
	checkNothingEscapes(t, d, store, conflict, patience)
	checkNothingEscapes(t, d, store, `DELETE FROM seen`, patience)
	checkNothingEscapes(t, d, store, `WITH RECURSIVE endless(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM endless)
		INSERT INTO seen SELECT n FROM endless WHERE n < 0`, 5*time.Millisecond)

	assert.ErrorContains(t, receive(t, store, func(ctx context.Context, _ completedv1.Event) error {
		assert.Error(t, exec(ctx, conflict))
		return nil
	}), "SQLite rolled back")

	// An ordinary conflict leaves the transaction open.
	require.NoError(t, receive(t, store, func(ctx context.Context, e completedv1.Event) error {
		assert.Error(t, exec(ctx, `INSERT INTO seen VALUES (1)`))
		return dbtest.WriteEffect(ctx, e)
	}))
	assert.Equal(t, 1, d.Number(t, `SELECT COUNT(*) FROM effects`))
}

func checkPreparedStatements(t *testing.T, d dbtest.Database) {
	d.Exec(t, `CREATE TABLE notes (n BIGINT, note TEXT)`)
	var insert *sql.Stmt
	var escaped sqlstore.Querier
	require.NoError(t, receive(t, d.Store(t), func(ctx context.Context, _ completedv1.Event) (err error) {
		escaped = sqlstore.Tx(ctx)
		insert, err = escaped.PrepareContext(ctx, `INSERT INTO notes VALUES ($1, $2)`)
		require.NoError(t, err)
		require.NoError(t, exec(ctx, `SAVEPOINT draft; INSERT INTO notes VALUES (0, 'COMMIT;'); ROLLBACK TO draft`))
		for n, note := range []sql.NullString{{}, {String: "é", Valid: true}} {
			_, err = insert.ExecContext(ctx, n+1, note)
			require.NoError(t, err)
		}

		query, err := escaped.PrepareContext(ctx, `SELECT n, note FROM notes WHERE n >= $1 ORDER BY n`)
		require.NoError(t, err)
		rows, err := query.QueryContext(ctx, 0)
		require.NoError(t, err)
		defer rows.Close()
		var got []string
		for rows.Next() {
			var n int
			var note sql.NullString
			require.NoError(t, rows.Scan(&n, &note))
			got = append(got, fmt.Sprint(n, note))
		}
		assert.Equal(t, []string{"1 { false}", "2 {é true}"}, got)
		return rows.Err()
	}))

	_, err := insert.ExecContext(t.Context(), 3, nil)
	assert.Error(t, err)
	_, err = escaped.ExecContext(t.Context(), `DELETE FROM notes`)
	assert.ErrorIs(t, err, sql.ErrTxDone)
	assert.Equal(t, 2, d.Number(t, `SELECT COUNT(*) FROM notes`))
}

func checkWithTx(t *testing.T, d dbtest.Database) {
	d.Exec(t, dbtest.CreateEffects)
	c := ct.NewConsumer(t, ingress.Config{}, dbtest.WriteEffect)
	_, err := c.Receive(t.Context(), screening(1))
	assert.ErrorContains(t, err, "sqlstore.WithTx")
	for name, run := range runners {
		assert.ErrorIs(t, run(t.Context(), sqlstore.Tx(t.Context()), "SELECT 1")(t.Context()), sqlstore.ErrNoTx, name)
	}

	tx, err := d.Pool(t).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = c.Receive(sqlstore.WithTx(t.Context(), tx), screening(1))
	require.NoError(t, err)
	require.NoError(t, tx.Commit())
	assert.Equal(t, 1, d.Number(t, `SELECT COUNT(*) FROM effects`))
}

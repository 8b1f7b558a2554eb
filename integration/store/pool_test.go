package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/integration/internal/dbtest"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

func readThrough(ctx context.Context, db *sql.DB) error {
	return db.QueryRowContext(ctx, `SELECT COUNT(*) FROM effects`).Scan(new(int))
}

// checkSingleConnection has handlers wait for the one connection, which they hold.
func checkSingleConnection(t *testing.T, d dbtest.Database) {
	t.Parallel()
	d.Exec(t, dbtest.CreateEffects)
	var receiving sync.WaitGroup
	for name, read := range map[string]func(context.Context, *sql.DB) error{
		"with its context": readThrough,
		"with no deadline": func(ctx context.Context, db *sql.DB) error { return readThrough(context.WithoutCancel(ctx), db) },
		"in a goroutine": func(ctx context.Context, db *sql.DB) error {
			result := make(chan error)
			go func() { result <- readThrough(ctx, db) }()
			return <-result
		},
	} {
		db, store := open(t, d)
		db.SetMaxOpenConns(1)
		c := ct.NewConsumer(t, ingress.Config{Name: name, Inbox: store}, func(ctx context.Context, e completedv1.Event) error {
			return errors.Join(dbtest.WriteEffect(ctx, e), read(ctx, db))
		})
		receiving.Go(func() {
			_, err := c.Receive(t.Context(), screening(1))
			assert.ErrorIs(t, err, ingress.ErrMisconfigured, name)
			assert.ErrorContains(t, err, "SetMaxOpenConns", name)
		})
		if d.Driver == "sqlite" {
			receiving.Wait() // Only one of them can hold the write lock.
		}
	}
	receiving.Wait()
	assert.Zero(t, d.Number(t, `SELECT COUNT(*) FROM effects`))
}

// checkSlowHandlerKeepsItsConnection has another goroutine wait for the one
// connection for longer than the store takes to find a deadlock.
func checkSlowHandlerKeepsItsConnection(t *testing.T, d dbtest.Database) {
	t.Parallel()
	d.Exec(t, dbtest.CreateEffects)
	db, store := open(t, d)
	db.SetMaxOpenConns(1)
	started, read := make(chan struct{}), make(chan error)
	go func() {
		<-started
		read <- readThrough(t.Context(), db)
	}()
	require.NoError(t, receive(t, store, func(ctx context.Context, e completedv1.Event) error {
		close(started)
		time.Sleep(5 * time.Second)
		return dbtest.WriteEffect(ctx, e)
	}))
	require.NoError(t, <-read)
}

// checkNestedQueries has each handler query through the pool while it reads the rows of another query.
func checkNestedQueries(t *testing.T, d dbtest.Database) {
	t.Parallel()
	d.Exec(t, dbtest.CreateEffects)
	db, store := open(t, d)
	db.SetMaxOpenConns(8)
	c := ct.NewConsumer(t, ingress.Config{Inbox: store}, func(ctx context.Context, e completedv1.Event) error {
		time.Sleep(10 * time.Millisecond) // Let other handlers take the remaining connections.
		rows, err := db.QueryContext(ctx, `SELECT 1`)
		if err != nil {
			return err
		}
		defer rows.Close()
		return errors.Join(readThrough(ctx, db), rows.Err(), dbtest.WriteEffect(ctx, e))
	})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var receiving sync.WaitGroup
	for n := range 40 {
		receiving.Go(func() {
			_, err := c.Receive(ctx, screening(n))
			for errors.Is(err, ingress.ErrUnavailable) && ctx.Err() == nil {
				assert.ErrorContains(t, err, "SetMaxOpenConns")
				_, err = c.Receive(ctx, screening(n))
			}
			assert.NoError(t, err)
		})
	}
	receiving.Wait()
	assert.Equal(t, 40, d.Number(t, `SELECT COUNT(*) FROM effects`))
}

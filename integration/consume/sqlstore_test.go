package consume

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	approvedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/inboxtest"
	"github.com/eventcontract/eventcontract/ingress/sqlstore"
	"github.com/eventcontract/eventcontract/integration/internal/pgtest"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

var storeChecks = map[string]func(*testing.T, database){
	"inbox":                     func(t *testing.T, d database) { inboxtest.Run(t, d.store(t)) },
	"inbox, shared by pools":    checkSharedInbox,
	"effects commit with keys":  checkTransaction,
	"starting together":         checkStartingTogether,
	"tables from the future":    checkFutureTables,
	"quarantine keeps it whole": checkQuarantineKeepsAll,
	"replay":                    checkReplay,
	"prune":                     checkPrune,
}

func TestSQLite(t *testing.T) {
	for name, check := range storeChecks {
		t.Run(name, func(t *testing.T) { check(t, newSQLite(t)) })
	}

	t.Run("a commit waits for a reader", func(t *testing.T) {
		d := newSQLite(t)
		d.exec(t, createEffects)
		c := ct.NewConsumer(t, ingress.Config{Inbox: d.store(t)}, writeEffect)
		reader, err := d.pool(t).BeginTx(t.Context(), nil)
		require.NoError(t, err)
		require.NoError(t, reader.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM effects`).Scan(new(int)))
		time.AfterFunc(100*time.Millisecond, func() { _ = reader.Rollback() })
		ct.Expect(t, c, ingress.Handled, screening(1))
	})

	t.Run("a handler that calls its store gets an error", func(t *testing.T) {
		store := newSQLite(t).store(t)
		ct.Expect(t, ct.NewConsumer(t, ingress.Config{Inbox: store}, func(ctx context.Context, _ completedv1.Event) error {
			_, err := store.PruneInbox(ctx, "crm", time.Now())
			assert.ErrorContains(t, err, "its own SQLite store")
			return nil
		}), ingress.Handled, screening(1))
	})

	t.Run("in memory", func(t *testing.T) { inboxtest.Run(t, database{"sqlite", ":memory:"}.store(t)) })
}

func TestPostgreSQL(t *testing.T) {
	cluster := pgtest.Start(t)
	for name, check := range storeChecks {
		t.Run(name, func(t *testing.T) { check(t, database{"pgx", cluster.NewDatabase(t)}) })
	}

	t.Run("a swallowed error commits nothing", func(t *testing.T) {
		config := ingress.Config{Inbox: database{"pgx", cluster.NewDatabase(t)}.store(t)}
		_, err := ct.NewConsumer(t, config, func(ctx context.Context, e completedv1.Event) error {
			assert.Error(t, writeEffect(ctx, e)) // There is no such table.
			return nil
		}).Receive(t.Context(), screening(1))
		require.Error(t, err)
		ct.Expect(t, ct.NewConsumer(t, config, ct.Accept), ingress.Handled, screening(1))
	})

	t.Run("a role that cannot create tables", func(t *testing.T) {
		d := database{"pgx", cluster.NewDatabase(t)}
		d.store(t)
		d.exec(t, `CREATE ROLE limited; REVOKE CREATE ON SCHEMA public FROM PUBLIC; GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO limited`)
		d.source += "&role=limited"
		ct.Expect(t, ct.NewConsumer(t, ingress.Config{Inbox: d.store(t)}, ct.Accept), ingress.Handled, screening(1))
	})
}

func screening(n int) ingress.Delivery { return ingress.Delivery{Body: ct.Screening(n, n)} }

// inTurn spreads calls over several stores.
type inTurn struct {
	stores []*sqlstore.Store
	calls  atomic.Int64
}

func (i *inTurn) Once(ctx context.Context, keys ingress.Keys, handle func(context.Context) error) (ingress.Outcome, error) {
	return i.stores[int(i.calls.Add(1))%len(i.stores)].Once(ctx, keys, handle)
}

func checkSharedInbox(t *testing.T, d database) {
	inboxtest.Run(t, &inTurn{stores: []*sqlstore.Store{d.store(t), d.store(t), d.store(t)}})
}

func checkTransaction(t *testing.T, d database) {
	d.exec(t, createEffects)
	config := ingress.Config{Inbox: d.store(t)}
	for _, fail := range []func(cancel func()) error{
		func(func()) error { return io.EOF },
		func(func()) error { panic("bug") },
		func(cancel func()) error { cancel(); return nil },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := ct.NewConsumer(t, config, func(ctx context.Context, e completedv1.Event) error {
			assert.NotImplements(t, (*interface{ Commit() error })(nil), sqlstore.Tx(ctx))
			assert.NoError(t, writeEffect(ctx, e))
			return fail(cancel)
		}).Receive(ctx, screening(1))
		cancel()
		require.Error(t, err)
	}
	ct.Expect(t, ct.NewConsumer(t, config, writeEffect), ingress.Handled, screening(1))
	restarted := ct.NewConsumer(t, ingress.Config{Inbox: d.store(t)}, writeEffect)
	ct.Expect(t, restarted, ingress.DuplicateDelivery, screening(1))
	assert.Equal(t, 1, d.number(t, `SELECT COUNT(*) FROM effects`))
	assert.Nil(t, sqlstore.Tx(t.Context()))
}

func checkStartingTogether(t *testing.T, d database) {
	var starting sync.WaitGroup
	for range 8 {
		db := d.pool(t)
		starting.Go(func() {
			_, err := d.openStore(t.Context(), db)
			assert.NoError(t, err)
		})
	}
	starting.Wait()
	assert.Equal(t, 1, d.number(t, `SELECT COUNT(*) FROM eventcontract_version`))
}

func checkFutureTables(t *testing.T, d database) {
	d.store(t)
	d.exec(t, `UPDATE eventcontract_version SET version = 2`)
	_, err := d.openStore(t.Context(), d.pool(t))
	assert.ErrorContains(t, err, "the tables are version 2")
}

func listed(t *testing.T, store *sqlstore.Store, consumer string) (all []ingress.Rejected) {
	t.Helper()
	for r, err := range store.List(t.Context(), consumer) {
		require.NoError(t, err)
		all = append(all, r)
	}
	return all
}

func checkQuarantineKeepsAll(t *testing.T, d database) {
	store := d.store(t)
	var want ct.Recorder[ingress.Rejected]
	c := ct.NewConsumer(t, ingress.Config{Quarantine: ingress.QuarantineFunc(func(ctx context.Context, r ingress.Rejected) error {
		return errors.Join(store.Put(ctx, r), store.Put(ctx, r), want.Add(ctx, r))
	})}, ct.Accept)
	odd := "a\x00\xff'; DROP TABLE eventcontract_inbox; --" + strings.Repeat("é", 100_000)
	for _, delivery := range []ingress.Delivery{
		{},
		{Body: []byte(odd), Sender: odd, Tenant: odd},
		{Body: []byte(odd), Sender: odd},
		{Body: ct.Edit(ct.Screening(1, 1), completedv1.Type, `\u0000`+strings.Repeat("t", 100_000))},
		{Body: ct.Payload(1), Attributes: []ingress.Attribute{{Name: odd, Value: odd}, {Name: odd}}},
		{Body: []byte(`{}`), Bare: &ingress.Bare{Type: completedv1.Type, Source: ct.Source}},
	} {
		delivery.ReceivedAt = time.UnixMicro(1773740486123456).UTC()
		ct.Expect(t, c, ingress.Quarantined, delivery)
	}
	got := listed(t, store, "crm")
	require.Len(t, got, len(want.All()))
	for i, r := range want.All() {
		assert.Equal(t, r.Delivery, got[i].Delivery)
		assert.Equal(t, r.Identity, got[i].Identity)
		assert.Equal(t, r.Error(), got[i].Error())
		assert.Equal(t, r.Consumer, got[i].Consumer)
	}
	assert.Empty(t, listed(t, store, "another"))
}

func checkReplay(t *testing.T, d database) {
	store := d.store(t)
	old, err := ingress.New(ingress.Config{Name: "crm", Inbox: store, Quarantine: store, Logger: ct.Quiet},
		ingress.On(func(context.Context, approvedv1.Event) error { return nil }))
	require.NoError(t, err)
	arrival := time.Unix(1773740486, 0).UTC()
	for _, delivery := range []ingress.Delivery{
		screening(13), {Body: ct.Invalid(1)}, screening(2), {Body: ct.Screening(3, 2)}, {Body: ct.Payload(4), Attributes: ct.Attributes(4)},
	} {
		delivery.Tenant, delivery.ReceivedAt = "clinic", arrival
		ct.Expect(t, old, ingress.Quarantined, delivery)
	}

	failure := io.EOF
	upgraded := ct.NewConsumer(t, ingress.Config{Inbox: store}, func(ctx context.Context, e completedv1.Event) error {
		assert.Equal(t, "clinic", ingress.DeliveryFrom(ctx).Tenant)
		assert.Equal(t, arrival, ingress.DeliveryFrom(ctx).ReceivedAt)
		if e.Data.ID == 13 {
			return failure
		}
		return nil
	})
	counts, err := store.Replay(t.Context(), upgraded)
	require.ErrorIs(t, err, io.EOF)
	assert.Equal(t, map[ingress.Outcome]int{ingress.Retry: 1, ingress.Quarantined: 1, ingress.Handled: 2, ingress.DuplicateFact: 1}, counts)

	failure = nil
	counts, err = store.Replay(t.Context(), upgraded)
	require.NoError(t, err)
	assert.Equal(t, map[ingress.Outcome]int{ingress.Quarantined: 1, ingress.Handled: 1}, counts)
	left := listed(t, store, "crm")
	require.Len(t, left, 1)
	assert.Equal(t, ingress.StagePayload, left[0].Stage)
}

func checkPrune(t *testing.T, d database) {
	store := d.store(t)
	crm := ct.NewConsumer(t, ingress.Config{Inbox: store, Quarantine: store}, ct.Accept)
	other := ct.NewConsumer(t, ingress.Config{Name: "other", Inbox: store, Quarantine: store}, ct.Accept)
	fill := func(n int) {
		for _, c := range []*ingress.Consumer{crm, other} {
			ct.Expect(t, c, ingress.Handled, screening(n))
			ct.Expect(t, c, ingress.Quarantined, ingress.Delivery{Body: ct.Invalid(n)})
		}
	}
	fill(1)
	cutoff := time.Now()
	fill(2)
	for _, prune := range []func(context.Context, string, time.Time) (int64, error){store.PruneInbox, store.PruneQuarantine} {
		pruned, err := prune(t.Context(), "crm", cutoff)
		require.NoError(t, err)
		assert.EqualValues(t, 1, pruned)
	}
	ct.Expect(t, crm, ingress.Handled, screening(1))
	ct.Expect(t, crm, ingress.DuplicateDelivery, screening(2))
	ct.Expect(t, other, ingress.DuplicateDelivery, screening(1))
	assert.Equal(t, ct.Invalid(2), listed(t, store, "crm")[0].Body)
	assert.Len(t, listed(t, store, "other"), 2)
}

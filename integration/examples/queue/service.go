package main

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	_ "modernc.org/sqlite"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/sqlstore"
	"github.com/eventcontract/eventcontract/integration/examples/telemetry"
	"github.com/eventcontract/eventcontract/transport/servicebus"
)

// Each queue has one producer, whose outbox has the same name.
const (
	testsQueue    = "hearing-tests"
	invoicesQueue = "invoices"
)

// A service has a database and a connection to Service Bus.
type service struct {
	name      string
	db        *sql.DB
	store     *sqlstore.Store
	bus       *azservicebus.Client
	telemetry *telemetry.Telemetry
}

// open opens the service's database in dir and creates the service's own table.
func (s *service) open(ctx context.Context, dir, createTable string) (err error) {
	// For PostgreSQL, use sql.Open("pgx", url) and sqlstore.OpenPostgreSQL.
	s.db, err = sql.Open("sqlite", filepath.Join(dir, s.name+".db")+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_txlock=immediate")
	if err != nil {
		return err
	}
	if s.store, err = sqlstore.OpenSQLite(ctx, s.db); err == nil {
		_, err = s.db.ExecContext(ctx, createTable)
	}
	if err != nil {
		return errors.Join(err, s.db.Close())
	}
	return nil
}

// relay sends the events in the service's outbox to a queue, until ctx ends.
func (s *service) relay(ctx context.Context, queue string) error {
	sender, err := s.bus.NewSender(queue, nil)
	if err != nil {
		return err
	}
	defer sender.Close(context.WithoutCancel(ctx))
	send := func(ctx context.Context, body []byte) error { return servicebus.Send(ctx, sender, body) }
	return s.store.Outbox(queue).Relay(ctx, s.telemetry.WrapSend(send), sqlstore.RelayConfig{})
}

// consume handles the events of a queue, until ctx ends.
func (s *service) consume(ctx context.Context, queue string, route ingress.Route) error {
	consumer, err := ingress.New(ingress.Config{Name: s.name, Inbox: s.store, Quarantine: s.store, Wrap: s.telemetry.WrapDelivery}, route)
	if err != nil {
		return err
	}
	return servicebus.Consume(ctx, s.bus, consumer, servicebus.Queue{Name: queue, Tenant: "clinic-7"})
}

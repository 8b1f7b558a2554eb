// Command queue consumes Listo screenings from a Service Bus queue into SQLite.
//
//	SERVICEBUS_CONNECTION_STRING=... go run ./examples/queue -queue crm-clinic-7 -tenant clinic-7
//
// With no connection string it fills a queue on a loopback broker, and ends when that is empty.
package main

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	_ "modernc.org/sqlite"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/sqlstore"
	"github.com/eventcontract/eventcontract/transport/servicebus"
)

func main() {
	var queue servicebus.Queue
	flag.StringVar(&queue.Name, "queue", "screenings", "the queue's name")
	flag.StringVar(&queue.Tenant, "tenant", "clinic-7", "the tenant whose queue it is")
	path := flag.String("db", "", "the SQLite file (default screenings.db, or memory with no connection string)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if connection := os.Getenv("SERVICEBUS_CONNECTION_STRING"); connection != "" {
		err = consume(ctx, connection, queue, cmp.Or(*path, "screenings.db"))
	} else {
		err = demonstrate(ctx, queue, cmp.Or(*path, ":memory:"))
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func consume(ctx context.Context, connection string, queue servicebus.Queue, path string) error {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer db.Close()
	store, err := sqlstore.OpenSQLite(ctx, db)
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS screenings (tenant TEXT, source TEXT, id INTEGER, payload TEXT)`); err != nil {
		return err
	}

	consumer, err := ingress.New(ingress.Config{
		Name:       "crm",
		Inbox:      store,
		Quarantine: store,
		Observe:    func(_ context.Context, r ingress.Report) { fmt.Println(r.Outcome) },
	}, ingress.On(saveScreening))
	if err != nil {
		return err
	}

	client, err := azservicebus.NewClientFromConnectionString(connection, nil)
	if err != nil {
		return err
	}
	defer client.Close(context.WithoutCancel(ctx))
	return servicebus.Consume(ctx, client, consumer, queue)
}

// saveScreening writes in the inbox's transaction, so each screening is saved exactly once.
func saveScreening(ctx context.Context, e completedv1.Event) error {
	payload, err := json.Marshal(e.Data) // with the members that the schema does not declare
	if err != nil {
		return ingress.Permanent(err)
	}
	_, err = sqlstore.Tx(ctx).ExecContext(ctx, `INSERT INTO screenings VALUES ($1, $2, $3, $4)`,
		ingress.DeliveryFrom(ctx).Tenant, e.Source, e.Data.ID, string(payload))
	return err
}

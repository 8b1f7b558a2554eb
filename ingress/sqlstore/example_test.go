package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/sqlstore"
)

// The program imports the driver: _ "modernc.org/sqlite".
func Example() {
	ctx := context.Background()
	db, err := sql.Open("sqlite", "crm.db")
	if err != nil {
		log.Fatal(err)
	}
	store, err := sqlstore.OpenSQLite(ctx, db)
	if err != nil {
		log.Fatal(err)
	}
	consumer, err := ingress.New(ingress.Config{Name: "crm", Inbox: store, Quarantine: store},
		ingress.On(func(ctx context.Context, e completedv1.Event) error {
			_, err := sqlstore.Tx(ctx).ExecContext(ctx, `INSERT INTO screenings (id) VALUES ($1)`, e.Data.ID)
			return err
		}))
	if err != nil {
		log.Fatal(err)
	}

	// After an upgrade, see what was refused and try it again.
	for rejected, err := range store.List(ctx, consumer.Name()) {
		fmt.Println(rejected, err)
	}
	fmt.Println(store.Replay(ctx, consumer))
}

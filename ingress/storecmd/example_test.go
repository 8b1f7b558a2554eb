package storecmd_test

import (
	"context"
	"os"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/sqlstore"
	"github.com/eventcontract/eventcontract/ingress/storecmd"
)

// The service builds these as it does for consuming.
var (
	store    *sqlstore.Store
	consumer *ingress.Consumer
)

// Mount the commands in main, before the service starts to consume.
func Example() {
	ctx := context.Background()
	if len(os.Args) > 1 && os.Args[1] == "quarantine" {
		os.Exit(storecmd.Quarantine(ctx, store, consumer, os.Args[2:], os.Stdout, os.Stderr))
	}
	if len(os.Args) > 1 && os.Args[1] == "outbox" {
		os.Exit(storecmd.Outbox(ctx, store, "invoices", os.Args[2:], os.Stdout, os.Stderr))
	}
}

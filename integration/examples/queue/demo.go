package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"golang.org/x/sync/errgroup"

	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/integration/examples/telemetry"
	"github.com/eventcontract/eventcontract/integration/internal/broker"
)

// testIDs are the hearing tests that the clinic reports. It reports the first one twice.
var testIDs = []string{"84c5f1b7-d92e-4063-b5a8-1e7f3c9d0b46", "84c5f1b7-d92e-4063-b5a8-1e7f3c9d0b46", "2f6d0c3e-7a41-4b9e-8c15-d3a9e0b7f268"}

const distinctTests = 2

// demonstrate runs the three services until every event has passed through, and prints the ledger.
func demonstrate(ctx context.Context, instruments *telemetry.Telemetry, out io.Writer) error {
	dir, err := os.MkdirTemp("", "queue")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := broker.Start()
	if err != nil {
		return err
	}
	defer server.Close()
	server.Create(testsQueue, broker.Options{})
	server.Create(invoicesQueue, broker.Options{})
	// For Azure, pass your namespace's connection string, or use azservicebus.NewClient with a credential.
	bus, err := azservicebus.NewClientFromConnectionString(server.ConnectionString(), nil)
	if err != nil {
		return err
	}
	defer bus.Close(context.WithoutCancel(ctx))

	clinic, billing, ledger := &service{name: "clinic"}, &service{name: "billing"}, &service{name: "ledger"}
	for s, table := range map[*service]string{clinic: clinicTable, billing: billingTable, ledger: ledgerTable} {
		s.bus, s.telemetry = bus, instruments
		if err := s.open(ctx, dir, table); err != nil {
			return err
		}
		defer s.db.Close()
	}
	for _, id := range testIDs {
		if err := clinic.recordTest(ctx, sampleTest(id)); err != nil {
			return err
		}
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	group, running := errgroup.WithContext(running)
	group.Go(func() error { return clinic.relay(running, testsQueue) })
	group.Go(func() error { return billing.consume(running, testsQueue, ingress.On(billing.approveInvoice)) })
	group.Go(func() error { return billing.relay(running, invoicesQueue) })
	group.Go(func() error { return ledger.consume(running, invoicesQueue, ingress.On(bookInvoice)) })
	for running.Err() == nil && (server.Counts(testsQueue).Completed < len(testIDs) || server.Counts(invoicesQueue).Completed < distinctTests) {
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Fprintf(out, "The clinic sent %d events about %d hearing tests. The ledger booked:\n", len(testIDs), distinctTests)
	return printLedger(ctx, ledger.db, out)
}

func sampleTest(id string) testedv1.Data {
	threshold := testedv1.Threshold{Frequency: 1000, Level: new(10.0), Conduction: testedv1.ThresholdConductionAir}
	return testedv1.Data{
		TestID:    id,
		StartedAt: time.Now(),
		Device:    testedv1.Device{Model: "Audiomètre 300", Serial: "AM-204818"},
		Ears:      []testedv1.Ear{{Side: testedv1.EarSideLeft, Thresholds: []testedv1.Threshold{threshold}}},
		Outcome:   testedv1.Outcome{Passed: &testedv1.Passed{Kind: testedv1.PassedKindPassed}},
	}
}

func printLedger(ctx context.Context, db *sql.DB, out io.Writer) error {
	var entries string
	err := db.QueryRowContext(ctx, `SELECT group_concat(invoice || ': ' || cents || ' cents', char(10) ORDER BY invoice) FROM entries`).Scan(&entries)
	fmt.Fprintln(out, entries)
	return err
}

package main

import (
	"context"
	"fmt"

	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	approvedv2 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v2"
	"github.com/eventcontract/eventcontract/ingress/sqlstore"
)

const (
	clinicTable  = `CREATE TABLE tests (id TEXT PRIMARY KEY)`
	billingTable = `CREATE TABLE invoices (number INTEGER PRIMARY KEY, test TEXT NOT NULL)`
	ledgerTable  = `CREATE TABLE entries (invoice TEXT NOT NULL, cents INTEGER NOT NULL)`
)

// recordTest is the clinic's producer. The row and the event commit together, or not at all.
func (s *service) recordTest(ctx context.Context, test testedv1.Data) error {
	e := testedv1.New("https://example.com/clinic", test)
	ctx, span := s.telemetry.StartCreate(ctx, &e.Envelope)
	defer span.End()

	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if _, err := tx.ExecContext(ctx, `INSERT INTO tests VALUES ($1) ON CONFLICT DO NOTHING`, test.TestID); err != nil {
		return err
	}
	if err := s.store.Outbox(testsQueue).Add(ctx, tx, e); err != nil {
		return err
	}
	return tx.Commit()
}

// approveInvoice is billing's handler. The inbox keys, the invoice and the derived event commit together.
func (s *service) approveInvoice(ctx context.Context, tested testedv1.Event) error {
	var number int64
	if err := sqlstore.Tx(ctx).QueryRowContext(ctx, `INSERT INTO invoices (test) VALUES ($1) RETURNING number`, tested.Data.TestID).Scan(&number); err != nil {
		return err
	}
	e := approvedv2.New("https://example.com/erp", approvedv2.Data{
		InvoiceID:      fmt.Sprint("inv_", number),
		ApprovalStatus: approvedv2.ApprovalStatusApproved,
		Sequence:       1,
		Amount:         4500,
	}).CausedBy(tested.Envelope)
	ctx, span := s.telemetry.StartCreate(ctx, &e.Envelope)
	defer span.End()
	return s.store.Outbox(invoicesQueue).Add(ctx, sqlstore.Tx(ctx), e)
}

// bookInvoice is the ledger's handler. It writes in the inbox's transaction, so each invoice is booked exactly once.
func bookInvoice(ctx context.Context, e approvedv2.Event) error {
	_, err := sqlstore.Tx(ctx).ExecContext(ctx, `INSERT INTO entries VALUES ($1, $2)`, e.Data.InvoiceID, e.Data.Amount)
	return err
}

package storecmd

import (
	"context"
	"errors"
	"io"

	"github.com/eventcontract/eventcontract/ingress/sqlstore"
)

// Outbox runs one command on an outbox, and returns the exit status. Args are
// the arguments after the word "outbox". The commands are stats, list, retry and
// delete. None prints a payload.
func Outbox(ctx context.Context, outbox *sqlstore.Outbox, args []string, stdout, stderr io.Writer) int {
	o := outboxCommands{outbox}
	return dispatch(ctx, "outbox", []command{
		{"stats", "", "Print the number of pending and parked events, and the time of the oldest pending one", o.stats},
		{"list", "", "List the events that could not be sent", o.list},
		{"retry", "[NUMBER...]", "Have the relay try failed events again now", o.retry},
		{"delete", "NUMBER...", "Delete failed events without sending them", o.delete},
	}, args, stdout, stderr)
}

type outboxCommands struct{ outbox *sqlstore.Outbox }

func (o outboxCommands) stats(ctx context.Context, inv *invocation) error {
	if err := inv.parse(); err != nil {
		return err
	}
	stats, err := o.outbox.Stats(ctx)
	if err != nil {
		return err
	}
	return printOne(inv, outboxStatsRecord(stats),
		field{"Pending", itoa(stats.Pending)}, field{"Parked", itoa(stats.Parked)}, field{"Oldest pending", formatTimeAndAge(stats.Oldest)})
}

func (o outboxCommands) list(ctx context.Context, inv *invocation) error {
	if err := inv.parse(); err != nil {
		return err
	}
	return printRecords(inv, failedHeader, "No event in the outbox has failed.", func(yield func(failedRecord, error) bool) {
		for e, err := range o.outbox.Failed(ctx) {
			if !yield(newFailedRecord(&e), err) {
				return
			}
		}
	})
}

func (o outboxCommands) retry(ctx context.Context, inv *invocation) error {
	all := inv.Bool("all", false, "retry every parked event")
	if err := inv.parse(); err != nil {
		return err
	}
	if *all == (len(inv.numbers) > 0) {
		return errors.New("give either numbers from list or --all")
	}
	if *all {
		for e, err := range o.outbox.Failed(ctx) {
			if err != nil {
				return err
			}
			if e.NextAttempt.IsZero() {
				inv.numbers = append(inv.numbers, e.Number)
			}
		}
	}
	return applyToEach(inv, "Due again", inv.numbers, func(number int64) error { return o.outbox.Retry(ctx, number) })
}

func (o outboxCommands) delete(ctx context.Context, inv *invocation) error {
	if err := inv.parse(); err != nil {
		return err
	}
	if len(inv.numbers) == 0 {
		return errors.New("give numbers from list")
	}
	return applyToEach(inv, "Deleted", inv.numbers, func(number int64) error { return o.outbox.Delete(ctx, number) })
}

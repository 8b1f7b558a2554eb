package storecmd

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/eventcontract/eventcontract/ingress/sqlstore"
)

// Outbox runs one command on the outbox with the given name, and returns the exit
// status. Args are the arguments after the word "outbox". The commands are stats,
// list, show, retry and delete. Only "show --payload" prints anything from a payload.
func Outbox(ctx context.Context, store *sqlstore.Store, name string, args []string, stdout, stderr io.Writer) int {
	o := outboxCommands{store}
	g := group{name: "outbox", ownerFlag: "outbox", defaultOwner: name, owners: store.Outboxes, commands: []command{
		{"stats", "", "Print the number of pending and parked events, and the time of the oldest pending one", o.stats},
		{"list", "", "List the events that have not been sent, oldest first", o.list},
		{"show", "NUMBER", "Print all that is known about one event", o.show},
		{"retry", "[NUMBER...]", "Have the relay try failed events again now", o.retry},
		{"delete", "NUMBER...", "Delete events without sending them", o.delete},
	}}
	return g.dispatch(ctx, args, stdout, stderr)
}

type outboxCommands struct{ store *sqlstore.Store }

func (o outboxCommands) stats(ctx context.Context, inv *invocation) error {
	if err := inv.parse(); err != nil {
		return err
	}
	stats, err := o.store.Outbox(inv.owner).Stats(ctx)
	if err != nil {
		return err
	}
	return printOne(inv, outboxStatsRecord(stats),
		field{"Pending", itoa(stats.Pending)}, field{"Parked", itoa(stats.Parked)}, field{"Oldest pending", formatTimeAndAge(stats.Oldest)})
}

func (o outboxCommands) list(ctx context.Context, inv *invocation) error {
	var filter sqlstore.OutboxFilter
	inv.BoolVar(&filter.Failed, "failed", false, "select events that are parked or wait for a retry")
	inv.textFlag("contains", "select events that contain `TEXT`, in any letter case", assignTo(&filter.Contains))
	if err := inv.parse(); err != nil {
		return err
	}
	note := fmt.Sprintf("No event in the outbox %q matches.", inv.owner)
	err := printRecords(inv, outboxHeader, note, func(yield func(outboxRecord, error) bool) {
		for e, err := range o.store.Outbox(inv.owner).Find(ctx, filter) {
			if !yield(newOutboxRecord(&e), err) {
				return
			}
		}
	})
	if err != nil || filter.Contains == "" {
		return err
	}
	return inv.noteOtherOwners(ctx)
}

func (o outboxCommands) show(ctx context.Context, inv *invocation) error {
	withPayload := inv.Bool("payload", false, "also print the event, which may hold personal data")
	if err := inv.parse(); err != nil {
		return err
	}
	if len(inv.numbers) != 1 {
		return errors.New("give one NUMBER from list")
	}
	e, body, err := o.store.Outbox(inv.owner).Get(ctx, inv.numbers[0])
	if err != nil {
		return err
	}
	r := newOutboxRecord(&e)
	if *withPayload {
		r.Body = string(body)
	}
	return printDetails(inv, r, r.fields(), *withPayload, body)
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
		for e, err := range o.store.Outbox(inv.owner).Find(ctx, sqlstore.OutboxFilter{Failed: true}) {
			if err != nil {
				return err
			}
			if e.NextAttempt.IsZero() {
				inv.numbers = append(inv.numbers, e.Number)
			}
		}
	}
	return applyToEach(inv, "Due again", inv.numbers, func(number int64) error { return o.store.Outbox(inv.owner).Retry(ctx, number) })
}

func (o outboxCommands) delete(ctx context.Context, inv *invocation) error {
	if err := inv.parse(); err != nil {
		return err
	}
	if len(inv.numbers) == 0 {
		return errors.New("give numbers from list")
	}
	return applyToEach(inv, "Deleted", inv.numbers, func(number int64) error { return o.store.Outbox(inv.owner).Delete(ctx, number) })
}

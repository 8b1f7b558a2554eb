package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/eventcontract/eventcontract/ingress"
)

const (
	// checkInterval is the time between two checks for a deadlock.
	checkInterval = time.Second
	// starvedAfter is how long a check waits for a connection before it suspects one.
	starvedAfter = 2 * time.Second
	// throttleTime is how long fewer handlers run after one.
	throttleTime = 10 * time.Minute
)

// A deadlockDetector watches the handlers of a pool that has a limit on open
// connections. Each handler holds a connection, so those that also query through
// the pool can wait for ever. As a database does with a deadlock, the detector
// then rolls their transactions back. It also lets fewer of them run at once.
type deadlockDetector struct {
	mu       sync.Mutex
	handlers map[*handlerTx]bool // It is nil while no check is scheduled.

	throttledTo    int
	throttledUntil time.Time
}

// maxHandlers returns how many handlers may hold a connection of db. It leaves
// one free, which is enough for handlers that make one query at a time.
func (d *deadlockDetector) maxHandlers(db *sql.DB) int {
	limit := db.Stats().MaxOpenConnections
	if limit == 0 {
		return math.MaxInt
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Now().Before(d.throttledUntil) {
		return max(1, min(limit-1, d.throttledTo))
	}
	return max(1, limit-1)
}

// run calls handle, whose transaction is tx, and watches it meanwhile.
func (d *deadlockDetector) run(ctx context.Context, db *sql.DB, tx *handlerTx, handle func(context.Context) error) (err error) {
	d.mu.Lock()
	if d.handlers == nil {
		d.handlers = map[*handlerTx]bool{}
		time.AfterFunc(checkInterval, func() { d.check(db) })
	}
	d.handlers[tx] = true
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.handlers, tx)
	}()
	pprof.Do(ctx, pprof.Labels("sqlstore", d.label()), func(ctx context.Context) { err = handle(ctx) })
	return err
}

// check breaks a deadlock if there is one, and schedules itself again while any handler runs.
func (d *deadlockDetector) check(db *sql.DB) {
	waiting := 0
	if isStarved(db) {
		waiting = d.countWaiting()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.handlers) == 0 {
		d.handlers = nil
		return
	}
	if waiting >= len(d.handlers) {
		d.throttledTo, d.throttledUntil = len(d.handlers)/2, time.Now().Add(throttleTime)
		err := deadlockError(db.Stats().MaxOpenConnections)
		for tx := range d.handlers {
			tx.abort(err)
		}
	}
	time.AfterFunc(checkInterval, func() { d.check(db) })
}

func deadlockError(limit int) error {
	class := ingress.ErrUnavailable
	if limit == 1 {
		class = ingress.ErrMisconfigured // Running fewer handlers cannot help.
	}
	return ingress.Safe(fmt.Errorf("sqlstore: %w: the handler waited for another connection, and the pool's limit of %d was reached: "+
		"query through sqlstore.Tx, or raise db.SetMaxOpenConns", class, limit))
}

// isStarved reports whether all connections of db are in use and none comes free in time.
func isStarved(db *sql.DB) bool {
	if stats := db.Stats(); stats.MaxOpenConnections == 0 || stats.InUse < stats.MaxOpenConnections {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), starvedAfter)
	defer cancel()
	conn, err := db.Conn(ctx)
	if err != nil {
		return ctx.Err() != nil
	}
	_ = conn.Close() // It only returns the connection to the pool.
	return false
}

// label marks the goroutines of this pool's handlers, and those that they start.
func (d *deadlockDetector) label() string { return fmt.Sprintf("handler %p", d) }

// countWaiting returns how many goroutines of handlers wait for a connection.
// Package sql does not say who waits, and a handler that is merely slow must not
// be rolled back, so this reads the goroutine profile.
func (d *deadlockDetector) countWaiting() (waiting int) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // A strings.Builder cannot fail.
	_, stacks, _ := strings.Cut(profile.String(), "\n")
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		// A stack starts with the number of goroutines and their labels. Each frame is a line.
		header, frames, _ := strings.Cut(stack, "\n#\t")
		innermost, _, _ := strings.Cut(frames, "\n")
		if strings.Contains(header, strconv.Quote(d.label())) && strings.Contains(innermost, "database/sql.(*DB).conn+") {
			count, _, _ := strings.Cut(header, " ")
			n, _ := strconv.Atoi(count)
			waiting += n
		}
	}
	return waiting
}

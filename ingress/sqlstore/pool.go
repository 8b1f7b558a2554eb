package sqlstore

import (
	"context"
	"database/sql"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"
)

// A pool is the state that all stores on one [sql.DB] share.
type pool struct {
	admission admission
	deadlocks deadlockDetector
}

// pools maps a weak.Pointer[sql.DB] to its *pool.
var pools sync.Map

func poolOf(db *sql.DB) *pool {
	key := weak.Make(db)
	shared, loaded := pools.LoadOrStore(key, &pool{admission: admission{front: make(chan struct{}, 1), released: make(chan struct{}, 1)}})
	if !loaded {
		runtime.AddCleanup(db, func(key weak.Pointer[sql.DB]) { pools.Delete(key) }, key)
	}
	return shared.(*pool)
}

// An admission is a first-come, first-served semaphore whose limit can change.
// It bounds the transactions that hold connections of one pool.
type admission struct {
	front    chan struct{} // The first goroutine in the queue holds it.
	released chan struct{}
	running  atomic.Int64
}

// enter waits until fewer than limit() callers are running. If it returns nil, leave must follow.
func (a *admission) enter(ctx context.Context, limit func() int) error {
	select {
	case a.front <- struct{}{}:
		defer func() { <-a.front }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for a.running.Load() >= int64(limit()) {
		select {
		case <-a.released:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	a.running.Add(1)
	return nil
}

func (a *admission) leave() {
	a.running.Add(-1)
	select {
	case a.released <- struct{}{}:
	default:
	}
}

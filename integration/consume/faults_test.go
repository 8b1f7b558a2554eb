package consume

import (
	"context"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/integration/internal/broker"
	"github.com/eventcontract/eventcontract/integration/internal/pgtest"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
	"github.com/eventcontract/eventcontract/transport/servicebus"
)

const (
	screenings = 10_000
	copies     = screenings * 30 / 100
	processes  = 4

	// workerVariable makes the test binary a consumer process. It holds that process's arguments.
	workerVariable = "EVENTCONTRACT_TEST_WORKER"
)

func TestMain(m *testing.M) {
	if args := strings.Split(os.Getenv(workerVariable), "\n"); len(args) == 3 {
		if err := work(args[0], database{args[1], args[2]}); err != nil {
			log.Fatal(err)
		}
		return
	}
	os.Exit(m.Run())
}

// work consumes until its standard input closes, so it cannot outlive the test.
// Its handler fails one time in fifty, after it has written its effect.
func work(connection string, d database) error {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	db, err := d.connect()
	if err != nil {
		return err
	}
	db.SetMaxIdleConns(8)
	store, err := d.openStore(ctx, db)
	for ; err != nil && ctx.Err() == nil; store, err = d.openStore(ctx, db) {
		time.Sleep(100 * time.Millisecond) // The database is restarting.
	}
	if err != nil {
		return err
	}
	c, err := ingress.New(ingress.Config{Name: "crm", Inbox: store, Logger: ct.Quiet}, ingress.On(func(ctx context.Context, e completedv1.Event) error {
		switch err := writeEffect(ctx, e); rand.IntN(100) {
		case 0:
			return errors.New("injected")
		case 1:
			panic("injected")
		default:
			return err
		}
	}))
	if err != nil {
		return err
	}
	client, err := azservicebus.NewClientFromConnectionString(connection, nil)
	if err != nil {
		return err
	}
	return servicebus.Consume(ctx, client, c, servicebus.Queue{Name: "events", Tenant: "clinic", Backoff: 200 * time.Millisecond, Logger: ct.Quiet})
}

type worker struct {
	*exec.Cmd
	stdin io.Closer
}

func startWorker(t *testing.T, q *queue, d database) worker {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), self)
	command.Env = append(os.Environ(), workerVariable+"="+strings.Join([]string{q.broker.ConnectionString(), d.driver, d.source}, "\n"))
	command.Stderr = os.Stderr
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	return worker{command, stdin}
}

// traffic has each copy close behind its original, so that the two are often in flight together.
func traffic() (bodies [][]byte) {
	random := rand.New(rand.NewPCG(5, 5))
	for n, rank := range random.Perm(screenings) {
		bodies = append(bodies, ct.Screening(n, n))
		if rank < copies { // Half are redelivered, and half emitted again under a new id.
			bodies = append(bodies, ct.Screening(n+rank%2*screenings, n))
			last, earlier := len(bodies)-1, max(0, len(bodies)-1-random.IntN(8))
			bodies[last], bodies[earlier] = bodies[earlier], bodies[last]
		}
	}
	return bodies
}

// runWithFaults kills a consumer process eight times and cuts the broker's
// connections three times. The other faults come evenly spread among those.
func runWithFaults(t *testing.T, d database, others ...func()) {
	q := newLocalQueue(t, broker.Options{Lock: 5 * time.Second})
	d.exec(t, createEffects)
	bodies := traffic()
	require.Len(t, bodies, screenings+copies)
	q.send(bodies...)

	var workers [processes]worker
	for i := range workers {
		workers[i] = startWorker(t, q, d)
	}
	var faults []func()
	for round := range 8 {
		faults = append(faults, func() {
			victim := &workers[round%processes]
			require.NoError(t, victim.Process.Kill())
			require.ErrorContains(t, victim.Wait(), "killed")
			*victim = startWorker(t, q, d)
		})
		if round%3 == 0 {
			faults = append(faults, q.broker.CutConnections)
		}
		faults = append(faults, others[round*len(others)/8:(round+1)*len(others)/8]...)
	}
	settled := func(count int) {
		t.Helper()
		require.Eventually(t, func() bool {
			counts := q.broker.Counts(q.name)
			return counts.Completed+counts.DeadLettered >= count
		}, 3*patience, time.Millisecond)
	}
	for i, fault := range faults {
		settled((i + 1) * len(bodies) / (len(faults) + 2))
		require.Positive(t, q.broker.Counts(q.name).Waiting, "the fault came too late")
		fault()
	}
	settled(len(bodies))
	for _, w := range workers {
		require.NoError(t, w.stdin.Close())
	}
	for _, w := range workers {
		require.NoError(t, w.Wait())
	}

	counts := q.broker.Counts(q.name)
	t.Logf("%+v", counts)
	assert.Zero(t, counts.DeadLettered)
	assert.Positive(t, counts.Abandoned)
	assert.Positive(t, counts.LocksDropped)
	assert.Equal(t, screenings, d.number(t, `SELECT COUNT(*) FROM effects`))
	assert.Equal(t, screenings, d.number(t, `SELECT COUNT(DISTINCT screening) FROM effects`))
}

func TestFaultRun(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Run("PostgreSQL", func(t *testing.T) {
		cluster := pgtest.Start(t)
		d := database{"pgx", cluster.NewDatabase(t)}
		cut := func() {
			d.exec(t, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
		}
		runWithFaults(t, d, cut, func() { cluster.Crash(t) }, cut)
	})
	t.Run("SQLite", func(t *testing.T) {
		d := newSQLite(t)
		d.exec(t, `PRAGMA journal_mode = WAL`)
		d.source += "?_pragma=synchronous(normal)"
		runWithFaults(t, d)
	})
}

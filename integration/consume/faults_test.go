package consume

import (
	"context"
	"errors"
	"flag"
	"log"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/protocol/kafka_sarama/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/integration/internal/broker"
	"github.com/eventcontract/eventcontract/integration/internal/dbtest"
	"github.com/eventcontract/eventcontract/integration/internal/kafkatest"
	"github.com/eventcontract/eventcontract/integration/internal/pgtest"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
	"github.com/eventcontract/eventcontract/transport/cesdk"
)

var screenings = flag.Int("screenings", 10_000, "the number of distinct facts in a fault run")

// alwaysFails selects the 1% of screenings that no handler can take.
func alwaysFails(screening int) bool { return screening%100 == 0 }

func writeUnlessPoison(ctx context.Context, e completedv1.Event) error {
	err := dbtest.WriteEffect(ctx, e)
	if alwaysFails(int(e.Data.ID)) {
		return errors.New("always fails")
	}
	return err
}

func (w *worker) consumeServiceBus(ctx context.Context) error {
	return w.consumeQueue(ctx, "crm", writeUnlessPoison)
}

func (w *worker) consumeKafka(ctx context.Context) error {
	c, err := w.newConsumer("crm", w.store, writeUnlessPoison)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		protocol, err := kafka_sarama.NewConsumer([]string{w.Broker}, kafkatest.Config(), kafkatest.Group, kafkatest.Topic)
		if err != nil {
			return err
		}
		err = cesdk.Consume(ctx, protocol, c, cesdk.ConsumeConfig{Tenant: "clinic", Backoff: time.Millisecond, MaxBackoff: 20 * time.Millisecond})
		if err := errors.Join(err, protocol.Close(ctx)); err != nil {
			log.Print("rejoining the group: ", err)
		}
	}
	return nil
}

// traffic makes the messages of a fault run, and counts what they must lead to.
type traffic struct {
	random   *rand.Rand
	messages int
	good     int      // screenings that must have exactly one effect
	poison   []string // the event id of each message that always fails
}

// next returns the screenings from first up to end, and a copy of 30% of them.
// A copy is close behind its original, so that the two are often in flight together.
func (tr *traffic) next(first, end int) (bodies [][]byte) {
	for n := first; n < end; n++ {
		emissions := []int{n}
		if tr.random.IntN(100) < 30 { // Half are redelivered, and half emitted again under a new id.
			emissions = append(emissions, n+tr.random.IntN(2)**screenings)
		}
		for _, emission := range emissions {
			bodies = slices.Insert(bodies, max(0, len(bodies)-tr.random.IntN(8)), ct.Screening(emission, n))
			if alwaysFails(n) {
				tr.poison = append(tr.poison, ct.EventID(emission))
			}
		}
		if !alwaysFails(n) {
			tr.good++
		}
	}
	tr.messages += len(bodies)
	return bodies
}

// injectFaults splits the facts into one round for each fault. It causes the
// fault when a third of its round has taken effect, so that work is in flight.
// feed supplies the facts from first up to end, and returns how many effects are due in all.
func injectFaults(t *testing.T, d dbtest.Database, facts int, faults []func(), feed func(first, end int) int) {
	db := d.Pool(t)
	awaitEffects := func(count int) {
		require.Eventually(t, func() bool {
			var effects int
			return db.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM effects`).Scan(&effects) == nil && effects >= count
		}, 3*patience, 20*time.Millisecond, "waiting for %d effects", count)
	}
	due := 0
	for i, fault := range faults {
		before := due
		due = feed(i*facts/len(faults), (i+1)*facts/len(faults))
		awaitEffects(before + (due-before)/3)
		fault()
	}
	awaitEffects(due)
}

// runWithFaults has four processes consume what send sends, and kills one eight
// times. The other faults are spread among the kills. settled reports whether
// the broker is done with the given number of messages.
func runWithFaults(t *testing.T, d dbtest.Database, spec workerSpec, send func(...[]byte), settled func(messages int) bool, others ...func()) *traffic {
	d.Exec(t, dbtest.CreateEffects)
	spec.Driver, spec.Source = d.Driver, d.Source
	processes := make([]process, 4)
	for i := range processes {
		processes[i] = startProcess(t, spec)
	}
	const kills = 8
	var faults []func()
	for round := range kills {
		faults = append(faults, func() {
			victim := &processes[round%len(processes)]
			require.NoError(t, victim.Process.Kill())
			require.ErrorContains(t, victim.Wait(), "killed")
			*victim = startProcess(t, spec)
		})
		faults = append(faults, others[round*len(others)/kills:(round+1)*len(others)/kills]...)
	}
	tr := &traffic{random: rand.New(rand.NewPCG(5, 5))}
	injectFaults(t, d, *screenings, faults, func(first, end int) int {
		send(tr.next(first, end)...)
		return tr.good
	})
	require.Eventually(t, func() bool { return settled(tr.messages) }, 3*patience, 50*time.Millisecond)
	stopAll(t, processes)

	assert.Equal(t, tr.good, d.Number(t, `SELECT COUNT(*) FROM effects`))
	assert.Equal(t, tr.good, d.Number(t, `SELECT COUNT(DISTINCT screening) FROM effects WHERE screening % 100 <> 0`))
	return tr
}

func runOnServiceBus(t *testing.T, d dbtest.Database, databaseFaults ...func()) {
	q := newLocalQueue(t, broker.Options{Lock: 10 * time.Second})
	spec := workerSpec{Role: "servicebus", Broker: q.broker.ConnectionString(), Queue: q.name}
	cut := func() {
		q.broker.CutConnections()
		q.connect(spec.Broker)
	}
	tr := runWithFaults(t, d, spec, q.send, func(messages int) bool {
		counts := q.broker.Counts(q.name)
		return counts.Completed+counts.DeadLettered >= messages
	}, slices.Concat([]func(){cut}, databaseFaults, []func(){cut, cut})...)

	counts := q.broker.Counts(q.name)
	t.Logf("%+v", counts)
	assert.Equal(t, len(tr.poison), counts.DeadLettered)
	assert.Positive(t, counts.LocksDropped)
}

// newFaultyDatabase returns a PostgreSQL database, and faults that cut its connections and crash it.
func newFaultyDatabase(t *testing.T) (dbtest.Database, []func()) {
	cluster := pgtest.Start(t)
	d := dbtest.Database{Driver: "pgx", Source: cluster.NewDatabase(t)}
	cut := func() {
		d.Exec(t, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	}
	return d, []func(){cut, func() { cluster.Crash(t) }, cut}
}

func TestFaultRun(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Run("ServiceBus/PostgreSQL", func(t *testing.T) {
		d, faults := newFaultyDatabase(t)
		runOnServiceBus(t, d, faults...)
	})
	t.Run("ServiceBus/SQLite", func(t *testing.T) {
		d := dbtest.NewSQLite(t)
		d.Exec(t, `PRAGMA journal_mode = WAL`)
		d.Source += "?_pragma=synchronous(normal)"
		runOnServiceBus(t, d)
	})
	t.Run("Kafka/PostgreSQL", func(t *testing.T) {
		d, faults := newFaultyDatabase(t)
		cluster := kafkatest.Start(t, 8)
		tr := runWithFaults(t, d, workerSpec{Role: "kafka", Broker: cluster.Address}, cluster.Spread,
			func(messages int) bool { return cluster.Committed() == messages }, faults...)

		var quarantined []string
		for rejected, err := range d.Store(t).List(t.Context(), "crm") {
			require.NoError(t, err)
			quarantined = append(quarantined, rejected.ID)
		}
		assert.ElementsMatch(t, slices.Compact(tr.poison), quarantined)
	})
}

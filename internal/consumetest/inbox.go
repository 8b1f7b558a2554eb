package consumetest

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
)

// CheckInbox tests what every inbox promises. Each part uses its own consumer name.
func CheckInbox(t *testing.T, inbox ingress.Inbox) {
	for name, check := range map[string]func(*testing.T, ingress.Config){
		"tells which key matched":      checkKeys,
		"records only a success":       checkFailures,
		"holds back a copy in flight":  checkInFlight,
		"runs each fact once in races": checkRace,
	} {
		t.Run(name, func(t *testing.T) { check(t, ingress.Config{Name: name, Inbox: inbox}) })
	}
}

func emission(n, screening int) ingress.Delivery {
	return ingress.Delivery{Body: Screening(n, screening)}
}

func bare(screening int) ingress.Delivery {
	return ingress.Delivery{Body: Payload(screening), Bare: &ingress.Bare{Type: completedv1.Type, Source: Source}}
}

func checkKeys(t *testing.T, config ingress.Config) {
	var handled Recorder[completedv1.Event]
	c := NewConsumer(t, config, handled.Add)
	Expect(t, c, ingress.Handled, emission(1, 10))
	Expect(t, c, ingress.DuplicateDelivery, emission(1, 10))
	Expect(t, c, ingress.DuplicateFact, emission(2, 10))
	Expect(t, c, ingress.DuplicateFact, bare(10))
	Expect(t, c, ingress.DuplicateDelivery, emission(1, 11))
	Expect(t, c, ingress.Handled, emission(2, 11)) // A duplicate records neither of its keys.
	Expect(t, c, ingress.Handled, bare(12))
	Expect(t, c, ingress.Handled, bare(13)) // Missing keys do not match each other.
	Expect(t, c, ingress.DuplicateFact, emission(3, 12))
	require.Len(t, handled.All(), 4)
}

func checkFailures(t *testing.T, config ingress.Config) {
	config.Quarantine = ingress.QuarantineFunc(new(Recorder[ingress.Rejected]).Add)
	for n, fail := range []func() error{
		func() error { return errors.New("down") },
		func() error { return ingress.Permanent(errors.New("never")) },
		func() error { panic("bug") },
		func() error { runtime.Goexit(); return nil },
	} {
		failing := NewConsumer(t, config, func(context.Context, completedv1.Event) error { return fail() })
		var receiving sync.WaitGroup
		receiving.Go(func() {
			outcome, _ := failing.Receive(t.Context(), emission(n, n))
			assert.Contains(t, []ingress.Outcome{ingress.Retry, ingress.Quarantined}, outcome)
		})
		receiving.Wait()
		Expect(t, NewConsumer(t, config, Accept), ingress.Handled, emission(n, n))
	}
}

func checkInFlight(t *testing.T, config ingress.Config) {
	for n, test := range []struct {
		copyOffset int // 0 for a redelivery
		first      error
		want       ingress.Outcome
	}{
		{0, nil, ingress.DuplicateDelivery},
		{100, nil, ingress.DuplicateFact},
		{0, errors.New("down"), ingress.Handled},
		{100, errors.New("down"), ingress.Handled},
	} {
		started, finish := make(chan struct{}), make(chan struct{})
		slow := NewConsumer(t, config, func(context.Context, completedv1.Event) error {
			close(started)
			<-finish
			return test.first
		})
		var receiving sync.WaitGroup
		receiving.Go(func() {
			_, err := slow.Receive(t.Context(), emission(n, n))
			assert.ErrorIs(t, err, test.first)
		})
		<-started

		c, second := NewConsumer(t, config, Accept), emission(n+test.copyOffset, n)
		var finished atomic.Bool
		receiving.Go(func() {
			outcome, err := c.Receive(t.Context(), second)
			assert.True(t, finished.Load(), "the copy did not wait")
			assert.NoError(t, err)
			assert.Equal(t, test.want, outcome)
		})
		impatient, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		outcome, err := c.Receive(impatient, second)
		cancel()
		assert.Equal(t, ingress.Retry, outcome)
		assert.ErrorIs(t, err, context.DeadlineExceeded)

		finished.Store(true)
		close(finish)
		receiving.Wait()
	}
}

// checkRace sends every fact under two ids from several goroutines at once, to a handler that fails at first.
func checkRace(t *testing.T, config ingress.Config) {
	const facts, senders = 40, 6
	var calls, effects [facts]atomic.Int32
	flaky := errors.New("flaky")
	c := NewConsumer(t, config, func(_ context.Context, e completedv1.Event) error {
		runtime.Gosched()
		if calls[e.Data.ID].Add(1) == 1 {
			return flaky
		}
		effects[e.Data.ID].Add(1)
		return nil
	})
	var sending sync.WaitGroup
	for sender := range uint64(senders) {
		random := rand.New(rand.NewPCG(1, sender))
		sending.Go(func() {
			for fact := range facts {
				if _, err := c.Receive(t.Context(), emission(fact+facts*random.IntN(2), fact)); err != nil {
					assert.ErrorIs(t, err, flaky)
				} else {
					assert.EqualValues(t, 1, effects[fact].Load(), "acknowledged before its effect")
				}
			}
		})
	}
	sending.Wait()
	for fact := range facts {
		require.EqualValues(t, 1, effects[fact].Load())
	}
}

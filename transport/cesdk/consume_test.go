package cesdk_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/protocol"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
	"github.com/eventcontract/eventcontract/transport/cesdk"
	confluent "github.com/eventcontract/eventcontract/transport/cesdk/testdata/kafka_confluent"
)

// confluentRecord has a binary key, and no content type unless attributes give one.
func confluentRecord(partition, offset int, value []byte, attributes ...ingress.Attribute) binding.Message {
	properties := map[string][]byte{
		"ce_kafkatopic": []byte("events"), "ce_kafkamessagekey": {0, 0xff, 0xfe},
		"ce_kafkapartition": []byte(strconv.Itoa(partition)), "ce_kafkaoffset": []byte(strconv.Itoa(offset)),
	}
	for _, a := range attributes {
		properties["ce_"+a.Name] = []byte(a.Value)
	}
	return confluent.NewMessage(value, properties)
}

// screenings returns records whose screening ids are their offsets.
func screenings(first, count int) (records []binding.Message) {
	for n := first; n < first+count; n++ {
		records = append(records, confluentRecord(0, n, ct.Screening(n, n)))
	}
	return records
}

// A result is what a call of Consume did.
type result struct {
	handled     ct.Recorder[int64]
	quarantined ct.Recorder[ingress.Rejected]
	stored      [2]atomic.Int64 // the next offset of each partition
	err         error
}

// consumeFor runs Consume for the given time. Call it inside synctest.Test.
func consumeFor(t *testing.T, d time.Duration, p *confluent.Protocol, config cesdk.ConsumeConfig, handle func(ctx context.Context, id int64) error) *result {
	r := new(result)
	c := ct.NewConsumer(t, ingress.Config{Quarantine: ingress.QuarantineFunc(r.quarantined.Add)}, func(ctx context.Context, e completedv1.Event) error {
		if err := handle(ctx, e.Data.ID); err != nil {
			return err
		}
		return r.handled.Add(ctx, e.Data.ID)
	})
	config.StoreOffset = func(_ string, partition int32, offset int64) error {
		r.stored[partition].Store(offset)
		return nil
	}
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	r.err = cesdk.Consume(ctx, p, c, config)
	return r
}

// failFirst fails screening 0 the given number of times.
func failFirst(times int, err error) func(context.Context, int64) error {
	return func(_ context.Context, id int64) error {
		if id != 0 || times == 0 {
			return nil
		}
		times--
		return err
	}
}

func TestConsumeRetriesInPlace(t *testing.T) {
	for name, test := range map[string]struct {
		failures    int
		err         error
		handled     []int64
		quarantined int
		stored      int64
	}{
		"nine failures":           {9, io.EOF, []int64{0, 1, 2}, 0, 3},
		"ten failures":            {10, io.EOF, []int64{1, 2}, 1, 3},
		"a long outage":           {50, ingress.ErrUnavailable, []int64{0, 1, 2}, 0, 3},
		"a stop during an outage": {1000, ingress.ErrUnavailable, nil, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := consumeFor(t, time.Hour, confluent.New(screenings(0, 3)...), cesdk.ConsumeConfig{}, failFirst(test.failures, test.err))
				require.NoError(t, r.err)
				assert.Equal(t, test.handled, r.handled.All())
				assert.Len(t, r.quarantined.All(), test.quarantined)
				assert.Equal(t, test.stored, r.stored[0].Load())
			})
		})
	}
}

func TestWaitingPartitionDoesNotHoldUpAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := confluent.New(append(screenings(0, 100), confluentRecord(1, 0, ct.Screening(500, 500)))...)
		r := consumeFor(t, time.Minute, p, cesdk.ConsumeConfig{Concurrency: 1}, failFirst(1000, io.EOF))
		assert.Equal(t, []int64{500}, r.handled.All())
		assert.Equal(t, []int64{0, 1}, []int64{r.stored[0].Load(), r.stored[1].Load()})
	})
}

func TestConsumeBoundsWaitingRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := confluent.New(screenings(0, 100)...)
		time.AfterFunc(time.Second, func() {
			assert.EqualValues(t, 12, p.Polled.Load(), "ten wait, one waits for room, and the binding holds one")
		})
		assert.NoError(t, consumeFor(t, time.Minute, p, cesdk.ConsumeConfig{MaxWaiting: 10}, failFirst(1000, io.EOF)).err)
	})
}

func TestRebalanceRepeatsRecordsInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := confluent.New(append(screenings(0, 4), screenings(0, 5)...)...)
		r := consumeFor(t, time.Hour, p, cesdk.ConsumeConfig{}, failFirst(1, io.EOF))
		assert.Equal(t, []int64{0, 1, 2, 3, 4}, r.handled.All())
		assert.EqualValues(t, 5, r.stored[0].Load())
	})
}

func TestConfluentRecordsAreHandledOrQuarantined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := confluent.New(
			confluentRecord(0, 0, ct.Screening(1, 1)),
			confluentRecord(0, 1, ct.Payload(2), ct.Attributes(2)...),
			confluentRecord(0, 2, ct.Payload(3), ingress.Attribute{Name: "specversion", Value: "9"}),
			confluentRecord(0, 3, nil))
		r := consumeFor(t, time.Minute, p, cesdk.ConsumeConfig{}, failFirst(0, nil))
		assert.Equal(t, []int64{1, 2}, r.handled.All())
		require.Len(t, r.quarantined.All(), 2)
		assert.Equal(t, ct.Payload(3), r.quarantined.All()[0].Body)
		assert.EqualValues(t, 4, r.stored[0].Load())
	})
}

func TestConsumeStops(t *testing.T) {
	for name, test := range map[string]struct {
		handle func(ctx context.Context) error
		stored int64
		want   string
	}{
		"a running handler finishes": {func(ctx context.Context) error { time.Sleep(10 * time.Second); return ctx.Err() }, 1, ""},
		"a slow handler is canceled": {func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, 0, ""},
		"a stuck handler is left":    {func(context.Context) error { time.Sleep(time.Minute); return io.EOF }, 0, "ignores the end of its context"},
		"a missing grant":            {func(context.Context) error { return ingress.ErrMisconfigured }, 0, "the handler failed"},
		"runtime.Goexit":             {func(context.Context) error { runtime.Goexit(); return nil }, 0, "Goexit"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := consumeFor(t, time.Second, confluent.New(screenings(0, 3)...), cesdk.ConsumeConfig{MaxAttempts: 1},
					func(ctx context.Context, _ int64) error { return test.handle(ctx) })
				time.Sleep(time.Hour)
				if test.want == "" {
					assert.NoError(t, r.err)
				} else {
					assert.ErrorContains(t, r.err, test.want)
				}
				assert.Equal(t, test.stored, r.stored[0].Load())
				assert.Empty(t, r.quarantined.All())
			})
		})
	}
}

func TestConsumeDoesNotSkipAMessageThatItCannotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var finished error
		unreadable := binding.WithFinish(cehttp.NewMessage(http.Header{}, nil), func(err error) { finished = err })
		r := consumeFor(t, time.Minute, confluent.New(unreadable, screenings(1, 1)[0]), cesdk.ConsumeConfig{}, failFirst(0, nil))
		assert.ErrorContains(t, r.err, "neither handled nor quarantined")
		assert.Error(t, finished)
		assert.Zero(t, r.stored[0].Load())
	})
}

func TestConsumeRefusesSettingsThatWouldLoseMessages(t *testing.T) {
	quarantine := ingress.QuarantineFunc(func(context.Context, ingress.Rejected) error { return errors.ErrUnsupported })
	for want, config := range map[string]ingress.Config{"needs a quarantine": {}, "StoreOffset": {Quarantine: quarantine}} {
		assert.ErrorContains(t, cesdk.Consume(t.Context(), confluent.New(), ct.NewConsumer(t, config, ct.Accept), cesdk.ConsumeConfig{}), want)
	}
}

func TestConsumeRefusesReceiversThatCannotAcknowledge(t *testing.T) {
	storeOffset := func(string, int32, int64) error { return nil }
	event, err := completedv1.Decode(ct.Screening(1, 1))
	require.NoError(t, err)
	noPosition, err := cesdk.ToSDK(event)
	require.NoError(t, err)
	for name, test := range map[string]struct {
		receiver func() protocol.Receiver
		config   cesdk.ConsumeConfig
		want     string
	}{
		"kafka_confluent behind a wrapper": {func() protocol.Receiver {
			p := confluent.New(screenings(1, 1)...)
			return struct {
				protocol.Receiver
				protocol.Opener
			}{p, p}
		}, cesdk.ConsumeConfig{}, "set ConsumeConfig.StoreOffset"},
		"a record with no position": {
			func() protocol.Receiver { return confluent.New(binding.ToMessage(&noPosition)) }, cesdk.ConsumeConfig{StoreOffset: storeOffset}, "partition and offset",
		},
		"HTTP": {func() protocol.Receiver { return new(cehttp.Protocol) }, cesdk.ConsumeConfig{}, "NewHandler"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var handled ct.Recorder[completedv1.Event]
				c := ct.NewConsumer(t, ingress.Config{Quarantine: ingress.QuarantineFunc(new(ct.Recorder[ingress.Rejected]).Add)}, handled.Add)
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				assert.ErrorContains(t, cesdk.Consume(ctx, test.receiver(), c, test.config), test.want)
				assert.Empty(t, handled.All())
			})
		})
	}
}

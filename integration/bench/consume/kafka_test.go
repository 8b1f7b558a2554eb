package consume

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/protocol/kafka_sarama/v2"
	cloudevents "github.com/cloudevents/sdk-go/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	"github.com/eventcontract/eventcontract/integration/internal/kafkatest"
	"github.com/eventcontract/eventcontract/transport/cesdk"
)

// A kafkaConsumer calls handled once for each event, until ctx ends.
type kafkaConsumer func(ctx context.Context, protocol *kafka_sarama.Consumer, handled func()) error

// BenchmarkKafka gives the time of cesdk.Consume on four partitions over that of
// a bare loop around cesdk.Receive, which has no retries, and over that of the
// SDK's own client, which here neither decodes nor validates the payload.
func BenchmarkKafka(b *testing.B) {
	counting := func(handled func()) func(context.Context, testedv1.Event) error {
		return func(context.Context, testedv1.Event) error {
			handled()
			return nil
		}
	}
	consume := func(ctx context.Context, protocol *kafka_sarama.Consumer, handled func()) error {
		return cesdk.Consume(ctx, protocol, newConsumer(b, nil, counting(handled)), cesdk.ConsumeConfig{})
	}
	b.Run("loop", func(b *testing.B) {
		compareTurns(b, "consume", readTopic(b, consume), "loop", readTopic(b, func(ctx context.Context, protocol *kafka_sarama.Consumer, handled func()) error {
			c := newConsumer(b, nil, counting(handled))
			var inbound sync.WaitGroup
			defer inbound.Wait()
			inbound.Go(func() { assert.NoError(b, protocol.OpenInbound(ctx)) })
			for {
				m, err := protocol.Receive(ctx)
				if err != nil {
					return ignoreIfStopped(ctx, err)
				}
				_, err = cesdk.Receive(ctx, c, m, cesdk.Peer{})
				_ = m.Finish(err)
			}
		}))
	})
	b.Run("sdk", func(b *testing.B) {
		compareTurns(b, "consume", readTopic(b, consume), "sdk", readTopic(b, func(ctx context.Context, protocol *kafka_sarama.Consumer, handled func()) error {
			client, err := cloudevents.NewClient(protocol)
			if err != nil {
				return err
			}
			return client.StartReceiver(ctx, func(cloudevents.Event) { handled() })
		}))
	})
}

// readTopic returns a measurement that has a new consumer group read a topic from
// its start. It gives the time per record, from the first handled to the last.
func readTopic(b *testing.B, consume kafkaConsumer) func() time.Duration {
	const records = 20_000
	cluster := kafkatest.Start(b, 4)
	cluster.Spread(newStream().take(records)...)
	groups := 0
	return func() time.Duration {
		groups++
		protocol, err := kafka_sarama.NewConsumer([]string{cluster.Address}, kafkatest.Config(), "group"+strconv.Itoa(groups), kafkatest.Topic)
		require.NoError(b, err)
		defer protocol.Close(b.Context())
		ctx, stop := context.WithCancel(b.Context())
		defer stop()
		var count atomic.Int32
		times := make(chan time.Time, 2)
		require.NoError(b, consume(ctx, protocol, func() {
			switch count.Add(1) {
			case records:
				stop()
				fallthrough
			case 1:
				times <- time.Now()
			}
		}))
		start := <-times
		return (<-times).Sub(start) / records
	}
}

package consume

import (
	"context"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/cloudevents/sdk-go/protocol/kafka_sarama/v2"
	cloudevents "github.com/cloudevents/sdk-go/v2"
	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/integration/internal/kafkatest"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
	"github.com/eventcontract/eventcontract/transport/cesdk"
)

func screeningIDs(events []completedv1.Event) (ids []int64) {
	for _, e := range events {
		ids = append(ids, e.Data.ID)
	}
	return ids
}

func TestKafkaNeverCommitsPastAFailedRecord(t *testing.T) {
	cluster := kafkatest.Start(t, 2)
	cluster.Spread(distinctScreenings(6)...)
	var handled ct.Recorder[completedv1.Event]
	consumeSDK(t, cluster.NewConsumer(), cesdk.ConsumeConfig{Backoff: time.Hour}, func(ctx context.Context, e completedv1.Event) error {
		if e.Data.ID == 0 {
			return io.EOF
		}
		return handled.Add(ctx, e)
	}).finish(4)
	assert.Equal(t, []int64{1, 3, 5}, screeningIDs(handled.All()), "only the other partition continues")
	assert.Equal(t, 3, cluster.Committed())

	var calls atomic.Int32
	consumeSDK(t, cluster.NewConsumer(), cesdk.ConsumeConfig{Backoff: time.Millisecond}, func(ctx context.Context, e completedv1.Event) error {
		if calls.Add(1) <= 2 {
			return io.EOF
		}
		return handled.Add(ctx, e)
	}).finish(5)
	assert.Equal(t, []int64{1, 3, 5, 0, 2, 4}, screeningIDs(handled.All()))
	assert.Equal(t, 6, cluster.Committed())
}

func TestKafkaRecordsAreHandledOrQuarantined(t *testing.T) {
	header := func(key, value string) sarama.RecordHeader {
		return sarama.RecordHeader{Key: []byte(key), Value: []byte(value)}
	}
	binary := []sarama.RecordHeader{header("Content-Type", "application/json")}
	for _, a := range ct.Attributes(2) {
		binary = append(binary, header("ce_"+a.Name, a.Value))
	}
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(
		&sarama.ProducerMessage{Value: sarama.ByteEncoder(ct.Screening(1, 1))},
		&sarama.ProducerMessage{Value: sarama.ByteEncoder(ct.Payload(2)), Headers: binary, Key: sarama.ByteEncoder{0, 0xff}},
		&sarama.ProducerMessage{Value: sarama.ByteEncoder(ct.Payload(3)), Headers: []sarama.RecordHeader{header("ce_specversion", "9")}},
		&sarama.ProducerMessage{Value: sarama.StringEncoder("not an event")},
		&sarama.ProducerMessage{Key: sarama.StringEncoder("tombstone")},
	)
	var handled ct.Recorder[completedv1.Event]
	r := consumeSDK(t, cluster.NewConsumer(), cesdk.ConsumeConfig{}, handled.Add)
	r.finish(5)
	assert.Equal(t, []int64{1, 2}, screeningIDs(handled.All()))
	require.Len(t, r.quarantined.All(), 3)
	assert.Equal(t, ct.Payload(3), r.quarantined.All()[0].Body)
	assert.Equal(t, "not an event", string(r.quarantined.All()[1].Body))
	assert.Equal(t, 5, cluster.Committed())
}

func newKafkaSender(t *testing.T, cluster *kafkatest.Cluster) *kafka_sarama.Sender {
	t.Helper()
	sender, err := kafka_sarama.NewSender([]string{cluster.Address}, kafkatest.Config(), kafkatest.Topic)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sender.Close(context.WithoutCancel(t.Context()))) })
	return sender
}

func TestEventCrossesKafka(t *testing.T) {
	for mode, force := range modes {
		t.Run(mode, func(t *testing.T) {
			cluster := kafkatest.Start(t, 1)
			client, err := cloudevents.NewClient(newKafkaSender(t, cluster))
			require.NoError(t, err)
			want, event := sampleEvent(t)
			require.NoError(t, client.Send(force(t.Context()), event))
			var handled ct.Recorder[completedv1.Event]
			consumeSDK(t, cluster.NewConsumer(), cesdk.ConsumeConfig{}, handled.Add).finish(1)
			requireSameEvent(t, want, handled.All())
		})
	}
}

func TestSendToKafkaKeepsTheBytesAndSetsThePartitionKey(t *testing.T) {
	cluster := kafkatest.Start(t, 1)
	body := ct.Edit(ct.Screening(1, 1), `"data":`, "\"partitionkey\":\"clinic-7\",\n \"data\" : ")
	require.NoError(t, cesdk.Send(binding.WithForceStructured(t.Context()), newKafkaSender(t, cluster), body))

	consumer, err := sarama.NewConsumer([]string{cluster.Address}, kafkatest.Config())
	require.NoError(t, err)
	defer consumer.Close()
	partition, err := consumer.ConsumePartition(kafkatest.Topic, 0, sarama.OffsetOldest)
	require.NoError(t, err)
	defer partition.Close()
	record := <-partition.Messages()
	assert.Equal(t, body, record.Value)
	assert.Equal(t, "clinic-7", string(record.Key))
	assert.Equal(t, []*sarama.RecordHeader{{Key: []byte("content-type"), Value: []byte("application/cloudevents+json")}}, record.Headers)
}

func TestRecordThatIsTooLargeForKafkaIsPermanent(t *testing.T) {
	config := kafkatest.Config()
	config.Producer.MaxMessageBytes = 2 << 20
	sender, err := kafka_sarama.NewSender([]string{kafkatest.Start(t, 1).Address}, config, kafkatest.Topic)
	require.NoError(t, err)
	for limit, size := range map[string]int{"the client's limit": 2 << 20, "the broker's limit": 1 << 20} {
		err := cesdk.Send(t.Context(), sender, screeningOfSize(size))
		assert.True(t, isPermanent(t, err), "%s: %v", limit, err)
	}
	assert.NoError(t, cesdk.Send(t.Context(), sender, screeningOfSize(1000)))
	require.NoError(t, sender.Close(t.Context()))
}

func TestSendThroughAClosedKafkaClientFails(t *testing.T) {
	cluster := kafkatest.Start(t, 1)
	for _, acks := range []sarama.RequiredAcks{sarama.NoResponse, sarama.WaitForLocal} {
		config := kafkatest.Config()
		config.Producer.RequiredAcks = acks
		client, err := sarama.NewClient([]string{cluster.Address}, config)
		require.NoError(t, err)
		both, err := kafka_sarama.NewProtocolFromClient(client, kafkatest.Topic, kafkatest.Topic)
		require.NoError(t, err)
		require.NoError(t, cesdk.Send(t.Context(), both, ct.Screening(1, 1)))
		require.NoError(t, client.Close())
		if acks != sarama.NoResponse {
			assert.ErrorContains(t, cesdk.Send(t.Context(), both, ct.Screening(2, 2)), "closed")
			assert.ErrorContains(t, cesdk.Send(t.Context(), both.Sender, ct.Screening(2, 2)), "closed")
		}
		require.NoError(t, both.Close(t.Context()))
	}
}

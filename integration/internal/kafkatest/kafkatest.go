// Package kafkatest runs franz-go's in-process Kafka cluster on loopback, and
// connects the SDK's kafka_sarama binding to it.
package kafkatest

import (
	"slices"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/cloudevents/sdk-go/protocol/kafka_sarama/v2"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
)

// Every cluster has one topic, which one consumer group reads.
const (
	Topic = "events"
	Group = "crm"
)

// A Cluster lasts as long as its test.
type Cluster struct {
	// Address is the broker's host and port.
	Address string

	t        testing.TB
	client   sarama.Client
	producer sarama.SyncProducer
}

// Config returns a client configuration whose timeouts are short enough for tests.
func Config() *sarama.Config {
	config := sarama.NewConfig()
	config.Version = sarama.V3_6_0_0
	config.Producer.Return.Successes = true
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Offsets.AutoCommit.Interval = 100 * time.Millisecond
	config.Consumer.MaxWaitTime = 100 * time.Millisecond
	config.Consumer.Group.Session.Timeout = 2 * time.Second
	config.Consumer.Group.Heartbeat.Interval = 200 * time.Millisecond
	// If a member is killed during a rebalance, the others wait for it, and may get no
	// answer at all. The rebalance must end before they give up, or each retry waits again.
	config.Consumer.Group.Rebalance.Timeout = 3 * time.Second
	config.Net.ReadTimeout = 10 * time.Second
	config.Consumer.Group.Rebalance.Retry.Backoff = 200 * time.Millisecond
	return config
}

// Start starts a cluster whose topic has the given number of partitions.
func Start(t testing.TB, partitions int32) *Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, Topic), kfake.GroupMinSessionTimeout(time.Second))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	c, config := &Cluster{Address: cluster.ListenAddrs()[0], t: t}, Config()
	config.Producer.Partitioner = sarama.NewManualPartitioner
	c.client, err = sarama.NewClient([]string{c.Address}, config)
	require.NoError(t, err)
	c.producer, err = sarama.NewSyncProducerFromClient(c.client)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = c.producer.Close(), c.client.Close() })
	return c
}

// Produce writes records to the partitions that they name.
func (c *Cluster) Produce(records ...*sarama.ProducerMessage) {
	c.t.Helper()
	for _, r := range records {
		r.Topic = Topic
	}
	for chunk := range slices.Chunk(records, 500) { // A larger request could exceed the broker's limit.
		require.NoError(c.t, c.producer.SendMessages(chunk))
	}
}

// Spread writes structured events to the partitions in turn.
func (c *Cluster) Spread(values ...[]byte) {
	c.t.Helper()
	var records []*sarama.ProducerMessage
	partitions := c.partitions()
	headers := []sarama.RecordHeader{{Key: []byte("content-type"), Value: []byte("application/cloudevents+json")}}
	for i, value := range values {
		records = append(records, &sarama.ProducerMessage{Partition: partitions[i%len(partitions)], Value: sarama.ByteEncoder(value), Headers: headers})
	}
	c.Produce(records...)
}

func (c *Cluster) partitions() []int32 {
	partitions, err := c.client.Partitions(Topic)
	require.NoError(c.t, err)
	return partitions
}

// NewConsumer returns a new member of the consumer group.
func (c *Cluster) NewConsumer() *kafka_sarama.Consumer {
	return kafka_sarama.NewConsumerFromClient(c.client, Group, Topic)
}

// Committed returns how many records the group has committed, over all partitions.
func (c *Cluster) Committed() (total int) {
	c.t.Helper()
	admin, err := sarama.NewClusterAdminFromClient(c.client)
	require.NoError(c.t, err)
	offsets, err := admin.ListConsumerGroupOffsets(Group, map[string][]int32{Topic: c.partitions()})
	if err != nil {
		return 0 // The group does not exist yet.
	}
	for _, block := range offsets.Blocks[Topic] {
		total += int(max(block.Offset, 0))
	}
	return total
}

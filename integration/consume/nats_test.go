package consume

import (
	"context"
	"io"
	"sync"
	"testing"
	"time"

	cenats "github.com/cloudevents/sdk-go/protocol/nats/v2"
	cejetstream "github.com/cloudevents/sdk-go/protocol/nats_jetstream/v2"
	cloudevents "github.com/cloudevents/sdk-go/v2"
	"github.com/cloudevents/sdk-go/v2/protocol"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
	"github.com/eventcontract/eventcontract/transport/cesdk"
)

const (
	natsStream  = "listo"
	natsSubject = "listo.screenings"
	natsDurable = "crm"
)

func connectNATS(t *testing.T) *nats.Conn {
	t.Helper()
	server, err := natsserver.NewServer(&natsserver.Options{Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.WaitForShutdown)
	t.Cleanup(server.Shutdown)
	require.True(t, server.ReadyForConnections(patience))
	conn, err := nats.Connect(server.ClientURL())
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// A stream is a JetStream stream with a durable consumer.
type stream struct {
	*cejetstream.Sender
	t *testing.T
}

func newStream(t *testing.T, ackWait time.Duration) stream {
	t.Helper()
	sender, err := cejetstream.NewSenderFromConn(connectNATS(t), natsStream, natsSubject, nil)
	require.NoError(t, err)
	_, err = sender.Jsm.AddConsumer(natsStream, &nats.ConsumerConfig{Durable: natsDurable, DeliverSubject: "deliver.crm", AckPolicy: nats.AckExplicitPolicy, AckWait: ackWait})
	require.NoError(t, err)
	return stream{sender, t}
}

func (s stream) subscribe(options ...nats.SubOpt) *cejetstream.Consumer {
	s.t.Helper()
	eventually(s.t, func() bool { return !s.info().PushBound })
	consumer, err := cejetstream.NewConsumerFromConn(s.Conn, natsStream, natsSubject, nil, append(options, nats.Bind(natsStream, natsDurable)))
	require.NoError(s.t, err)
	return consumer
}

func (s stream) info() *nats.ConsumerInfo {
	info, err := s.Jsm.ConsumerInfo(natsStream, natsDurable)
	require.NoError(s.t, err)
	return info
}

func TestEventCrossesNATS(t *testing.T) {
	for mode, force := range modes {
		t.Run(mode, func(t *testing.T) {
			s := newStream(t, time.Hour)
			client, err := cloudevents.NewClient(s.Sender)
			require.NoError(t, err)
			want, event := sampleEvent(t)
			require.NoError(t, client.Send(force(t.Context()), event))
			var handled ct.Recorder[completedv1.Event]
			consumeSDK(t, s.subscribe(nats.ManualAck()), cesdk.ConsumeConfig{}, handled.Add).finish(1)
			requireSameEvent(t, want, handled.All())
			eventually(t, func() bool { return s.info().NumAckPending == 0 })
		})
	}
}

func TestJetStreamAcknowledgesOnlyWhatIsHandledOrQuarantined(t *testing.T) {
	s := newStream(t, 5*time.Second)
	for _, body := range distinctScreenings(20) {
		require.NoError(t, cesdk.Send(t.Context(), s.Sender, body))
	}
	_, err := s.Jsm.PublishMsg(&nats.Msg{Subject: natsSubject, Data: ct.Payload(1), Header: nats.Header{"ce-specversion": {"9"}}})
	require.NoError(t, err)

	r := consumeSDK(t, s.subscribe(nats.ManualAck()), cesdk.ConsumeConfig{Concurrency: 1, Backoff: time.Hour}, func(_ context.Context, e completedv1.Event) error {
		if e.Data.ID == 0 {
			return io.EOF
		}
		return nil
	})
	r.finish(21)
	require.Len(t, r.quarantined.All(), 1)
	assert.Equal(t, ct.Payload(1), r.quarantined.All()[0].Body)
	eventually(t, func() bool { return s.info().NumAckPending == 1 })

	var handled ct.Recorder[completedv1.Event]
	consumeSDK(t, s.subscribe(nats.ManualAck()), cesdk.ConsumeConfig{}, handled.Add).finish(1)
	assert.Equal(t, []int64{0}, screeningIDs(handled.All()))
}

func TestJetStreamDoesNotRedeliverAWaitingMessage(t *testing.T) {
	t.Parallel()
	const ackWait = 5 * time.Second
	s := newStream(t, ackWait)
	require.NoError(t, cesdk.Send(t.Context(), s.Sender, ct.Screening(1, 1)))
	r := consumeSDK(t, s.subscribe(nats.ManualAck()), cesdk.ConsumeConfig{Backoff: ackWait * 3 / 2, MaxAttempts: 2}, failWith(io.EOF))
	assert.Equal(t, []ingress.Outcome{ingress.Retry, ingress.Quarantined}, r.finish(2))
	assert.EqualValues(t, 1, s.info().Delivered.Consumer)
}

func TestJetStreamWithAutomaticAcknowledgementIsRefused(t *testing.T) {
	c := ct.NewConsumer(t, ingress.Config{Quarantine: ingress.QuarantineFunc(new(ct.Recorder[ingress.Rejected]).Add)}, ct.Accept)
	consumer := newStream(t, time.Hour).subscribe(nats.AckExplicit())
	assert.ErrorContains(t, cesdk.Consume(t.Context(), consumer, c, cesdk.ConsumeConfig{}), "nats.ManualAck()")
	assert.ErrorContains(t, cesdk.Consume(t.Context(), &cejetstream.Protocol{Consumer: consumer}, c, cesdk.ConsumeConfig{}), "nats.ManualAck()")
}

func TestCoreNATSQuarantinesWaitingMessagesOnStop(t *testing.T) {
	conn := connectNATS(t)
	core, err := cenats.NewProtocolFromConn(conn, natsSubject, natsSubject)
	require.NoError(t, err)
	r := consumeSDK(t, core, cesdk.ConsumeConfig{MaxWaiting: 2, Backoff: time.Hour}, failWith(io.EOF))
	eventually(t, func() bool { return conn.NumSubscriptions() == 1 })
	for _, body := range distinctScreenings(10) {
		require.NoError(t, cesdk.Send(t.Context(), core, body))
	}
	require.NoError(t, conn.Flush())
	r.finish(2)
	assert.Len(t, r.quarantined.All(), 10)
}

func TestCoreNATSKeepsToConcurrencyOnStop(t *testing.T) {
	conn := connectNATS(t)
	core, err := cenats.NewProtocolFromConn(conn, natsSubject, natsSubject)
	require.NoError(t, err)
	var running sync.Mutex
	r := consumeSDK(t, core, cesdk.ConsumeConfig{Concurrency: 1, Backoff: time.Hour}, func(context.Context, completedv1.Event) error {
		if assert.True(t, running.TryLock(), "two handlers run at once") {
			time.Sleep(10 * time.Millisecond)
			running.Unlock()
		}
		return io.EOF
	})
	eventually(t, func() bool { return conn.NumSubscriptions() == 1 })
	for _, body := range distinctScreenings(5) {
		require.NoError(t, cesdk.Send(t.Context(), core, body))
	}
	r.finish(5)
	assert.Len(t, r.quarantined.All(), 5)
}

// withAckPolicy replaces the stream's consumer.
func (s stream) withAckPolicy(policy nats.AckPolicy) stream {
	require.NoError(s.t, s.Jsm.DeleteConsumer(natsStream, natsDurable))
	_, err := s.Jsm.AddConsumer(natsStream, &nats.ConsumerConfig{Durable: natsDurable, DeliverSubject: "deliver.crm", AckPolicy: policy})
	require.NoError(s.t, err)
	return s
}

func TestJetStreamWithoutAcknowledgementsQuarantinesWaitingMessagesOnStop(t *testing.T) {
	s := newStream(t, time.Hour).withAckPolicy(nats.AckNonePolicy)
	require.NoError(t, cesdk.Send(t.Context(), s.Sender, ct.Screening(1, 1)))
	r := consumeSDK(t, s.subscribe(nats.ManualAck()), cesdk.ConsumeConfig{Backoff: time.Hour}, failWith(io.EOF))
	r.finish(1)
	assert.Len(t, r.quarantined.All(), 1)
}

// consumeUntilError returns the error of a Consume whose handler always fails, and what it quarantined.
func consumeUntilError(t *testing.T, receiver protocol.Receiver) ([]ingress.Rejected, error) {
	var quarantined ct.Recorder[ingress.Rejected]
	c := ct.NewConsumer(t, ingress.Config{Quarantine: ingress.QuarantineFunc(quarantined.Add)}, failWith(io.EOF))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	err := cesdk.Consume(ctx, receiver, c, cesdk.ConsumeConfig{Backoff: time.Hour, Logger: ct.Quiet})
	return quarantined.All(), err
}

func TestJetStreamWithCumulativeAcknowledgementIsRefused(t *testing.T) {
	s := newStream(t, time.Hour).withAckPolicy(nats.AckAllPolicy)
	require.NoError(t, cesdk.Send(t.Context(), s.Sender, ct.Screening(1, 1)))
	_, err := consumeUntilError(t, s.subscribe(nats.ManualAck()))
	assert.ErrorContains(t, err, "AckAll")
	assert.Zero(t, s.info().AckFloor.Stream)
}

func TestAutomaticAcknowledgementIsNoticedBehindAWrapper(t *testing.T) {
	s := newStream(t, time.Hour)
	require.NoError(t, cesdk.Send(t.Context(), s.Sender, ct.Screening(1, 1)))
	consumer := s.subscribe()
	quarantined, err := consumeUntilError(t, struct {
		protocol.Receiver
		protocol.Opener
	}{consumer, consumer})
	assert.ErrorContains(t, err, "nats.ManualAck()")
	assert.Len(t, quarantined, 1, "JetStream will not deliver the message again")
}

func TestMessageThatIsTooLargeForNATSIsPermanent(t *testing.T) {
	s := newStream(t, time.Hour)
	_, err := s.Jsm.UpdateStream(&nats.StreamConfig{Name: natsStream, Subjects: []string{natsStream + ".*"}, MaxMsgSize: 1000})
	require.NoError(t, err)
	for limit, size := range map[string]int{"the server's limit": 2 << 20, "the stream's limit": 1000} {
		err := cesdk.Send(t.Context(), s.Sender, screeningOfSize(size))
		assert.True(t, isPermanent(t, err), "%s: %v", limit, err)
	}
}

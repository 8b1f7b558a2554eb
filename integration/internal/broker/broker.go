// Package broker is an AMQP 1.0 server on loopback that the unmodified
// azservicebus client takes for Azure Service Bus. It has queues with peek-lock
// delivery, lock expiry and renewal, dead-lettering and duplicate detection.
//
// It follows Microsoft's documentation and has not been compared with Azure.
package broker

import (
	"context"
	"net"
	"sync"

	"github.com/Azure/go-amqp"
)

// MaxMessageBytes is the size limit of the Standard tier.
const MaxMessageBytes = 256 << 10

// A Broker is a running server.
type Broker struct {
	listener net.Listener
	serving  sync.WaitGroup

	mu       sync.Mutex // guards the broker and all that it leads to
	closed   bool
	queues   map[string]*queue
	conns    map[*conn]struct{}
	locks    map[amqp.UUID]*entry
	sequence int64
}

// Start listens on a free loopback port.
func Start() (*Broker, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &Broker{listener: listener, queues: map[string]*queue{}, conns: map[*conn]struct{}{}, locks: map[amqp.UUID]*entry{}}
	b.serving.Go(b.accept)
	return b, nil
}

func (b *Broker) accept() {
	for {
		socket, err := b.listener.Accept()
		if err != nil {
			return
		}
		b.serving.Go(func() { b.serve(socket) })
	}
}

// ConnectionString is for azservicebus.NewClientFromConnectionString. The key is not checked.
func (b *Broker) ConnectionString() string {
	return "Endpoint=sb://" + b.listener.Addr().String() + ";SharedAccessKeyName=test;SharedAccessKey=test;UseDevelopmentEmulator=true"
}

// CutConnections closes every client's socket without a word. Locks stay until they expire.
func (b *Broker) CutConnections() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for c := range b.conns {
		_ = c.socket.Close()
	}
	clear(b.conns)
}

// Close stops the server.
func (b *Broker) Close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	_ = b.listener.Close()
	b.CutConnections()
	b.serving.Wait()
}

package broker

import "github.com/Azure/go-amqp"

// A Filter is a correlation filter: it selects the messages that have all of
// these application properties. An empty filter selects every message.
type Filter map[string]string

type subscription struct {
	queue  *queue
	filter Filter
}

// Subscribe adds a subscription to a topic, and creates the topic if necessary.
// It returns the subscription's path, for [Broker.Counts].
func (b *Broker) Subscribe(topic, name string, filter Filter, o Options) string {
	path := topic + "/Subscriptions/" + name
	b.Create(path, o)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.topics[topic] = append(b.topics[topic], subscription{b.queues[path], filter})
	return path
}

// publish adds a message to a queue, or a copy of it to each matching subscription of a topic.
func (b *Broker) publish(address string, m *amqp.Message) {
	if q := b.queues[address]; q != nil {
		b.enqueue(q, m)
	}
	for _, s := range b.topics[address] {
		if s.filter.matches(m) {
			b.enqueue(s.queue, new(*m))
		}
	}
}

func (f Filter) matches(m *amqp.Message) bool {
	for name, want := range f {
		if m.ApplicationProperties[name] != want {
			return false
		}
	}
	return true
}

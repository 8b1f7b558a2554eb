package main

import (
	"context"
	"errors"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/integration/internal/broker"
	"github.com/eventcontract/eventcontract/transport/servicebus"
)

// demonstrate plays Listo and Service Bus for the consumer.
func demonstrate(ctx context.Context, queue servicebus.Queue, path string) error {
	bus, err := broker.Start()
	if err != nil {
		return err
	}
	defer bus.Close()
	bus.Create(queue.Name, broker.Options{})
	if err := publishSamples(ctx, bus.ConnectionString(), queue.Name); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		for counts := bus.Counts(queue.Name); ctx.Err() == nil && counts.Waiting+counts.Locked > 0; counts = bus.Counts(queue.Name) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	queue.Concurrency = 1 // for the same output each time
	return consume(ctx, bus.ConnectionString(), queue, path)
}

func publishSamples(ctx context.Context, connection, queue string) error {
	client, err := azservicebus.NewClientFromConnectionString(connection, nil)
	if err != nil {
		return err
	}
	defer client.Close(ctx)
	sender, err := client.NewSender(queue, nil)
	if err != nil {
		return err
	}
	const source = "https://api.sandbox.example/screener"
	first := completedv1.New(source, completedv1.Data{ID: 1138291})
	return errors.Join(
		servicebus.Publish(ctx, sender, first),
		servicebus.Publish(ctx, sender, first),                               // delivered twice
		servicebus.Publish(ctx, sender, completedv1.New(source, first.Data)), // emitted again
		sender.SendMessage(ctx, &azservicebus.Message{Body: []byte("not an event")}, nil),
		servicebus.Publish(ctx, sender, completedv1.New(source, completedv1.Data{ID: 1138292})),
	)
}

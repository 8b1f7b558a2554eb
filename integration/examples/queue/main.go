// Command queue runs a whole chain of three services, each with its own SQLite database:
//
//	clinic -> outbox -> queue -> billing -> outbox -> queue -> ledger
//
// The clinic records hearing tests, billing approves an invoice for each, and the
// ledger books each invoice exactly once. It needs no server, because it starts a
// Service Bus stand-in on loopback:
//
//	go run ./examples/queue
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"go.opentelemetry.io/otel"

	"github.com/eventcontract/eventcontract/integration/examples/telemetry"
)

func main() {
	// The global providers discard everything until an SDK is installed.
	instruments, err := telemetry.New(otel.GetTracerProvider(), otel.GetMeterProvider())
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = demonstrate(ctx, instruments, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

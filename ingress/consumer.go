package ingress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/eventcontract/eventcontract"
)

// Config sets up a [Consumer]. Only Name is required.
type Config struct {
	// Name scopes de-duplication: consumers with different names each handle
	// every event. Renaming a consumer forgets what it has handled.
	Name string
	// Inbox remembers handled events. Nil is a new [MemoryInbox].
	Inbox Inbox
	// Quarantine keeps refused messages. With none, Receive returns an error for them.
	Quarantine Quarantine

	// Authorize says whether a sender may send an event, before its payload is
	// decoded. False quarantines the message. An error means that there is no
	// answer yet, so the message is to be delivered again. Nil allows all.
	Authorize func(ctx context.Context, sender string, e eventcontract.Envelope) (bool, error)
	// AcceptTenant says whether to believe a tenant claim (x-tenant) that is not
	// the tenant that the transport verified, which [DeliveryFrom] gives. It
	// answers as Authorize does. Nil believes none. A claim that is believed
	// also scopes both keys.
	AcceptTenant func(ctx context.Context, claim string) (bool, error)
	// Limits bound each message.
	Limits eventcontract.Limits

	// Logger gets the identity and outcome of each delivery: a warning for a
	// refusal or a failure, else at debug level. Nil is [slog.Default].
	Logger *slog.Logger
	// Observe is called once at the end of each delivery, on its goroutine.
	Observe func(ctx context.Context, r Report)
}

// A Consumer validates, de-duplicates and routes deliveries. It is safe for concurrent use.
type Consumer struct {
	config Config
	routes map[string]Route // by type
}

// New returns a consumer with one route for each event type that it takes.
func New(config Config, routes ...Route) (*Consumer, error) {
	if config.Name == "" || config.Name != safeText(config.Name) {
		return nil, fmt.Errorf("ingress: Config.Name must be 1 to %d bytes of printable text", maxSafeText)
	}
	if len(routes) == 0 {
		return nil, errors.New("ingress: a consumer needs a route: pass ingress.On(handler)")
	}
	config.Logger = cmp.Or(config.Logger, slog.Default())
	if config.Inbox == nil {
		config.Inbox = &MemoryInbox{Logger: config.Logger}
	}
	c := &Consumer{config: config, routes: make(map[string]Route, len(routes))}
	for i, route := range routes {
		if route.decoder == nil {
			return nil, fmt.Errorf("ingress: route %d has no handler", i+1)
		}
		if _, taken := c.routes[route.spec.Type]; taken {
			return nil, fmt.Errorf("ingress: %s has two handlers: give each its own consumer", route.spec.Type)
		}
		c.routes[route.spec.Type] = route
	}
	return c, nil
}

// Name returns the name that the consumer was given.
func (c *Consumer) Name() string { return c.config.Name }

// Limits returns the limits that the consumer was given, so that a transport can stop reading in time.
func (c *Consumer) Limits() eventcontract.Limits { return c.config.Limits }

// Receive takes a delivery through every stage. After an error the message
// must be delivered again; otherwise it can be acknowledged.
//
// An error leaves out the text of a handler's or a hook's error, which may quote
// the payload. [errors.Is], [errors.As] and [errors.Unwrap] still reach that error.
func (c *Consumer) Receive(ctx context.Context, d Delivery) (Outcome, error) {
	a := c.attempt(ctx, d, nil)
	return a.report.Outcome, a.report.Err
}

// Deliver is [Consumer.Receive] for transports. It returns the whole report,
// and puts a refused message in fallback if the consumer has no quarantine.
func (c *Consumer) Deliver(ctx context.Context, d Delivery, fallback Quarantine) Report {
	report := c.attempt(ctx, d, fallback).report
	report.Identity = report.safe()
	return report
}

var errAborted = errors.New("ingress: the goroutine ended before the delivery did")

func (c *Consumer) attempt(ctx context.Context, d Delivery, fallback Quarantine) *attempt {
	a := &attempt{Consumer: c, delivery: d, report: Report{Consumer: c.config.Name, Tenant: d.Tenant, Err: errAborted}}
	start := time.Now()
	if d.ReceivedAt.IsZero() {
		a.delivery.ReceivedAt = start
	}
	ctx = context.WithValue(ctx, deliveryKey{}, &a.delivery)
	defer func() { // A handler may call runtime.Goexit.
		a.report.Elapsed = time.Since(start)
		c.publish(ctx, &a.report)
	}()

	outcome, err := a.run(ctx)
	// Only the stages' own refusal counts, not one that a handler's error wraps.
	if refusal, ok := err.(*Refusal); ok { //nolint:errorlint // See above.
		a.report.Refusal = refusal
		outcome, err = a.quarantine(ctx, fallback)
	}
	a.report.Outcome, a.report.Err = outcome, err
	return a
}

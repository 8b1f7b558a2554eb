// Package consume tests the transports with real database drivers,
// clients and servers, all on loopback.
//
// The tests start their own PostgreSQL cluster, and skip what needs it if it is
// not installed, unless CI or EVENTCONTRACT_REQUIRE_POSTGRES is set.
// EVENTCONTRACT_SERVICEBUS, a connection string with the Manage right, points the
// Service Bus tests at a real namespace, where they create and delete queues.
// -short skips the fault runs, and -screenings sets their size.
package consume

// Package ingress is the boundary between a transport that delivers at least
// once and typed event handlers.
//
// A [Consumer] takes each [Delivery] through these stages, in order: limits and
// syntax, the CloudEvents rules, the Authorize hook, routing, the profile, the
// payload, the tenant claim, de-duplication and the handler. Refused messages
// go to a [Quarantine], and an [Inbox] remembers the handled ones.
// A consumer assumes nothing about the order of events.
//
// No error, log line or formatted value from this package holds payload text.
package ingress

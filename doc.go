// Package eventcontract is the runtime of generated event packages. It has the
// CloudEvents [Envelope], the typed [Event], and the [Error] that says why a
// message or a value was refused.
//
// Most programs call New and Decode in a generated package, such as
// events/screening/completed/v1, and then the methods of [Event]. A program that
// must look at an event before it knows the type calls [Parse] and then [As].
//
// # Payloads and logs
//
// No error holds a payload value, and fmt and slog show only the type, id and
// source of an [Event] or a [Message]. The payload is shown when you print
// Event.Data or marshal an event as JSON, which slog's JSON handler does to a
// slice or struct of events. It is also shown where fmt calls no methods: for an
// Event in an unexported field, and with the verbs %p and %w, which go vet reports.
package eventcontract

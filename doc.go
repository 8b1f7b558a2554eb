// Package eventcontract is the runtime behind generated event packages: the
// CloudEvents [Envelope], the typed [Event] and the [Error] of every refusal.
//
// Most programs call a generated package, such as events/screening/completed/v1.
// A program that must look at an event before it knows its type calls [Parse],
// and then [As].
//
// No error, and no fmt or slog output of an [Event] or a [Message], holds a
// payload value. Asking for the payload is explicit: Event.Data, or JSON
// marshalling, which slog's JSON handler also does to a slice or struct of events.
// No type can stop fmt where it calls no methods: on an Event in an unexported
// field, and with the verbs %p and %w, which go vet reports.
package eventcontract

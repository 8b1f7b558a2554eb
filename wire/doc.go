// Package wire reads, writes and validates JSON for the code that eventcontract
// generates. It is for generated code alone: programs use the generated
// packages and package eventcontract, and should not import this one.
//
// A generated codec drives a [Reader] or a [Writer] and validates each value as
// it passes, which only decides whether the message is valid. To explain a
// refusal, and to check keywords that are too rare to compile, each package
// also holds its schema as a table of [Rules] that this package interprets.
// A [Violation] holds nothing from the message but names that the schema declares.
//
// One program may import packages that were generated at different times, so
// the names that generated code uses keep their meaning: see package eventimpl.
package wire

// Package wire reads, writes and checks JSON for generated code. Programs use
// the generated packages instead; [Unknown] is the one type here that they meet.
//
// A generated codec drives a [Reader] or a [Writer] and checks values as they
// pass. It only answers yes or no. To explain a refusal, and for keywords too
// rare to compile, each package also holds its schema as a table of [Rules].
// Nothing in a [Violation] comes from the message, except names that the schema
// declares.
package wire

// SupportsGeneratedCodeV1 is referenced by generated code, so that code from a
// generator that does not match this package fails to compile.
const SupportsGeneratedCodeV1 = true

// Package wire reads, writes and checks JSON for generated code. Do not import
// it: programs use the generated packages. Package eventimpl states what stays
// compatible for code that an earlier release generated.
//
// A generated codec drives a [Reader] or a [Writer] and checks values as they
// pass. It only answers yes or no. To explain a refusal, and for keywords too
// rare to compile, each package also holds its schema as a table of [Rules].
// Nothing in a [Violation] comes from the message, except names that the schema
// declares.
package wire

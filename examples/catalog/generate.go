// Package catalog is a fictional catalog of events that shows what the
// generator does with richer schemas. Its packages are below events/.
package catalog

//go:generate go tool eventcontract generate

// Package store tests package sqlstore and its commands on real SQLite and
// PostgreSQL databases. It has no code of its own.
package store

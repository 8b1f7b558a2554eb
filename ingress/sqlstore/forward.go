package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
)

// A forwarder is a database/sql driver that passes each statement to a Querier.
// It exists because sql.Stmt and sql.Row are concrete types that only a driver
// can produce. A statement prepared on a forwarder goes through the checks of
// its handlerTx each time that it runs.
type forwarder struct {
	target Querier
	err    error // If it is set, connecting fails with it.
}

// failedRow returns a row whose Scan returns err.
func failedRow(ctx context.Context, err error) *sql.Row {
	db := sql.OpenDB(&forwarder{err: err})
	defer db.Close()
	return db.QueryRowContext(ctx, "")
}

func (f *forwarder) Connect(context.Context) (driver.Conn, error) { return f.Open("") }
func (f *forwarder) Open(string) (driver.Conn, error)             { return f, f.err }
func (f *forwarder) Driver() driver.Driver                        { return f }
func (f *forwarder) Begin() (driver.Tx, error)                    { return nil, errors.ErrUnsupported }
func (f *forwarder) Close() error                                 { return nil }

// CheckNamedValue leaves the conversion of arguments to the real driver.
func (f *forwarder) CheckNamedValue(*driver.NamedValue) error { return nil }

func (f *forwarder) Prepare(query string) (driver.Stmt, error) {
	return &forwardedStmt{target: f.target, query: query}, nil
}

type forwardedStmt struct {
	target Querier
	query  string
}

func (s *forwardedStmt) Close() error  { return nil }
func (s *forwardedStmt) NumInput() int { return -1 }

// Exec and Query are never called, because the statement has their Context forms.
func (s *forwardedStmt) Exec([]driver.Value) (driver.Result, error) {
	return nil, errors.ErrUnsupported
}
func (s *forwardedStmt) Query([]driver.Value) (driver.Rows, error) { return nil, errors.ErrUnsupported }

func (s *forwardedStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.target.ExecContext(ctx, s.query, arguments(args)...)
}

func (s *forwardedStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := s.target.QueryContext(ctx, s.query, arguments(args)...) //nolint:rowserrcheck // Next checks it.
	if err != nil {
		return nil, err
	}
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, errors.Join(err, rows.Close())
	}
	return &forwardedRows{rows: rows, columns: columns}, nil
}

func arguments(named []driver.NamedValue) []any {
	args := make([]any, len(named))
	for i, arg := range named {
		args[i] = sql.Named(arg.Name, arg.Value) // An empty name means a positional argument.
	}
	return args
}

type forwardedRows struct {
	rows    *sql.Rows
	columns []*sql.ColumnType
}

func (r *forwardedRows) Close() error { return r.rows.Close() }
func (r *forwardedRows) ColumnTypeDatabaseTypeName(i int) string {
	return r.columns[i].DatabaseTypeName()
}

func (r *forwardedRows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, column := range r.columns {
		names[i] = column.Name()
	}
	return names
}

func (r *forwardedRows) Next(values []driver.Value) error {
	if !r.rows.Next() {
		return cmp.Or(r.rows.Err(), io.EOF)
	}
	targets := make([]any, len(values))
	for i := range values {
		targets[i] = (*any)(&values[i])
	}
	return r.rows.Scan(targets...)
}

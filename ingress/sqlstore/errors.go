package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/internal/errtext"
)

// ErrNotFound means that the quarantine or the outbox has no entry with the given number.
var ErrNotFound = errors.New("no such entry")

// SQLite's primary result codes, which are the low byte of an extended one.
const (
	sqliteBusy     = 5
	sqliteNoMemory = 7
	sqliteReadOnly = 8
	sqliteIOError  = 10
	sqliteCorrupt  = 11
	sqliteFull     = 13
	sqliteCantOpen = 14
	sqliteProtocol = 15
	sqliteTooBig   = 18
)

// storeError describes and classifies the failure of one of the store's own
// statements. Their errors never quote a payload, so the text is safe to log.
func storeError(action string, err error) error {
	switch {
	case err == nil:
		return nil
	case isPermissionDenied(err):
		err = fmt.Errorf("%w: the database denies access; grant SELECT, INSERT, UPDATE and DELETE on the eventcontract tables: %w", ingress.ErrMisconfigured, err)
	case isOutage(err):
		err = fmt.Errorf("%w: %w", ingress.ErrUnavailable, err)
	}
	return ingress.Safe(fmt.Errorf("sqlstore: %s: %w", action, err))
}

// hasSQLState reports whether err is a PostgreSQL error whose code starts with one of the prefixes.
func hasSQLState(err error, prefixes ...string) bool {
	state, ok := errtext.SQLState(err)
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(state, prefix) })
}

// hasResultCode reports whether err is a SQLite error with one of the primary codes.
func hasResultCode(err error, codes ...int) bool {
	code, ok := errtext.Code(err)
	return ok && slices.Contains(codes, code&0xff)
}

func isPermissionDenied(err error) bool {
	code, _ := errtext.Code(err) // The extended forms of "read-only" can be temporary.
	return code == sqliteReadOnly || hasSQLState(err, "42501")
}

// isLockConflict reports a lock timeout or a deadlock.
func isLockConflict(err error) bool {
	return hasResultCode(err, sqliteBusy) || hasSQLState(err, "55P03", "40P01")
}

// isUnstorable reports that the database will never accept a statement's values.
func isUnstorable(err error) bool {
	return hasResultCode(err, sqliteTooBig) || hasSQLState(err, "22", "54")
}

func isContextError(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// isOutage reports whether a driver's error means that the database is busy or gone.
func isOutage(err error) bool {
	if isContextError(err) {
		return false
	}
	_, network := errors.AsType[*net.OpError](err) // A net.Error could also be an argument's parse error.
	return network || isLockConflict(err) ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, io.ErrUnexpectedEOF) ||
		hasResultCode(err, sqliteNoMemory, sqliteReadOnly, sqliteIOError, sqliteCorrupt, sqliteFull, sqliteCantOpen, sqliteProtocol) ||
		// Connection, read-only standby, serialization, resources, shutdown and system errors.
		hasSQLState(err, "08", "25006", "40001", "53", "57P", "58")
}

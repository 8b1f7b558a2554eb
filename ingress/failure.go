package ingress

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
)

// ErrUnavailable marks an outage: a failure that any message would meet. A
// transport then keeps the message, and spends none of its limited deliveries.
// An inbox's failure before the handler runs matches it with [errors.Is], and a
// handler or a hook can wrap it.
var ErrUnavailable = errors.New("ingress: unavailable")

// Permanent marks a handler's error as one that no redelivery can mend, so the
// message is quarantined. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// A hiddenError stands for an error from code that has seen the payload, whose
// text may therefore quote it. Only unwrapping reaches that text.
type hiddenError struct {
	text  string
	cause func() error // a function, which fmt cannot look into
}

func (e *hiddenError) Error() string { return e.text }
func (e *hiddenError) Unwrap() error { return e.cause() }

// hide describes err by what cannot hold payload text: its kind.
func hide(who string, err error) error {
	return &hiddenError{text: fmt.Sprintf("ingress: %s failed with %s (text withheld)", who, kindOf(err)), cause: func() error { return err }}
}

func kindOf(err error) string {
	for _, known := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	var database interface{ SQLState() string }
	if errors.As(err, &database) {
		return "SQLSTATE " + database.SQLState()
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Sprintf("%T", err)
}

// guard calls a user's function and hides its error. A panic becomes an error
// that gives the value's type and the place, and drops the value.
func guard(who string, call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("ingress: %s panicked with a %T at %s", who, value, panicSite())
		}
	}()
	if err := call(); err != nil {
		return hide(who, err)
	}
	return nil
}

// panicSite names the innermost calls of the panicking goroutine. A printed
// stack will not do: it shows the calls' arguments.
func panicSite() string {
	const ownFrames, shown = 3, 3 // Callers, panicSite and the deferred function
	var counters [16]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(ownFrames, counters[:])])
	var places []string
	for more := true; more && len(places) < shown; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") {
			places = append(places, fmt.Sprintf("%s:%d", frame.File, frame.Line))
		}
	}
	return strings.Join(places, ", from ")
}

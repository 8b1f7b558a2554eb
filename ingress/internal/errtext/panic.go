package errtext

import (
	"fmt"
	"runtime"
	"strings"
)

// Panic describes a recovered panic by the type of its value and by where it
// happened. The deferred function that recovered it must call Panic directly.
// A stack trace would not be safe to log, because it shows arguments.
func Panic(value any) string {
	const ownFrames, maxShown = 3, 3 // Skip Callers, Panic and the deferred function.
	var counters [16]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(ownFrames, counters[:])])
	var places []string
	for more := true; more && len(places) < maxShown; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") {
			places = append(places, fmt.Sprintf("%s:%d", frame.File, frame.Line))
		}
	}
	return fmt.Sprintf("panicked with a %T at %s", value, strings.Join(places, ", from "))
}

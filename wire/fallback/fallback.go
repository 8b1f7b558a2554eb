// Package fallback runs the patterns that Go's regexp cannot: those with
// look-around or back-references. Generated code imports it only when its
// schema has one, so other programs do not link the backtracking engine.
package fallback

import (
	"fmt"
	"sync"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/eventcontract/eventcontract/internal/ecmaregexp"
	"github.com/eventcontract/eventcontract/wire"
)

// timeLimit bounds one match, since backtracking can take exponential time.
const timeLimit = 500 * time.Millisecond

// NewPattern returns the pattern with the given ECMA-262 source. A match that
// takes more than half a second is undecided. The pattern is compiled on first
// use, which panics if it is malformed; the generator has checked that it is not.
func NewPattern(ecmaSource string) *wire.Pattern {
	compiled := sync.OnceValue(func() *regexp2.Regexp {
		expr, err := ecmaregexp.Parse(ecmaSource)
		if err != nil {
			panic(fmt.Sprintf("fallback: pattern %q: %v", ecmaSource, err))
		}
		re := regexp2.MustCompile(expr.Backtracking(), regexp2.None)
		re.MatchTimeout = timeLimit
		return re
	})
	return wire.NewBacktrackingPattern(func(s string) (matched, decided bool) {
		matched, err := compiled().MatchString(s) // The error quotes s, so it must not be passed on.
		return matched, err == nil
	})
}

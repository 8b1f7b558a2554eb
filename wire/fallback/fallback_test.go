package fallback_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eventcontract/eventcontract/wire/fallback"
)

func ExampleNewPattern() {
	name := fallback.NewPattern(`^(?!tmp_)\w+$`)
	fmt.Println(name.TryMatch("orders"))
	fmt.Println(name.TryMatch("tmp_orders"))
	// Output:
	// true true
	// false true
}

func TestExponentialMatchIsUndecided(t *testing.T) {
	matched, decided := fallback.NewPattern(`^(?=a)(a|aa)+$`).TryMatch(strings.Repeat("a", 80) + "!")
	assert.False(t, matched)
	assert.False(t, decided)
}
